// Package layout finds a table among the lines of a text file or the rows of a
// sheet, as people save them, and turns its fields into cells.
package layout

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

var errNotUTF8 = errors.New("the text is not UTF-8; name its encoding, such as `encoding=windows-1252`")

// A Layout is where a table lies in a sample of records.
type Layout struct {
	// FirstRow is the index in the sample of the first record of data.
	FirstRow int
	Width    int
	// Fewest is the number of fields that a row must have: it may lack empty, unnamed ones.
	Fewest int
	// Header is as written, or nil if there is none.
	Header []string

	request  *format.Request
	unit     string // "line" or "row"
	top      int    // the index of the header, or else of the first row
	rowNames bool
	doubt    error
	margin   margin
	// otherLine is that of the first record of the usual width, if the table has another.
	otherLine int
}

// Find tells titles, header and data apart in a sample that is not empty. Its
// messages call a record a unit.
func Find(sample []Record, unit string, request *format.Request) *Layout {
	top, taken := findTop(sample, request)
	l := &Layout{request: request, unit: unit, top: top}
	l.takeTop(sample, taken)
	if next := l.laterTop(sample); next > 0 {
		*l = Layout{request: request, unit: unit, top: next}
		l.takeHeader(sample)
	}
	body := sample[l.FirstRow:]
	l.margin = findMargin(body)
	if usual := UsualWidth(body); usual > l.Width || usual < l.Fewest {
		if i := slices.IndexFunc(body, func(r Record) bool { return len(r.Fields) == usual }); i >= 0 {
			l.otherLine = body[i].Line
		}
	}
	return l
}

func readAsAsked(r Record, body []Record, request *format.Request) reading {
	switch {
	case request.Transposed: // The first line is data either way, and is set apart only to align it.
		if r.Fields[0] == "" || !r.hasNumber() || len(r.Fields) == UsualWidth(body)-1 {
			return asHeader
		}
		return asRow
	case request.Header == format.Yes:
		return asHeader
	case request.Header == format.No:
		return asRow
	}
	return read(r, body, request.Schema)
}

func (l *Layout) takeTop(sample []Record, taken reading) {
	first, body := sample[l.top], sample[l.top+1:]
	switch taken {
	case inDoubt:
		l.doubt = fmt.Errorf("%s %d: %s may be the header or a row of data; pass `header=yes` or `header=no`", l.unit, first.Line, first.quote())
		fallthrough
	case asHeader:
		l.takeHeader(sample)
	case asRow:
		l.FirstRow, l.Width, l.Fewest = l.top, len(first.Fields), first.span()
		for _, r := range body {
			if len(r.Fields) == l.Width {
				l.Fewest = max(l.Fewest, r.span())
			}
		}
	}
}

// takeHeader takes the record at the top for the header, with any further lines of it.
func (l *Layout) takeHeader(sample []Record) {
	const mostLines = 6
	for l.FirstRow = l.top + 1; l.FirstRow < min(len(sample), l.top+mostLines) && !l.request.Transposed; l.FirstRow++ {
		r, schema := sample[l.FirstRow], l.request.Schema
		if !r.hasNumber() && namesInputs(r, schema) && !namesInputs(sample[l.top], schema) {
			l.top = l.FirstRow
		} else if !isSubhead(r, sample[l.FirstRow+1:]) {
			break
		}
	}
	header, body := sample[l.top], sample[l.FirstRow:]
	l.Header = make([]string, len(header.Fields))
	for i, name := range header.Fields {
		l.Header[i] = strings.Clone(name)
	}
	l.Width, l.Fewest = len(l.Header), header.span()
	switch usual := UsualWidth(body); {
	case usual == l.Width+1 && hasRowNames(body):
		l.Header, l.rowNames = append([]string{""}, l.Header...), true
		l.Width, l.Fewest = usual, l.Fewest+1
	case usual == l.Width-1 && usual > 0 && l.Header[0] == "#": // as NumPy comments its header
		l.Header = l.Header[1:]
		l.Width, l.Fewest = usual, l.Fewest-1
	case header.isComment() && len(l.Header) > 1:
		l.Header[0] = l.Header[0][2:]
	}
}

// laterTop returns the index of a header that stands below a few lines of
// another shape, such as a table of metadata, or else 0. It doubts any other.
func (l *Layout) laterTop(sample []Record) int {
	const mostAbove = 8
	if l.request.Header == format.No || l.request.Transposed {
		return 0
	}
	for i := l.FirstRow + 1; i < len(sample); i++ {
		r, above, body := sample[i], sample[l.top:i], sample[i+1:]
		if !startsTable(r, body) || repeats(r.Fields, l.Header) {
			continue
		}
		apart := r.Line > sample[i-1].Line+1 || above[0].span() != r.span()
		if apart && len(above) <= min(mostAbove, len(body)) && !namesInputs(above[0], l.request.Schema) {
			return i
		}
		if l.request.Header == format.Auto {
			l.doubt = fmt.Errorf("%s %d: %s looks like the header of another table; pass `skip=%d` to read that one, or `header=yes` if it is a row",
				l.unit, r.Line, r.quote(), r.Line-1)
		}
		break
	}
	return 0
}

// repeats recognises the header of a file that was joined on.
func repeats(fields, header []string) bool {
	return len(header) > 1 && slices.EqualFunc(fields, header, func(field, name string) bool { return strings.TrimPrefix(field, "\ufeff") == name })
}

// Describe fills in a source's columns and notes, or says why the layout is in doubt.
func (l *Layout) Describe(s *format.Source, sample []Record) error {
	g := &s.Table
	if err := format.CheckColumns(g.Name, l.Width); err != nil {
		return err
	}
	if l.doubt != nil {
		return fmt.Errorf("%s, %w", g.Name, l.doubt)
	}
	top := sample[l.top]
	if l.top > 0 {
		g.Note("the table starts on %s %d, below %s", l.unit, top.Line, sample[0].quote())
	}
	if l.Header == nil {
		g.Header, s.Written = cells.Numbered("x", l.Width), make([]string, l.Width)
		return nil
	}
	for _, r := range sample[l.top+1 : l.FirstRow] {
		g.Note("passed over %s %d, which belongs to the header: %s", l.unit, r.Line, r.quote())
	}
	s.Written = make([]string, l.Width)
	for i, name := range l.Header {
		if s.Written[i] = unescapeFormula(name); !utf8.ValidString(name) {
			return fmt.Errorf("%s, %s %d: %w", g.Name, l.unit, top.Line, errNotUTF8)
		}
	}
	g.Header, g.HasNames = cells.UniqueNames(s.Written), true
	switch asked := l.request.Header == format.Yes || l.request.Transposed || l.request.Schema != nil; {
	case l.rowNames:
		if g.RowNames = g.Header[:1:1]; !asked {
			g.Note("the header has one name too few, so column 1 is taken for the names of the rows")
		}
	case !asked && top.Fields[0] != "" && top.AllNumbers():
		g.Note("took the numbers on %s %d for the header; `header=no` reads them as a row", l.unit, top.Line)
	}
	return nil
}
