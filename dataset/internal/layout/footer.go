package layout

import (
	"fmt"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// MostFooterLines bounds what is taken for a footer, or suggested as one.
const MostFooterLines = 50

// A margin describes the table's first column, in which a footer's text would stand.
type margin struct {
	typed  bool
	spaces int // the most in a cell
}

func findMargin(body []Record) (m margin) {
	if len(body) == 0 {
		return margin{}
	}
	column := body[0].first()
	for _, r := range body {
		if column < len(r.Fields) && r.Filled() > 1 {
			m.spaces = max(m.spaces, strings.Count(r.Fields[column], " "))
		}
	}
	m.typed = profileOf(body, column).typed()
	return m
}

// IsRemark reports whether a record could be a line of a footer: a comment, or text in a few cells.
func (l *Layout) IsRemark(r Record) bool {
	switch first := r.Fields[r.first()]; {
	case strings.HasPrefix(first, format.EndMark):
		return true
	case l.Width == 1:
		return l.margin.typed && r.isComment()
	case first[0] == '#' && (len(r.Fields) < l.Fewest || r.isComment()):
		return true
	default:
		return kindOf(first) >= code && (r.Filled() == 1 || len(r.Fields) < l.Fewest && !r.hasNumber())
	}
}

var hasWord = cells.LazyPattern(`\pL{3}|\p{Han}`)

// StartsFooter reports whether a remark cannot be a row with gaps, or one that was cut off.
func (l *Layout) StartsFooter(r Record, afterBlank bool) bool {
	first := r.Fields[r.first()]
	if afterBlank || strings.HasPrefix(first, format.EndMark) || first[0] == '#' && (len(r.Fields) < l.Fewest || r.isComment()) {
		return true
	}
	// What is left of a number or a date has no word in it.
	return l.margin.typed && hasWord().MatchString(first) || strings.Count(first, " ") > l.margin.spaces+1
}

// NoteFooter says that the lines from r on were passed over.
func (l *Layout) NoteFooter(g *cells.Grid, r Record) {
	g.Note("the table ends above %s %d: %s", l.unit, r.Line, r.quote())
}

// A RowError is a fault at a line, and perhaps in a column. Both count from 1.
type RowError struct {
	Line, Column int
	Cause        error
	// Misfit says that the line may be no part of the table.
	Misfit bool
}

// Explain words an error in the file called name. Its last line is lastLine, or 0 if that is not known yet.
func (l *Layout) Explain(e *RowError, name string, lastLine int) error {
	place, remedy := fmt.Sprintf("%s, %s %d", name, l.unit, e.Line), ""
	if e.Column > 0 {
		place += fmt.Sprintf(", column %d", e.Column)
	}
	switch left := lastLine - e.Line + 1; {
	case !e.Misfit:
	case e.Line <= l.otherLine:
		remedy = fmt.Sprintf("; if the table starts on %s %d, pass `skip=%d`", l.unit, l.otherLine, l.otherLine-1)
	case left > 0 && left <= MostFooterLines && left < e.Line-l.request.Skip-1:
		remedy = fmt.Sprintf("; if the table ends above it, pass `skip-footer=%d`", left)
	}
	return fmt.Errorf("%s: %w%s", place, e.Cause, remedy)
}
