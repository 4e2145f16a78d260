// Package cells is the storage behind feature.Table. Package dataset fills it
// and package feature interprets it.
//
// Every cell is a float64: a number, a plain NaN for an empty cell, or a NaN
// whose payload is the index of a word. So a table of any mix of types is a few
// flat slices, and the loop over a row of numbers has one branch.
package cells

import (
	"math"
	"strconv"
	"strings"
)

// wordTag is the upper half of a NaN that stands for a word.
const wordTag = 0x7FFA5EED

// Empty is the cell that holds nothing.
func Empty() float64 { return math.NaN() }

// WordCell is the cell that stands for a block's word number index.
func WordCell(index int) float64 {
	return math.Float64frombits(wordTag<<32 | uint64(uint32(index)))
}

// A Block is a run of rows from one source, row-major in exactly one of Bytes,
// Singles and Doubles.
type Block struct {
	Rows    int
	Bytes   []uint8
	Singles []float32
	Doubles []float64
	Words   []string

	File      string
	Unit      string  // what FirstLine counts: "line", "row" or "image"
	FirstLine int     // of row 0, from 1
	Lines     []int32 // each row's distance from FirstLine; nil when they are consecutive
	// Faults says, by line, why rows could not be read.
	Faults map[int]string

	known map[string]float64
}

// Row returns row r of the block, which is len(buffer) cells wide, converting
// it into buffer only where it must. The caller must not change it.
func (b *Block) Row(r int, buffer []float64) []float64 {
	from, to := r*len(buffer), (r+1)*len(buffer)
	switch {
	case b.Bytes != nil:
		for i, v := range b.Bytes[from:to] {
			buffer[i] = float64(v)
		}
	case b.Singles != nil:
		for i, v := range b.Singles[from:to] {
			buffer[i] = float64(v)
		}
	default:
		return b.Doubles[from:to]
	}
	return buffer
}

// Cell returns the cell at a row-major index.
func (b *Block) Cell(index int) float64 {
	switch {
	case b.Bytes != nil:
		return float64(b.Bytes[index])
	case b.Singles != nil:
		return float64(b.Singles[index])
	}
	return b.Doubles[index]
}

// Word returns the word that a cell stands for, or "" if it stands for none.
func (b *Block) Word(cell float64) string {
	bits := math.Float64bits(cell)
	if index := uint64(uint32(bits)); bits>>32 == wordTag && index < uint64(len(b.Words)) {
		return b.Words[index]
	}
	return ""
}

// Text spells a cell: its word, its number, or "" if it is empty.
func (b *Block) Text(cell float64) string {
	switch {
	case math.IsNaN(cell):
		return b.Word(cell)
	case b.Singles != nil:
		return string(AppendFloat32(nil, float32(cell)))
	}
	return FormatNumber(cell)
}

// maxKnownWords bounds the index that lets repeated words share storage.
// Categories repeat early; what is still new after this many words is an id.
const maxKnownWords = 4096

// AddWord stores a copy of word in the block and returns its cell.
func (b *Block) AddWord(word string) float64 {
	if word == "" {
		return Empty()
	}
	if cell, ok := b.known[word]; ok {
		return cell
	}
	word = strings.Clone(word)
	cell := WordCell(len(b.Words))
	b.Words = append(b.Words, word)
	if b.known == nil {
		b.known = map[string]float64{}
	}
	if len(b.known) < maxKnownWords {
		b.known[word] = cell
	}
	return cell
}

// AddText returns the cell for text: a number where nothing is lost by that,
// and otherwise a word.
func (b *Block) AddText(text string) float64 {
	text = strings.TrimSpace(text)
	if v, ok := ParseNumber(text); ok && !SpellingMatters(text) {
		return v
	}
	return b.AddWord(text)
}

// AddInt returns the cell for an integer: a word, if a float64 may round it.
func (b *Block) AddInt(v int64) float64 {
	if OutgrowsFloat(v) {
		return b.AddWord(strconv.FormatInt(v, 10))
	}
	return float64(v)
}

// AddUint is AddInt for an unsigned integer.
func (b *Block) AddUint(v uint64) float64 {
	if v > 1<<53 {
		return b.AddWord(strconv.FormatUint(v, 10))
	}
	return float64(v)
}

// Compact ends the filling of a block, and moves it to Bytes if every cell fits.
func (b *Block) Compact() {
	b.known = nil
	if bytes := asBytes(b.Doubles); bytes != nil {
		b.Bytes, b.Doubles = bytes, nil
	} else if bytes := asBytes(b.Singles); bytes != nil {
		b.Bytes, b.Singles = bytes, nil
	}
}

// asBytes returns nil unless there are values, and all are bytes.
func asBytes[T float32 | float64](values []T) []uint8 {
	for _, v := range values {
		if T(uint8(v)) != v {
			return nil
		}
	}
	if len(values) == 0 {
		return nil
	}
	bytes := make([]uint8, len(values))
	for i, v := range values {
		bytes[i] = uint8(v)
	}
	return bytes
}

// Size returns about how many bytes of memory the block takes.
func (b *Block) Size() int64 {
	const perWord = 32
	size := len(b.Bytes) + 4*len(b.Singles) + 8*len(b.Doubles) + 4*len(b.Lines)
	for _, word := range b.Words {
		size += perWord + len(word)
	}
	return int64(size)
}

// Line returns the number of row r in its file.
func (b *Block) Line(r int) int {
	if b.Lines != nil {
		r = int(b.Lines[r])
	}
	return max(b.FirstLine, 1) + r
}

// IsEmpty reports whether a cell holds neither a number nor a word.
func (b *Block) IsEmpty(cell float64) bool { return math.IsNaN(cell) && b.Word(cell) == "" }

// Slice returns some rows of a block that is width cells wide, sharing their storage.
func (b *Block) Slice(from, to, width int) *Block {
	part := *b
	part.Rows = to - from
	switch {
	case b.Bytes != nil:
		part.Bytes = b.Bytes[from*width : to*width]
	case b.Singles != nil:
		part.Singles = b.Singles[from*width : to*width]
	default:
		part.Doubles = b.Doubles[from*width : to*width]
	}
	if b.Lines != nil {
		part.Lines = b.Lines[from:to]
	} else {
		part.FirstLine = b.Line(from)
	}
	return &part
}
