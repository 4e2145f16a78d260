package xlsx

import (
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// A writer writes an xlsx file of one sheet. Text is stored as text, so it is never a formula.
type writer struct {
	out   io.Writer
	book  *excelize.File
	sheet *excelize.StreamWriter
	rows  int
}

func (w *writer) Write(c *format.Chunk) (err error) {
	if max(w.rows, 1)+c.Rows > excelize.TotalRows || len(c.Header) > excelize.MaxColumns {
		return fmt.Errorf("a sheet holds at most %d rows of %d columns; write .csv or .parquet", excelize.TotalRows-1, excelize.MaxColumns)
	}
	values := make([]any, len(c.Header))
	if w.book == nil {
		w.book = excelize.NewFile()
		if w.sheet, err = w.book.NewStreamWriter(w.book.GetSheetName(0)); err != nil {
			return err
		}
		for i, name := range cells.UniqueNames(c.Header) {
			values[i] = name
		}
		err = w.addRow(values)
	}
	columns := c.Columns()
	for row := 0; row < c.Rows && err == nil; row++ {
		for i, at := range columns {
			values[i] = sheetValue(c.Parts[at.Part], row, at.Index)
		}
		err = w.addRow(values)
	}
	return err
}

func sheetValue(g *cells.Grid, row, column int) any {
	const mostDigits = 15
	b, cell := g.Cell(row, column)
	if id := b.Word(cell); g.AreIDs && g.Type(column).Kind != cells.String && len(id) <= mostDigits {
		if n, ok := cells.ParseInteger(id); ok {
			return n
		}
	}
	switch {
	case b.IsEmpty(cell):
		return nil
	case math.IsNaN(cell), math.IsInf(cell, 0):
		return b.Text(cell)
	case b.Doubles == nil:
		return float32(cell)
	}
	return cell
}

func (w *writer) addRow(values []any) error {
	w.rows++
	for _, value := range values { // The library would cut a longer text short.
		if text, _ := value.(string); len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
			return fmt.Errorf("%s is longer than the %d characters that a sheet's cell holds; write .csv or .parquet", cells.Quote(text), excelize.TotalCellChars)
		}
	}
	return w.sheet.SetRow(fmt.Sprint("A", w.rows), values)
}

func (w *writer) Close() error {
	if w.sheet == nil {
		return errors.New("nothing was written")
	}
	return errors.Join(w.sheet.Flush(), w.book.Write(w.out), w.book.Close())
}

func (w *writer) Notes() []string { return nil }
