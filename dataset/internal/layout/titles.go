package layout

import (
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// findTop returns the index of the table's first record, and what that is. Above a
// header anything may stand. Above bare rows only what cannot be a row, so that none is lost.
func findTop(sample []Record, request *format.Request) (int, reading) {
	if request.Header == format.Yes && request.Skip > 0 {
		return 0, readAsAsked(sample[0], sample[1:], request)
	}
	width, filled := UsualWidth(sample), 0
	for _, r := range sample {
		if len(r.Fields) == width {
			filled = max(filled, r.Filled())
		}
	}
	tried, taken := -1, asRow
	for i, r := range sample {
		if request.Header == format.No || i > 0 && IsNumber(r.Fields[0]) && IsNumber(sample[i-1].Fields[0]) {
			break
		}
		body := sample[i+1:]
		if len(r.Fields) < max(width-1, min(width, 2)) || isTitleAbove(r, body) || r.Filled()*2 <= filled && !namesFewColumns(r, body, filled, request) {
			continue
		}
		if tried, taken = i, readAsAsked(r, body, request); taken != asRow && !slices.ContainsFunc(sample[:i], Record.AllNumbers) {
			return i, taken
		}
		break
	}
	titles := 0
	for titles < len(sample)-1 && isBareTitle(sample[titles], sample[titles+1:], width) {
		titles++
	}
	if titles != tried {
		taken = readAsAsked(sample[titles], sample[titles+1:], request)
	}
	return titles, taken
}

// isTitleAbove reports whether r, though as wide as a header, is a title above one.
func isTitleAbove(r Record, below []Record) bool {
	if len(below) == 0 {
		return false
	}
	next := below[0]
	if r.isComment() && next.isComment() {
		return true
	}
	filled := r.Filled() + min(r.first(), 1) // an index often has no name
	apart := next.Line > r.Line+1 || filled < next.Filled() || len(r.Fields) != len(next.Fields) || r.isComment()
	if !apart || len(below) == 1 {
		return false
	}
	if next.hasNumber() {
		return isAxis(next, below[1:])
	}
	e := weigh(next, below[1:])
	return e.names >= e.row+wordWeight
}

// namesFewColumns reports whether r, though mostly blank like a title, is the
// header: it stands right above a full row of data.
func namesFewColumns(r Record, body []Record, filled int, request *format.Request) bool {
	if len(body) == 0 || body[0].Line > r.Line+1 || len(body[0].Fields) != len(r.Fields) || body[0].Filled()*2 <= filled {
		return false
	}
	if e := weigh(body[0], body[1:]); e.outlying > 1 || read(body[0], body[1:], request.Schema) != asRow {
		return false
	}
	return request.Header == format.Yes || r.Filled() > 1 && read(r, body, request.Schema) != asRow
}

func isBareTitle(r Record, body []Record, width int) bool {
	column := r.first()
	switch field := r.Fields[column]; {
	case len(r.Fields)*2 < width && weigh(r, body).mistyped > 0: // as in scikit-learn's "178,13,class_0,class_1"
		return true
	case IsNumber(field) || cells.IsMissingWord(field):
		return false
	case strings.HasPrefix(field, "#") && len(r.Fields) != width:
		return true
	case len(r.Fields) == width:
		return width > 1 && r.Filled() == 1 && weigh(r, body).mistyped > 0 && body[len(body)-1].Filled() > 1
	}
	return r.Filled() == 1 && len(r.Fields) < width || len(r.Fields)*2 < width
}
