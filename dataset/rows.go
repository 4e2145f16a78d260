package dataset

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/evoae/evoae/internal/cells"
)

var errNotUTF8 = errors.New("the text is not UTF-8; name its encoding, such as --encoding windows-1252")

// A rowError is a fault at a line that counts from the start of a block, and
// perhaps in a column that counts from 1.
type rowError struct {
	line, column int
	cause        error
}

func (e *rowError) Error() string { return e.cause.Error() }

// locate words the error for a block that starts at firstLine.
func (e *rowError) locate(name, unit string, firstLine int) error {
	if e.column == 0 {
		return fmt.Errorf("%s, %s %d: %w", name, unit, firstLine+e.line, e.cause)
	}
	return fmt.Errorf("%s, %s %d, column %d: %w", name, unit, firstLine+e.line, e.column, e.cause)
}

// A rowBuilder turns fields of text into the rows of a block.
type rowBuilder struct {
	layout
	marks decimalMarks
	spelt []bool

	block   cells.Block
	padding int // empty cells added to short rows
	start   int // of the row being built, in block.Doubles
	extra   int // fields beyond the table's width, up to the last that is not empty
}

// add adds a field to the row being built.
func (b *rowBuilder) add(text string, column int) error {
	if column >= b.width {
		if text != "" {
			b.extra = column + 1 - b.width
		}
		return nil
	}
	cell, isNumber := 0.0, false
	if !b.spelt[column] && !cells.SpellingMatters(text) {
		cell, isNumber = b.marks.parse(text)
	}
	if !isNumber {
		if !utf8.ValidString(text) {
			return errNotUTF8
		}
		cell = b.block.AddWord(unescapeFormula(text))
	}
	b.block.Doubles = append(b.block.Doubles, cell)
	return nil
}

// endRow ends a row on a line, and drops it if it is empty or repeats the
// header. An empty row that is meant as a row stays.
func (b *rowBuilder) endRow(line int, meant bool) *rowError {
	row := b.block.Doubles[b.start:]
	if len(row) > 0 && math.IsNaN(row[0]) && b.extra == 0 && (b.isEmpty(row) && !meant || b.isHeaderAgain(row)) {
		b.block.Doubles = b.block.Doubles[:b.start]
		return nil
	}
	if fields := len(row) + b.extra; fields > b.width || fields < b.fewest && !meant {
		above := "the rows above have"
		if b.header != nil {
			above = "the header has"
		}
		return &rowError{line: line, cause: fmt.Errorf("the row has %s, but %s %d", cells.Counted(fields, "column"), above, b.width)}
	}
	if b.padding += b.width - len(row); b.padding > maxPadding {
		return &rowError{line: line, cause: fmt.Errorf("the table is %d columns wide, and its rows leave out more empty cells than the limit allows", b.width)}
	}
	for range b.width - len(row) {
		b.block.Doubles = append(b.block.Doubles, cells.Empty())
	}
	if line != b.block.Rows && b.block.Lines == nil {
		b.block.Lines = make([]int32, b.block.Rows, b.block.Rows+1)
		for i := range b.block.Lines {
			b.block.Lines[i] = int32(i)
		}
	}
	if b.block.Lines != nil {
		b.block.Lines = append(b.block.Lines, int32(line))
	}
	b.block.Rows++
	b.start = len(b.block.Doubles)
	return nil
}

func (b *rowBuilder) isEmpty(row []float64) bool {
	for _, cell := range row {
		if !b.block.IsEmpty(cell) {
			return false
		}
	}
	return true
}

// isHeaderAgain recognises the header of a file that was joined on.
func (b *rowBuilder) isHeaderAgain(row []float64) bool {
	if len(row) != len(b.header) || len(row) == 1 {
		return false
	}
	for i, cell := range row {
		if strings.TrimPrefix(b.block.Text(cell), "\ufeff") != b.header[i] {
			return false
		}
	}
	return true
}
