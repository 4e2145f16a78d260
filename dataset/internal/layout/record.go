package layout

import (
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// A Record is one line of a text file or one row of a sheet, with something in it.
type Record struct {
	Fields []string
	Quoted []bool // in a sheet: stored as text
	Line   int    // from 1
}

// Enough of a table to see its layout.
const (
	sampleRecords = 300
	sampleFields  = 30_000
)

// SampleFull reports whether a sample needs no more records.
func SampleFull(sample []Record) bool {
	n := len(sample)
	return n >= sampleRecords || n >= 8 && n*len(sample[n-1].Fields) >= sampleFields
}

// UsualWidth returns the commonest number of fields; of two, the larger.
func UsualWidth(sample []Record) int {
	counts, usual := map[int]int{}, 0
	for _, r := range sample {
		width := len(r.Fields)
		if counts[width]++; counts[width] > counts[usual] || counts[width] == counts[usual] && width > usual {
			usual = width
		}
	}
	return usual
}

// Filled counts the fields that are not empty.
func (r Record) Filled() int {
	n := 0
	for _, field := range r.Fields {
		if field != "" {
			n++
		}
	}
	return n
}

// span counts the fields up to the last that is not empty.
func (r Record) span() int {
	n := len(r.Fields)
	for n > 0 && r.Fields[n-1] == "" {
		n--
	}
	return n
}

// first returns the index of the first field that is not empty.
func (r Record) first() int {
	return slices.IndexFunc(r.Fields, func(field string) bool { return field != "" })
}

func (r Record) quote() string { return cells.Quote(strings.TrimSpace(strings.Join(r.Fields, " "))) }

func (r Record) isComment() bool { return strings.HasPrefix(r.Fields[0], "# ") }

func (r Record) hasNumber() bool { return slices.ContainsFunc(r.Fields, IsNumber) }

// AllNumbers reports whether every field is a number or a gap.
func (r Record) AllNumbers() bool {
	return !slices.ContainsFunc(r.Fields, func(field string) bool { return !IsNumber(field) && !cells.IsMissingWord(field) })
}
