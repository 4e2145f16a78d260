package layout

import (
	"fmt"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
)

// Marks says which marks a file has shown to be decimal. Until it shows one, the point is.
type Marks struct{ Point, Comma bool }

// AskedMarks returns those that a request names, which may be none.
func AskedMarks(request *format.Request) Marks {
	return Marks{Point: request.Decimal == '.', Comma: request.Decimal == ','}
}

// Settled reports whether any mark is known to be decimal.
func (d Marks) Settled() bool { return d.Point || d.Comma }

func (d Marks) has(mark byte) bool {
	if mark == ',' {
		return d.Comma
	}
	return d.Point || !d.Comma
}

// Usual returns the mark to expect.
func (d Marks) Usual() byte {
	if d.Comma {
		return ','
	}
	return '.'
}

// parse also returns the number's digits with a point and no other marks, or "" for a percentage.
func (d Marks) parse(text string) (v float64, plain string, ok bool) {
	if d.has('.') {
		if v, ok := cells.ParseNumber(text); ok {
			return v, text, true
		}
	}
	w, ok := parseWritten(text)
	switch {
	case !ok && !d.has('.'): // infinities, and very long numbers
		w = written{plain: text}
	case !ok, w.mark == ',' && !w.doubtful && !d.Comma:
		return 0, "", false
	case w.doubtful && !d.has(w.mark):
		w.plain = strings.Replace(w.plain, ".", "", 1)
	}
	if w.percent {
		v, ok = cells.ParseNumber(w.plain + "e-2")
		return v, "", ok
	}
	v, ok = cells.ParseNumber(w.plain)
	return v, w.plain, ok
}

// A MarkSurvey gathers what the cells of a file say about its decimal mark.
type MarkSurvey struct {
	shown   Marks
	proofs  int
	doubt   string // the first cell like 1,234
	line    int    // of doubt
	mark    byte   // of doubt
	columns map[int]columnNumbers
	mixed   bool // a column has both 950 and 1.234, so that may be 1234
}

type columnNumbers struct{ whole, doubtful bool }

// Add takes a cell into account.
func (m *MarkSurvey) Add(text string, line, column int) {
	w, ok := parseWritten(text)
	if !ok {
		return
	}
	if m.columns == nil {
		m.columns = map[int]columnNumbers{}
	}
	seen := m.columns[column]
	switch {
	case w.doubtful:
		if seen.doubtful = true; m.doubt == "" {
			m.doubt, m.line, m.mark = strings.Clone(text), line, w.mark
		}
	case w.mark == 0:
		seen.whole = true
	case strings.Count(text, ".") != 3: // an IP address proves nothing
		m.shown.Point = m.shown.Point || w.mark == '.'
		m.shown.Comma = m.shown.Comma || w.mark == ','
		m.proofs++
	}
	m.columns[column], m.mixed = seen, m.mixed || seen.whole && seen.doubtful
}

// Enough reports whether more cells are unlikely to change the result.
func (m *MarkSurvey) Enough() bool { return m.proofs >= 200 }

// OfText returns the marks of delimited text. They are unsettled if it showed only whole numbers.
func (m *MarkSurvey) OfText(delimiter byte, schema *feature.Schema) (Marks, error) {
	switch {
	case m.shown.Point && delimiter == ',':
		return Marks{Point: true}, nil
	case m.shown.Settled() || m.doubt == "":
		return m.shown, nil
	case schema != nil && schema.DecimalComma && delimiter != ',':
		return Marks{Comma: true}, nil
	case delimiter == ',', m.mark == '.' && (!m.mixed || delimiter != ';' || schema != nil):
		return Marks{Point: true}, nil
	case delimiter == ';' && !m.mixed:
		return Marks{Comma: true}, nil
	}
	return m.shown, m.errDoubt("line")
}

// OfSheet returns the marks of the numbers that a sheet holds as text.
func (m *MarkSurvey) OfSheet(asked Marks) (Marks, error) {
	switch unclear := m.mark == '.' && !m.shown.Point; {
	case asked.Point || !asked.Comma && !m.shown.Comma:
		return Marks{Point: true}, nil
	case unclear && !asked.Comma:
		return m.shown, m.errDoubt("row")
	default:
		return Marks{Point: !unclear, Comma: true}, nil
	}
}

func (m *MarkSurvey) errDoubt(unit string) error {
	return fmt.Errorf("%s %d: %s may have a decimal mark or a thousands separator; pass `decimal=point` or `decimal=comma`", unit, m.line, cells.Quote(m.doubt))
}
