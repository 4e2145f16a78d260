// Package jsonrows turns JSON objects into rows and back, for JSON Lines and for HTTP.
//
// A key is a column. Nested values become columns such as "site.name" and "v.0".
package jsonrows

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evoae/evoae/internal/cells"
)

const byteOrderMark = "\ufeff"

// maxNameBytes limits a column's name, which repeats every key above it.
const maxNameBytes = 1 << 10

// A Batch collects objects as rows. The zero value is ready for use.
type Batch struct {
	// Header lists the keys in the order of their first appearance. It must not be changed.
	Header []string
	// Frozen keeps new keys out of Header. Late is then the first that had a value.
	Frozen bool
	Late   string

	columns map[string]int
	lastUse []int // for each column, the number of the last object that had it
	objects int
	next    int // the column that is likely to come next

	fields []field
	text   []byte // the fields' values as written, one after another
	ends   []int  // of each row in fields

	decoder jsontext.Decoder
	source  bytes.Buffer
	name    []byte
}

type field struct{ column, end int32 }

// Rows returns the number of rows collected.
func (b *Batch) Rows() int { return len(b.ends) }

// Clear drops the rows and keeps the columns.
func (b *Batch) Clear() { b.fields, b.text, b.ends = b.fields[:0], b.text[:0], b.ends[:0] }

// Replace is Add to an empty batch. It is quicker where the keys are those of the last time.
func (b *Batch) Replace(text []byte, many bool) error {
	b.Clear()
	if len(b.Header) > 0 && !many && b.Add(text, many) == nil && b.isInOrder() {
		return nil
	}
	b.Clear()
	clear(b.columns)
	b.Header, b.lastUse = nil, b.lastUse[:0]
	return b.Add(text, many)
}

// isInOrder reports whether the fields are one of each column, in the order of Header.
func (b *Batch) isInOrder() bool {
	return len(b.fields) == len(b.Header) && slices.IsSortedFunc(b.fields, func(x, y field) int { return cmp.Compare(x.column, y.column) })
}

// AddColumn adds a column that Header lacks.
func (b *Batch) AddColumn(name string) {
	if b.columns == nil {
		b.columns = map[string]int{}
	}
	b.columns[name], b.Header, b.lastUse = len(b.Header), append(b.Header, name), append(b.lastUse, 0)
}

// AddEmpty adds a row without keys.
func (b *Batch) AddEmpty() { b.ends = append(b.ends, len(b.fields)) }

// Seen reports whether any object has had a column.
func (b *Batch) Seen(column int) bool { return b.lastUse[column] > 0 }

// Lacking returns the first row without a key for one of the columns, and that column, or else -1.
func (b *Batch) Lacking(columns []int) (row, column int) {
	lastRow, start := make([]int, len(b.Header)), 0
	for row, end := range b.ends {
		for _, f := range b.fields[start:end] {
			lastRow[f.column] = row + 1
		}
		if i := slices.IndexFunc(columns, func(column int) bool { return lastRow[column] <= row }); i >= 0 {
			return row, columns[i]
		}
		start = end
	}
	return -1, -1
}

// IsArray reports whether text starts as a JSON array.
func IsArray(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(bytes.TrimPrefix(text, []byte(byteOrderMark))), []byte("["))
}

// pythonWords matches what Python's json module writes beyond JSON, and the strings to be left alone.
var pythonWords = cells.LazyPattern(`"(?:[^"\\]|\\.)*"|NaN|Infinity`)

// Add adds the object that text holds or, with many, the objects of its array. After an error it has added nothing.
func (b *Batch) Add(text []byte, many bool) error {
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	err := b.add(text, many)
	if err == nil || !bytes.Contains(text, []byte("NaN")) && !bytes.Contains(text, []byte("Infinity")) {
		return err
	}
	return b.add(pythonWords().ReplaceAllFunc(text, func(word []byte) []byte {
		switch word[0] {
		case 'N':
			return []byte("null")
		case 'I':
			return []byte("1e999")
		}
		return word
	}), many)
}

func (b *Batch) add(text []byte, many bool) error {
	columns, fields, length, rows := len(b.Header), len(b.fields), len(b.text), len(b.ends)
	b.source = *bytes.NewBuffer(text)
	b.decoder.Reset(&b.source, jsontext.AllowDuplicateNames(true)) // addField finds them at less cost
	err := b.addRows(many)
	if err == nil && len(bytes.TrimSpace(text[b.decoder.InputOffset():])) > 0 {
		err = fmt.Errorf("more text follows the JSON, at byte %d", b.decoder.InputOffset()+1)
	}
	if err == nil {
		return nil
	}
	for _, name := range b.Header[columns:] {
		delete(b.columns, name)
	}
	b.Header, b.lastUse, b.fields, b.text, b.ends = b.Header[:columns], b.lastUse[:columns], b.fields[:fields], b.text[:length], b.ends[:rows]
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON is cut short")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("not JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	return err
}

