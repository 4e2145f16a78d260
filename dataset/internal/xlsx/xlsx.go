// Package xlsx reads one sheet of a workbook, and writes a workbook of one sheet.
package xlsx

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/layout"
	"github.com/evoae/evoae/internal/cells"
)

// Format is xlsx.
var Format = format.Format{
	Recognise: recognise, Open: open, HasParts: true,
	Extensions: []string{".xlsx"}, NewWriter: func(out io.Writer, _ string) format.Writer { return &writer{out: out} },
}

func recognise(in *format.Input) bool {
	if !in.IsZip() {
		return false
	}
	archive, err := in.Zip()
	return err == nil && slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "[Content_Types].xml" })
}

// A reader reads the table in a sheet.
type reader struct {
	format.Source
	sheet   *sheet
	pending []*row // read from the sheet, but not yet in a block
	line    int    // of the last row that is in a block, or above the table's first
	held    int64  // bytes of the blocks so far
	uses    []bool
	builder layout.Builder // each block gets a copy
	joiner  layout.Joiner
}

func open(in *format.Input, request format.Request) (*format.Source, error) {
	b, err := openBook(in)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range b.sheets {
		names = append(names, entry.Name)
		hidden := entry.State != "" && entry.State != "visible"
		if entry.path == "" || request.Part == "" && hidden || request.Part != "" && !strings.EqualFold(request.Part, entry.Name) {
			continue
		}
		r := &reader{}
		r.Table.Name, r.Next = in.Name, r.next
		if r.sheet, err = b.openSheet(entry.path, &request); err != nil {
			return nil, err
		}
		sample, err := r.sample()
		switch {
		case err != nil:
			return nil, err
		case len(sample) == 0 && r.sheet.line > 0 && request.Skip+request.SkipFooter > 0:
			return nil, format.ErrAllSkipped(in.Name)
		case len(sample) == 0:
			continue
		case request.Part == "" && len(b.sheets) > 1:
			r.Table.Note("read the sheet %s; FILE:SHEET reads another", cells.Quote(entry.Name))
		}
		return &r.Source, r.start(sample, &request)
	}
	if request.Part != "" {
		return nil, fmt.Errorf("%s: the sheet %s is empty or absent; the sheets are %s", in.Name, cells.Quote(request.Part), cells.QuoteList(names))
	}
	return nil, fmt.Errorf("%s: the workbook is empty", in.Name)
}

// sample reads the sheet's first rows, padded to one width.
func (r *reader) sample() (sample []layout.Record, _ error) {
	width := 0
	for !layout.SampleFull(sample) {
		next, err := r.sheet.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		r.pending, sample, width = append(r.pending, next), append(sample, next.Record), max(width, len(next.Fields))
	}
	for i, row := range r.pending {
		row.pad(width)
		sample[i] = row.Record
	}
	return sample, nil
}

func (r *reader) start(sample []layout.Record, request *format.Request) error {
	l := layout.Find(sample, "row", request)
	if err := l.Describe(&r.Source, sample); err != nil {
		return err
	}
	if l.Header != nil {
		if header := r.pending[l.FirstRow-1]; len(header.formulas) > 0 {
			return fmt.Errorf("%s, row %d: the header has formulas without a stored value; %s", r.Table.Name, header.Line, recompute)
		}
	}
	l.Fewest = 0 // a sheet does not store a row's last empty cells
	if r.pending, r.uses = r.pending[l.FirstRow:], request.Uses(r.Table.Header, r.Table.HasNames); l.Header != nil {
		r.line = sample[l.FirstRow-1].Line
	} else {
		r.line = sample[l.FirstRow].Line
	}
	var survey layout.MarkSurvey
	for _, row := range r.pending {
		for column, field := range row.Fields {
			if row.Quoted[column] {
				survey.Add(field, row.Line, column)
			}
		}
	}
	marks, err := survey.OfSheet(layout.AskedMarks(request))
	if err != nil {
		return fmt.Errorf("%s, %w", r.Table.Name, err)
	}
	r.builder = l.NewBuilder(&r.Table, marks)
	return nil
}

func (r *reader) next() (*cells.Block, error) {
	b := r.builder
	for b.Block.FirstLine = 1; b.Block.Rows < format.ChunkRows(b.Width); {
		row, err := r.nextRow()
		if errors.Is(err, io.EOF) && b.Block.Rows > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		for r.line++; r.line < row.Line; r.line++ {
			b.AddEmpty(r.line - 1)
		}
		r.line = row.Line
		if failure := r.addRow(&b, row); failure != nil {
			failure.Line = row.Line
			return nil, b.Explain(failure, r.Table.Name, r.sheet.lastLine())
		}
	}
	b.Finish()
	if r.held += b.Block.Size(); !r.sheet.request.Streaming { // a few far-flung cells can span a vast table
		if err := format.CheckUnpacked(r.sheet.packed, r.held); err != nil {
			return nil, r.sheet.in.Fail(err)
		}
	}
	return r.joiner.Join(&r.Table, &b)
}

func (r *reader) addRow(b *layout.Builder, row *row) *layout.RowError {
	row.fillAcross(b.Width)
	for column, field := range row.Fields {
		if formula, ok := row.formulas[column]; ok && column < b.Width {
			if field = ""; r.uses[column] {
				return r.errFormula(formula, column)
			}
		}
		marks := b.Marks
		if !row.Quoted[column] {
			marks = layout.Marks{Point: true}
		}
		if err := b.Add(field, column, marks); err != nil {
			return &layout.RowError{Column: column + 1, Cause: err}
		}
	}
	return b.EndRow(row.Line-1, false)
}

const recompute = "open and save the workbook in a spreadsheet program"

func (r *reader) errFormula(formula string, column int) *layout.RowError {
	return &layout.RowError{Column: column + 1, Misfit: true, Cause: fmt.Errorf(
		"the formula %s has no stored value; %s, or pass `ignore=%s`", cells.Quote(formula), recompute, cells.Quote(r.Table.Header[column]))}
}

// nextRow returns io.EOF at the end of the sheet, or at a footer that reaches it.
func (r *reader) nextRow() (*row, error) {
	for i := range layout.MostFooterLines {
		if i == len(r.pending) {
			next, err := r.sheet.next()
			if errors.Is(err, io.EOF) && i > 0 {
				r.builder.NoteFooter(&r.Table, r.pending[0].Record)
				r.pending = nil
			}
			if err != nil {
				return nil, err
			}
			r.pending = append(r.pending, next)
		}
		if row := r.pending[i]; !r.builder.IsRemark(row.Record) || i == 0 && !r.builder.StartsFooter(row.Record, row.Line > r.line+1) {
			break
		}
	}
	row := r.pending[0]
	r.pending = r.pending[1:]
	return row, nil
}
