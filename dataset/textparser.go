package dataset

import "strings"

// A textParser turns one piece of text into a block.
type textParser struct {
	rowBuilder
	scanner
	sums    []float64
	failure *rowError
}

func (p *textParser) parse(lineEnd byte) {
	// A cell takes at least a byte, which bounds the guess for a piece of empty lines.
	rows := strings.Count(p.text, string(lineEnd))
	p.block.Doubles = make([]float64, 0, min(rows*p.width, len(p.text)))
	for !p.done() && p.failure == nil {
		p.failure = p.parseRow()
	}
	p.block.Doubles = p.block.Doubles[:p.block.Rows*p.width]
	p.sums = columnSums(&p.block, p.width)
	if !p.options.streaming {
		p.block.Compact()
	}
}

func (p *textParser) parseRow() *rowError {
	line, meant := p.lines, p.options.readLabels
	for column, last := 0, false; !last; column++ {
		if column, last = p.parseNumbers(column); last {
			break
		}
		fieldLine := p.lines
		text, quoted, isLast, err := p.field()
		if err == nil {
			err = p.add(text, column)
		}
		if err != nil {
			return &rowError{line: fieldLine, column: column + 1, cause: err}
		}
		// In a table of one column, "" is how a gap is told from an empty line.
		last, meant = isLast, meant || quoted && p.width == 1
	}
	return p.endRow(line, meant)
}

// parseNumbers is the fast path: it takes plain numbers for as long as they
// come, and returns the next column and whether the row has ended.
func (p *textParser) parseNumbers(column int) (next int, last bool) {
	text, at, row := p.text, p.at, p.block.Doubles
	delimiter, mark := p.delimiter, p.marks.usual()
	if mark == delimiter {
		return column, false
	}
	for ; column < len(p.spelt) && !p.spelt[column]; column++ {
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
	p.at, p.block.Doubles = at, row
	return column, last
}