func (b *Batch) addRows(many bool) error {
	if !many {
		return b.addRow()
	}
	_, err := b.decoder.ReadToken()
	for err == nil && b.decoder.PeekKind() != ']' {
		if err = b.addRow(); err != nil {
			return fmt.Errorf("row %d: %w", b.Rows()+1, err)
		}
	}
	_, closing := b.decoder.ReadToken()
	return cmp.Or(err, closing)
}

func (b *Batch) addRow() error {
	if b.decoder.PeekKind() != '{' {
		return cmp.Or(b.decoder.SkipValue(), errors.New(`want an object keyed by column, such as {"speed": 3.5}`))
	}
	b.objects, b.next = b.objects+1, 0
	err := b.addValue(0)
	if err == nil {
		b.ends = append(b.ends, len(b.fields))
	}
	return err
}

// addValue adds the next value, which the first bytes of b.name name.
func (b *Batch) addValue(nameBytes int) error {
	kind := b.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		value, err := b.decoder.ReadValue()
		if err != nil {
			return err
		}
		return b.addField(b.name[1:nameBytes], value)
	}
	_, err := b.decoder.ReadToken()
	for i := 0; err == nil; i++ {
		if next := b.decoder.PeekKind(); next == '}' || next == ']' {
			_, err = b.decoder.ReadToken()
			break
		}
		if b.name = append(b.name[:nameBytes], '.'); kind == '[' {
			b.name = strconv.AppendInt(b.name, int64(i), 10)
		} else if key, err := b.decoder.ReadValue(); err != nil {
			return err
		} else {
			b.name = append(b.name, unquote(key)...)
		}
		if len(b.name) > maxNameBytes {
			return fmt.Errorf("a key is longer than %d bytes, which is the limit", maxNameBytes)
		}
		err = b.addValue(len(b.name))
	}
	return err
}

func (b *Batch) addField(name, value []byte) error {
	column, known := b.next, true
	if column >= len(b.Header) || b.Header[column] != string(name) {
		column, known = b.columns[string(name)]
	}
	switch {
	case known && b.lastUse[column] == b.objects:
		return fmt.Errorf("the key %s is there twice", cells.Quote(string(name)))
	case known:
	case b.Frozen:
		if b.Late == "" && value[0] != 'n' {
			b.Late = string(name)
		}
		return nil
	case len(b.Header) == cells.MaxColumns:
		return fmt.Errorf("there are more than %d keys, which is the limit", cells.MaxColumns)
	default:
		column = len(b.Header)
		b.AddColumn(string(name))
	}
	b.next, b.lastUse[column], b.text = column+1, b.objects, append(b.text, value...)
	b.fields = append(b.fields, field{int32(column), int32(len(b.text))})
	return nil
}

// unquote views a valid JSON string's text, until the bytes change.
func unquote(quoted []byte) string {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') >= 0 {
		text, _ = jsontext.AppendUnquote(nil, quoted)
	}
	return view(text)
}

func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// Block returns the rows, with a gap for a null or an absent key. In the columns
// that are spelt, numbers and strings keep their spelling.
func (b *Batch) Block(spelt func(column int) bool) *cells.Block {
	width := len(b.Header)
	block := &cells.Block{Rows: b.Rows(), Doubles: slices.Repeat([]float64{cells.Empty()}, b.Rows()*width)}
	first, start := 0, int32(0)
	for row, end := range b.ends {
		for _, f := range b.fields[first:end] {
			block.Doubles[row*width+int(f.column)], start = cellOf(block, b.text[start:f.end], spelt(int(f.column))), f.end
		}
		first = end
	}
	return block
}

func cellOf(block *cells.Block, value []byte, spelt bool) float64 {
	text := view(value)
	switch {
	case text == "null":
		return cells.Empty()
	case text[0] == '"' && spelt:
		return block.AddWord(strings.TrimSpace(unquote(value)))
	case text[0] == '"':
		return block.AddText(unquote(value))
	case text[0] == 't' || text[0] == 'f':
		return block.AddWord(text)
	}
	// A JSON number can only be out of range, and then it is infinite.
	if v, _ := strconv.ParseFloat(text, 64); !spelt && !cells.SpellingMatters(text) || cells.Spells(text, v) {
		return v
	}
	return block.AddWord(text)
}

// Types declares as text each column whose values are all strings, so that it is written so again.
func (b *Batch) Types() []cells.Type {
	if bytes.IndexByte(b.text, '"') < 0 {
		return nil
	}
	types, other, start := make([]cells.Type, len(b.Header)), make([]bool, len(b.Header)), int32(0)
	for _, f := range b.fields {
		switch value := b.text[start:f.end]; {
		case value[0] != '"' && value[0] != 'n':
			types[f.column].Kind, other[f.column] = cells.Undeclared, true
		case value[0] == '"' && !other[f.column] && !cells.IsMissingWord(unquote(value)):
			types[f.column].Kind = cells.String
		}
		start = f.end
	}
	return types
}
