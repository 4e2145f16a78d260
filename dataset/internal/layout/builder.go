package layout

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// maxPadding limits the empty cells that a block's rows may leave unwritten,
// which take memory but no room in the file.
const maxPadding = 8 * format.ChunkCells

// A Builder turns fields of text into the rows of a block. Lines count from the block's FirstLine.
type Builder struct {
	*Layout
	Marks     Marks
	Spellings []format.Spelling
	Block     cells.Block

	speltLines       map[string]bool
	usual, allDigits []format.Spelling // what Spellings is on most lines, and on those

	padding int   // empty cells added to short rows
	start   int   // of the row being built, in Block.Doubles
	extra   int   // fields beyond the table's width, up to the last that is not empty
	empty   []int // the lines of empty rows, if those are kept
	sums    []float64
}

// NewBuilder returns the Builder that is copied for each block of a table that Describe has filled in.
func (l *Layout) NewBuilder(g *cells.Grid, marks Marks) Builder {
	b := Builder{Layout: l, Marks: marks, Spellings: l.request.Spellings(g.Header, g.HasNames), speltLines: l.request.SpeltLines()}
	if b.usual = b.Spellings; len(b.speltLines) > 0 {
		b.allDigits = slices.Repeat([]format.Spelling{format.Digits}, len(b.usual))
	}
	return b
}

// Add adds a field to the row being built.
func (b *Builder) Add(text string, column int, marks Marks) error {
	if column >= b.Width {
		if text != "" {
			b.extra = column + 1 - b.Width
		}
		return nil
	}
	if column == 0 && len(b.speltLines) > 0 && b.speltLines[cells.Fold(text)] {
		b.Spellings = b.allDigits
	}
	cell, isNumber := 0.0, false
	if spelling := b.Spellings[column]; spelling != format.Verbatim && !cells.SpellingMatters(text) {
		var plain string
		if cell, plain, isNumber = marks.parse(text); isNumber && spelling == format.Digits && plain != "" && !cells.Spells(plain, cell) {
			text, isNumber = plain, false
		}
	}
	if !isNumber {
		if !utf8.ValidString(text) {
			return errNotUTF8
		}
		cell = b.Block.AddWord(unescapeFormula(text))
	}
	b.Block.Doubles = append(b.Block.Doubles, cell)
	return nil
}

// RestoreSpaces gives the word just added the spaces around it back, if the request keeps them.
func (b *Builder) RestoreSpaces(untrimmed string, column int) {
	if b.request.KeepSpaces && column < b.Width {
		if last := &b.Block.Doubles[len(b.Block.Doubles)-1]; b.Block.Word(*last) != "" {
			*last = b.Block.AddWord(unescapeFormula(untrimmed))
		}
	}
}

// AddEmpty records that a line between rows has only empty cells.
func (b *Builder) AddEmpty(line int) {
	if b.request.KeepEmptyRows {
		b.empty = append(b.empty, line)
	}
}

// EndRow ends a row on a line, and drops it if it is empty or repeats the
// header. An empty row that is meant as a row stays.
func (b *Builder) EndRow(line int, meant bool) *RowError {
	row := b.Block.Doubles[b.start:]
	b.Spellings = b.usual
	if len(row) > 0 && math.IsNaN(row[0]) && b.extra == 0 {
		if empty := !meant && b.isEmpty(row); empty || b.isHeaderAgain(row) {
			if empty && len(row) >= max(b.Fewest, 2) {
				b.AddEmpty(line)
			}
			b.Block.Doubles = b.Block.Doubles[:b.start]
			return nil
		}
	}
	if fields := len(row) + b.extra; fields > b.Width || fields < b.Fewest && !meant {
		above := "the rows above have"
		if b.Header != nil {
			above = "the header has"
		}
		return &RowError{Line: line, Misfit: true, Cause: fmt.Errorf("the row has %s, but %s %d", cells.Counted(fields, "column"), above, b.Width)}
	}
	if b.padding += b.Width - len(row); b.padding > maxPadding {
		return &RowError{Line: line, Cause: fmt.Errorf("the table is %d columns wide, and its rows leave out more empty cells than the limit allows", b.Width)}
	}
	b.padRow(line)
	return nil
}

// AddGaps drops the row being built, and adds a row of gaps on a line.
func (b *Builder) AddGaps(line int) {
	b.Block.Doubles, b.extra = b.Block.Doubles[:b.start], 0
	b.padRow(line)
}

func (b *Builder) padRow(line int) {
	for range b.start + b.Width - len(b.Block.Doubles) {
		b.Block.Doubles = append(b.Block.Doubles, cells.Empty())
	}
	if line != b.Block.Rows && b.Block.Lines == nil {
		b.Block.Lines = make([]int32, b.Block.Rows, b.Block.Rows+1)
		for i := range b.Block.Lines {
			b.Block.Lines[i] = int32(i)
		}
	}
	if b.Block.Lines != nil {
		b.Block.Lines = append(b.Block.Lines, int32(line))
	}
	b.Block.Rows++
	b.start = len(b.Block.Doubles)
}

func (b *Builder) isEmpty(row []float64) bool {
	for _, cell := range row {
		if !b.Block.IsEmpty(cell) {
			return false
		}
	}
	return true
}

func (b *Builder) isHeaderAgain(row []float64) bool {
	if len(row) != len(b.Header) || len(row) == 1 || strings.TrimPrefix(b.Block.Text(row[0]), "\ufeff") != b.Header[0] {
		return false
	}
	for i := 1; i < len(row); i++ {
		if b.Block.Text(row[i]) != b.Header[i] {
			return false
		}
	}
	return true
}

// Finish ends the block, without any row that was left half built. Builders may do so in parallel.
func (b *Builder) Finish() {
	b.Block.Doubles = b.Block.Doubles[:b.start]
	b.sums = columnSums(b.Block.Doubles, b.Width)
	if !b.request.Streaming {
		b.Block.Compact()
	}
}
