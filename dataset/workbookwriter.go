package dataset

import (
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/evoae/evoae/internal/cells"
)

// A workbookWriter writes an xlsx file of one sheet. Text is stored as text, so it is never a formula.
type workbookWriter struct {
	out   io.Writer
	book  *excelize.File
	sheet *excelize.StreamWriter
	rows  int
}

func (w *workbookWriter) write(c *chunk) (err error) {
	if max(w.rows, 1)+c.rows > excelize.TotalRows || len(c.header) > excelize.MaxColumns {
		return fmt.Errorf("a sheet holds at most %d rows of %d columns; write .csv or .parquet", excelize.TotalRows-1, excelize.MaxColumns)
	}
	values := make([]any, len(c.header))
	if w.book == nil {
		w.book = excelize.NewFile()
		if w.sheet, err = w.book.NewStreamWriter(w.book.GetSheetName(0)); err != nil {
			return err
		}
		for i, name := range uniqueNames(c.header) {
			values[i] = name
		}
		err = w.addRow(values)
	}
	places, _ := c.places()
	for row := 0; row < c.rows && err == nil; row++ {
		for i, at := range places {
			values[i] = sheetValue(c.cell(row, at))
		}
		err = w.addRow(values)
	}
	return err
}

func sheetValue(b *cells.Block, cell float64) any {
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

func (w *workbookWriter) addRow(values []any) error {
	w.rows++
	for _, value := range values { // The library would cut a longer text short.
		if text, _ := value.(string); len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
			return fmt.Errorf("%s is longer than the %d characters that a sheet's cell holds; write .csv or .parquet", cells.Quote(text), excelize.TotalCellChars)
		}
	}
	return w.sheet.SetRow(fmt.Sprint("A", w.rows), values)
}

func (w *workbookWriter) close() error {
	if w.sheet == nil {
		return errors.New("nothing was written")
	}
	return errors.Join(w.sheet.Flush(), w.book.Write(w.out), w.book.Close())
}

func (w *workbookWriter) notes() []string { return nil }
