package xlsx

import (
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/layout"
	"github.com/evoae/evoae/internal/cells"
)

// A cell is spelt as a text file would have it.
type cell struct {
	text   string
	isText bool
}

// A row is one of a sheet.
type row struct {
	layout.Record
	wide     []merge
	formulas map[int]string // by column, those that have no stored value
}

func (r *row) cell(column int) cell { return cell{r.Fields[column], r.Quoted[column]} }

func (r *row) set(column int, c cell) {
	r.pad(column + 1)
	r.Fields[column], r.Quoted[column] = c.text, c.isText
}

func (r *row) pad(width int) {
	for len(r.Fields) < width {
		r.Fields, r.Quoted = append(r.Fields, ""), append(r.Quoted, false)
	}
}

// A sheet yields its rows that are not empty, less those to be skipped.
type sheet struct {
	*book
	*decoder
	part    *format.Input
	packed  int64 // bytes of the part
	request *format.Request
	merger  merger
	line    int    // of the last row decoded
	last    int    // of the last that was not empty
	width   int    // of that row
	ahead   []*row // they may yet turn out to be among the last to skip
	ended   bool
}

func (b *book) openSheet(path string, request *format.Request) (*sheet, error) {
	s := &sheet{book: b, request: request, merger: merger{open: map[int]openMerge{}}}
	part, err := b.open(path)
	if err == nil {
		s.merger.merges, err = readMerges(part)
	}
	if err == nil {
		s.part, err = b.open(path)
	}
	if err != nil {
		return nil, err
	}
	s.decoder, s.packed = newDecoder(s.part), int64(b.files[strings.ToLower(path)].CompressedSize64)
	return s, nil
}

// next returns io.EOF after the last row.
func (s *sheet) next() (*row, error) {
	if err := s.readAhead(s.request.SkipFooter); err != nil {
		return nil, err
	}
	if len(s.ahead) == 0 || s.last-s.ahead[0].Line < s.request.SkipFooter {
		return nil, io.EOF
	}
	r := s.ahead[0]
	s.ahead = s.ahead[1:]
	return r, nil
}

// readAhead reads until so many rows lie below the next, or the sheet ends.
func (s *sheet) readAhead(rows int) error {
	for !s.ended && (len(s.ahead) == 0 || s.last-s.ahead[0].Line < rows) {
		r, err := s.decodeRow()
		if err != nil {
			return err
		}
		if r.Filled() > 1 { // As words, formulas would make a row of data pass for a header.
			for column := range r.formulas {
				r.set(column, cell{text: "0"})
			}
		}
		if r.Filled() > 0 {
			if s.merger.fillDown(r); r.Line > s.request.Skip {
				s.ahead, s.last, s.width = append(s.ahead, r), r.Line, len(r.Fields)
			}
		}
	}
	return nil
}

// lastLine returns the number of the sheet's last row if that is near, and otherwise 0.
func (s *sheet) lastLine() int {
	if s.readAhead(s.request.SkipFooter+layout.MostFooterLines) != nil || !s.ended {
		return 0
	}
	return s.last
}

// decodeRow returns the next row in the file, which is an empty one at the end.
func (s *sheet) decodeRow() (*row, error) {
	r := &row{Record: layout.Record{Fields: make([]string, 0, s.width), Quoted: make([]bool, 0, s.width)}}
	for column := 0; ; {
		token, _ := s.RawToken() // nil after any fault
		switch t := token.(type) {
		case nil:
			return nil, errDamaged(s.part)
		case xml.EndElement:
			if s.ended = t.Name.Local == "sheetData" || t.Name.Local == "worksheet"; s.ended || t.Name.Local == "row" {
				return r, nil
			}
		case xml.StartElement:
			var err error
			switch t.Name.Local {
			case "row":
				stated, _ := strconv.Atoi(attribute(t, "r")) // it may be left out
				s.line = max(s.line+1, stated)
				if r.Line = s.line; s.line > excelize.TotalRows {
					err = errDamaged(s.part)
				}
			case "c":
				column, err = s.decodeCell(r, t, column+1)
			}
			if err != nil {
				return nil, err
			}
		}
	}
}

// decodeCell adds a cell to a row, and returns its column. That counts from 1, and is the given one unless the cell says otherwise.
func (s *sheet) decodeCell(r *row, element xml.StartElement, column int) (_ int, err error) {
	if name := attribute(element, "r"); name != "" {
		column, err = excelize.ColumnNameToNumber(strings.TrimRight(name, "0123456789"))
	}
	stored, contentErr := s.content("c")
	if len(s.text) > format.MaxCellBytes {
		return 0, fmt.Errorf("%s, row %d, column %d: %w", s.in.Name, r.Line, column, format.ErrLongCell)
	}
	kind := attribute(element, "t")
	c, ok := s.spell(strings.TrimSpace(stored.text), kind, attribute(element, "s"))
	if err != nil || contentErr != nil || !ok || column < 1 || column > excelize.MaxColumns {
		return 0, errDamaged(s.part)
	}
	// Libraries that write formulas without computing them store nothing, or a zero.
	emptyText := kind == "str" && stored.hasValue && !s.stale
	if stored.hasFormula && (stored.text == "" && !emptyText || stored.text == "0" && s.stale) {
		if r.formulas == nil {
			r.formulas = map[int]string{}
		}
		c = cell{"=" + stored.formula, true}
		r.formulas[column-1] = c.text
	}
	if c.text != "" {
		r.set(column-1, c)
	}
	return column, nil
}

// spell returns the cell for a stored value of some type and style, or false if it is damaged.
func (s *sheet) spell(value, kind, style string) (cell, bool) {
	switch {
	case value == "":
	case kind == "s":
		i, err := strconv.Atoi(value)
		if err != nil || i < 0 || i >= len(s.texts) {
			return cell{}, false
		}
		value = strings.TrimSpace(s.texts[i])
	case kind == "b":
		value = strings.ToUpper(strconv.FormatBool(value != "0" && value != "false"))
	case kind == "" || kind == "n":
		if v, ok := cells.ParseNumber(value); ok && !cells.SpellingMatters(value) {
			if i, _ := strconv.Atoi(style); i >= 0 && i < len(s.displays) {
				if text := s.displays[i].spell(v, s.date1904); text != "" {
					return cell{text, true}, true
				}
			}
			return cell{text: cells.FormatNumber(v)}, true
		}
	}
	return cell{value, true}, len(value) <= format.MaxCellBytes
}
