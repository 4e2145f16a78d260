package feature

import (
	"math"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// markers knows which cells are gaps.
type markers struct {
	words, keptWords     []string
	numbers, keptNumbers []float64
}

func newMarkers(missing, notMissing []string) *markers {
	m := &markers{}
	m.words, m.numbers = splitMarkers(missing)
	m.keptWords, m.keptNumbers = splitMarkers(notMissing)
	return m
}

func splitMarkers(list []string) (words []string, numbers []float64) {
	for _, marker := range list {
		marker = strings.TrimSpace(marker)
		if v, ok := cells.ParseNumber(strings.Replace(marker, ",", ".", 1)); ok {
			numbers = append(numbers, v)
		} else if marker != "" {
			words = append(words, marker)
		}
	}
	return words, numbers
}

// number reports whether v marks a gap. A marker also matches its float32
// rounding, which is how a file of float32 values holds it.
func (m *markers) number(v float64) bool {
	for _, marker := range m.numbers {
		if v == marker || v == float64(float32(marker)) {
			return true
		}
	}
	return false
}

// word reports whether text marks a gap.
func (m *markers) word(text string) bool {
	if cells.IsMissingWord(text) {
		return !slices.Contains(m.keptWords, text)
	}
	for _, marker := range m.words {
		if strings.EqualFold(text, marker) {
			return true
		}
	}
	if len(m.numbers) == 0 {
		return false
	}
	v, ok := cells.ParseNumber(text)
	return ok && m.number(v)
}

// value is a cell as a number, or as a word when number is NaN. It is empty
// when it is neither.
type value struct {
	number float64
	word   string
}

// valueOf trims a word, since a table that will be written out again keeps its spaces.
func valueOf(b *cells.Block, cell float64) value { return value{cell, strings.TrimSpace(b.Word(cell))} }

func (v value) text() string {
	if math.IsNaN(v.number) {
		return v.word
	}
	return cells.FormatNumber(v.number)
}

func (m *markers) gap(v value) bool {
	if math.IsNaN(v.number) {
		return m.word(v.word)
	}
	return m.number(v.number)
}

// asNumber also reads the numbers that are stored with their spelling.
func (v value) asNumber() (float64, bool) {
	if math.IsNaN(v.number) {
		return cells.ParseNumber(v.word)
	}
	return v.number, true
}
