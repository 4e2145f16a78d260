package dataset

import (
	"fmt"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// decimalMarks says which marks a file has shown to be decimal. Until it shows
// one, the point is.
type decimalMarks struct{ point, comma bool }

func (d decimalMarks) settled() bool { return d.point || d.comma }

func (d decimalMarks) has(mark byte) bool {
	if mark == ',' {
		return d.comma
	}
	return d.point || !d.comma
}

// usual returns the mark that quickNumber should expect.
func (d decimalMarks) usual() byte {
	if d.comma {
		return ','
	}
	return '.'
}

func (d decimalMarks) parse(text string) (float64, bool) {
	if d.has('.') {
		if v, ok := cells.ParseNumber(text); ok {
			return v, true
		}
	}
	w, ok := parseWritten(text)
	switch {
	case !ok && !d.has('.'): // infinities, and very long numbers
		return cells.ParseNumber(text)
	case !ok, w.mark == ',' && !w.doubtful && !d.comma:
		return 0, false
	case w.doubtful && !d.has(w.mark):
		w.plain = strings.Replace(w.plain, ".", "", 1)
	}
	if w.percent {
		w.plain += "e-2"
	}
	return cells.ParseNumber(w.plain)
}

// A markSurvey gathers what the cells of a file say about its decimal mark.
type markSurvey struct {
	shown   decimalMarks
	proofs  int
	doubt   string // the first cell like 1,234
	line    int    // of doubt
	mark    byte   // of doubt
	columns map[int]columnNumbers
	mixed   bool // a column has both 950 and 1.234, so that may be 1234
}

type columnNumbers struct{ whole, doubtful bool }

func (m *markSurvey) add(text string, line, column int) {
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
			m.doubt, m.line, m.mark = text, line, w.mark
		}
	case w.mark == 0:
		seen.whole = true
	case strings.Count(text, ".") != 3: // an IP address proves nothing
		m.shown.point = m.shown.point || w.mark == '.'
		m.shown.comma = m.shown.comma || w.mark == ','
		m.proofs++
	}
	m.columns[column], m.mixed = seen, m.mixed || seen.whole && seen.doubtful
}

// surveyMarks works out the decimal mark from whole records of text, which start
// at firstLine. The result is unsettled if they hold only whole numbers.
func surveyMarks(name, text string, firstLine int, delimiter byte, options Options) (decimalMarks, error) {
	const enough = 200
	var m markSurvey
	s := scanner{text: text, delimiter: delimiter}
	for column := 0; !s.done() && (m.proofs < enough || column > 0) && column <= maxColumns; column++ {
		line := firstLine + s.lines
		field, _, last, err := s.field()
		if err != nil {
			break // the parser will report it
		}
		if m.add(field, line, column); last {
			column = -1
		}
	}
	switch {
	case m.shown.point && delimiter == ',':
		return decimalMarks{point: true}, nil
	case m.shown.settled() || m.doubt == "":
		return m.shown, nil
	case options.Schema != nil && options.Schema.DecimalComma && delimiter != ',':
		return decimalMarks{comma: true}, nil
	case delimiter == ',', m.mark == '.' && (!m.mixed || delimiter != ';' || options.Schema != nil):
		return decimalMarks{point: true}, nil
	case delimiter == ';' && !m.mixed:
		return decimalMarks{comma: true}, nil
	}
	return m.shown, fmt.Errorf("%s, line %d: %w", name, m.line, m.errDoubt())
}

// sheetMarks works out the decimal marks of a sheet from its first rows. Its
// numbers come with a point, and those that were entered as text may have a comma.
func sheetMarks(sample []record, asked string) (decimalMarks, error) {
	var m markSurvey
	for _, r := range sample {
		for column, field := range r.fields {
			m.add(field, r.line+1, column)
		}
	}
	switch unclear := m.mark == '.' && !m.shown.point; {
	case asked == "." || asked == "" && !m.shown.comma:
		return decimalMarks{point: true}, nil
	case unclear && asked == "":
		return m.shown, fmt.Errorf("row %d: %w", m.line, m.errDoubt())
	default:
		return decimalMarks{point: !unclear, comma: true}, nil
	}
}

func (m *markSurvey) errDoubt() error {
	return fmt.Errorf("%s may have a decimal mark or a thousands separator; pass --decimal point or --decimal comma", cells.Quote(m.doubt))
}
