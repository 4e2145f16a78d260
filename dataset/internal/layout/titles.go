package layout

import (
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// countTitles counts the records above the table. Above a header anything may
// stand. Above bare rows only what cannot be a row, so that none is lost.
func countTitles(sample []Record, request *format.Request) int {
	if request.Header == format.Yes && request.Skip > 0 {
		return 0
	}
	width, filled := UsualWidth(sample), 0
	for _, r := range sample {
		if len(r.Fields) == width {
			filled = max(filled, r.Filled())
		}
	}
	for i, r := range sample {
		if request.Header == format.No || i > 0 && IsNumber(r.Fields[0]) && IsNumber(sample[i-1].Fields[0]) {
			break
		}
		body := sample[i+1:]
		if len(r.Fields) < max(width-1, min(width, 2)) || isTitleAbove(r, body) || r.Filled()*2 <= filled && !namesFewColumns(r, body, filled, request) {
			continue
		}
		if readAsAsked(r, body, request) != asRow && !slices.ContainsFunc(sample[:i], Record.AllNumbers) {
			return i
		}
		break
	}
	titles := 0
	for titles < len(sample)-1 && isBareTitle(sample[titles], sample[titles+1:], width) {
		titles++
	}
	return titles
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
	apart := next.Line > r.Line+1 || r.Filled() < next.Filled() || len(r.Fields) != len(next.Fields) || r.isComment()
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
	return len(r.Fields) == 1 || len(r.Fields)*2 < width
}
