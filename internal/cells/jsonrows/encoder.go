package jsonrows

import (
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evoae/evoae/internal/cells"
)

// An Encoder writes rows as objects. It holds each column's key, quoted and with its colon.
type Encoder [][]byte

// NewEncoder returns the encoder of a header, whose repeated names it numbers.
func NewEncoder(header []string) Encoder {
	keys := make(Encoder, len(header))
	for i, name := range cells.UniqueNames(header) {
		keys[i] = append(AppendString(make([]byte, 0, len(name)+3), name), ':')
	}
	return keys
}

// AppendRow appends one row of tables that lie side by side.
func (e Encoder) AppendRow(out []byte, parts []*cells.Grid, row int) []byte {
	out = append(out, '{')
	for _, part := range parts {
		b, r := part.Locate(row)
		for column := range part.Header {
			out = append(appendCell(append(out, e[column]...), part, column, b, b.Cell(r*len(part.Header)+column)), ',')
		}
		e = e[len(part.Header):]
	}
	return append(out[:len(out)-1], '}')
}

func appendCell(out []byte, part *cells.Grid, column int, b *cells.Block, cell float64) []byte {
	switch {
	case b.IsEmpty(cell):
		return append(out, "null"...)
	case math.IsInf(cell, 0) || part.Type(column).Kind == cells.String:
		return AppendString(out, b.Text(cell))
	case math.IsNaN(cell):
		return appendWord(out, b.Word(cell), part.AreIDs)
	case b.Doubles == nil:
		return cells.AppendFloat32(out, float32(cell))
	}
	return cells.AppendFloat64(out, cell)
}

// appendWord quotes a word unless it is a boolean or a number. Among ids only
// integers count, since the reader would take 1.10 for 1.1.
func appendWord(out []byte, word string, isID bool) []byte {
	_, bare := cells.ParseInteger(word)
	if !bare && !isID {
		_, bare = cells.ParseNumber(word)
		bare = bare && jsontext.Value(word).IsValid()
	}
	if bare || !isID && slices.Contains([]string{"true", "True", "TRUE", "false", "False", "FALSE"}, word) {
		return append(out, strings.ToLower(word)...)
	}
	return AppendString(out, word)
}

// AppendString appends text as a JSON string.
func AppendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // it has replaced what is not UTF-8
	return out
}
