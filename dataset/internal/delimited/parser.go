package delimited

import (
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/layout"
	"github.com/evoae/evoae/internal/kernel"
)

// A parser turns one piece of text into a block.
type parser struct {
	layout.Builder
	scanner
	runs    []int // see numberRuns
	labels  bool
	failure *layout.RowError

	keepBadRows bool
	badRows     []badRow
}

func (p *parser) parse(lineEnd byte) {
	// A cell takes at least a byte, which bounds the guess for a piece of empty lines.
	rows := strings.Count(p.text, string(lineEnd))
	p.Block.Doubles = make([]float64, 0, min(rows*p.Width, len(p.text)))
	for !p.done() && p.failure == nil {
		at, line := p.at, p.lines
		if p.failure = p.parseRow(); p.failure != nil && p.keepBadRows {
			p.skipBadRow(at, line)
		}
	}
	p.Finish()
}

func (p *parser) parseRow() *layout.RowError {
	line, meant := p.lines, p.labels
	for column, last := 0, false; !last; column++ {
		if column, last = p.parseNumbers(column); last {
			break
		}
		fieldLine := p.lines
		text, quoted, isLast, err := p.field()
		if err == nil {
			err = p.Add(text, column, p.Marks)
		}
		if err != nil {
			return &layout.RowError{Line: fieldLine, Column: column + 1, Cause: err}
		}
		if quoted && len(p.untrimmed) > len(text) {
			p.RestoreSpaces(p.untrimmed, column)
		}
		// In a table of one column, "" is how a gap is told from an empty line.
		last, meant = isLast, meant || quoted && p.Width == 1
	}
	return p.EndRow(line, meant)
}

// parseNumbers is the fast path: it takes plain numbers for as long as they
// come, and returns the next column and whether the row has ended.
func (p *parser) parseNumbers(column int) (next int, last bool) {
	delimiter, mark := p.delimiter, p.Marks.Usual()
	if mark == delimiter {
		return column, false
	}
	if column, last = p.parseRun(column); last {
		return column, true
	}
	text, at, row := p.text, p.at, p.Block.Doubles
	for ; column < len(p.Spellings) && p.Spellings[column] == format.ValueOnly; column++ {
		for text[at] == ' ' {
			at++
		}
		v, end := quickNumber(text, at, mark)
		if end < 0 {
			break
		}
		if text[end] == delimiter && delimiter > spaces {
			row, at = append(row, v), end+1
			continue
		}
		if p.at = end; !p.atFieldEnd() {
			break
		}
		row, last = append(row, v), p.endField()
		if at = p.at; last {
			break
		}
	}
	p.at, p.Block.Doubles = at, row
	return column, last
}

// parseRun is parseNumbers for the short numbers that a kernel reads, several times as fast.
func (p *parser) parseRun(column int) (next int, last bool) {
	if column >= len(p.runs) || p.Spellings[column] != format.ValueOnly {
		return column, false
	}
	row := slices.Grow(p.Block.Doubles, p.runs[column])
	count, length := kernel.ParseDecimals(row[len(row):][:p.runs[column]], p.text[p.at:], p.delimiter, p.Marks.Usual())
	if count == 0 {
		return column, false
	}
	p.Block.Doubles, p.at = row[:len(row)+count], p.at+length-1
	return column + count, p.endField()
}

// numberRuns counts, for each column, those from it on whose spelling does not matter.
// It returns nil for a delimiter that the kernel cannot take.
func numberRuns(spellings []format.Spelling, delimiter byte) []int {
	if strings.IndexByte(",;\t|", delimiter) < 0 {
		return nil
	}
	runs, run := make([]int, len(spellings)), 0
	for column, spelling := range slices.Backward(spellings) {
		if run++; spelling != format.ValueOnly {
			run = 0
		}
		runs[column] = run
	}
	return runs
}
