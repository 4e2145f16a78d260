package delimited

import (
	"strings"

	"github.com/evoae/evoae/dataset/internal/layout"
)

// skipBadRow puts a row of gaps in place of the record that starts at an offset and a line.
func (p *parser) skipBadRow(at, line int) {
	p.at, p.lines = at, line
	if _, err := p.record(0); err != nil {
		p.at, p.lines = at+strings.IndexAny(p.text[at:], "\r\n"), line
		p.endField()
	}
	p.badRows, p.failure = append(p.badRows, badRow{line, p.failure}), nil
	p.AddGaps(line)
}

type badRow struct {
	line int
	*layout.RowError
}

// strayQuote returns the length of text up to the end of the first line that leaves a
// quote open although the next line is a whole row, or else 0. Without this, one
// row that was cut off would hold up a stream until the next quote.
func (r *reader) strayQuote(text string) int {
	for length := 0; ; {
		quote := strings.IndexByte(text[length:], '"')
		if quote < 0 {
			return 0
		}
		start := length + strings.LastIndexByte(text[length:length+quote], r.lineEnd) + 1
		line, rest, _ := strings.Cut(text[start:], string(r.lineEnd))
		length = len(text) - len(rest)
		if wholeRecords(text[start:length], r.delimiter, r.lineEnd) > len(line) {
			continue
		}
		next := rest[:strings.IndexByte(rest, r.lineEnd)+1]
		if next == "" {
			return 0
		}
		if record, err := (&scanner{text: next, delimiter: r.delimiter}).record(0); err == nil &&
			len(record.Fields) == r.builder.Width && strings.Count(next, `"`)%2 == 0 {
			return length
		}
		s := scanner{text: text, at: start, delimiter: r.delimiter}
		if _, err := s.record(0); err != nil && s.lines == 0 { // the quote may yet close
			return 0
		} else if err != nil {
			return length
		}
		length = s.at
	}
}
