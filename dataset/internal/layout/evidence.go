package layout

import (
	"math"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// A kind is the coarse type of a cell.
type kind int

const (
	gap kind = iota
	number
	date
	code // text with a digit in it
	word
)

func kindOf(field string) kind {
	switch {
	case cells.IsMissingWord(field):
		return gap
	case IsNumber(field):
		return number
	case !strings.ContainsAny(field, "0123456789"):
		return word
	}
	if _, clock := cells.ParseClock(field); clock || cells.IsDate(field) {
		return date
	}
	return code
}

// A profile describes the first cells of a column that are not gaps.
type profile struct {
	cells     int
	kinds     [word + 1]int
	low, high float64
}

func profileOf(body []Record, column int) profile {
	const enough = 24
	p := profile{low: math.Inf(1), high: math.Inf(-1)}
	for i := 0; i < len(body) && p.cells < enough; i++ {
		if column >= len(body[i].Fields) || cells.IsMissingWord(body[i].Fields[column]) {
			continue
		}
		field := body[i].Fields[column]
		p.cells++
		if v, ok := anyNumber(field); ok {
			p.low, p.high = min(p.low, v), max(p.high, v)
			p.kinds[number]++
		} else {
			p.kinds[kindOf(field)]++
		}
	}
	return p
}

// typed reports whether the column is one of numbers or dates.
func (p profile) typed() bool { return p.cells > 0 && 2*(p.kinds[number]+p.kinds[date]) >= p.cells }

// excludes reports whether v lies far outside a column's numbers.
func (p profile) excludes(v float64) bool {
	const fewest, margin = 5, 3
	reach := margin * (p.high - p.low)
	return p.kinds[number] >= fewest && reach > 0 && (v < p.low-reach || v > p.high+reach)
}

// evidence is what the cells of a record say on whether it names the columns of the
// rows below it. Each cell counts by how surprising it would be under the other
// reading, up to a cap, so no single cell decides against several.
type evidence struct {
	names, row float64
	gaps       float64 // the part of row that gaps give
	mistyped   int     // words above numbers or dates
	outlying   int     // numbers far outside their columns, which fit either reading
}

// The most that a cell counts: by its kind, and as a word among words.
const (
	kindWeight = 2
	wordWeight = 1
)

// surprise is 1 for a chance of 1 in 30, and 2 for 1 in 900.
func surprise(chance float64) float64 { return -math.Log(chance) / math.Log(30) }

func weigh(r Record, body []Record) (e evidence) {
	for column, field := range r.Fields {
		p := profileOf(body, column)
		switch k := kindOf(field); {
		case field == "": // Headers have blanks too, so all of them together count as one word.
			if column > 0 && p.cells > 0 {
				e.gaps += wordWeight / float64(len(r.Fields))
			}
		case k == gap:
			e.gaps += wordWeight
		case k == number && p.kinds[number] > 0:
			if v, _ := anyNumber(field); p.excludes(v) {
				e.outlying++
			} else {
				e.row += kindWeight
			}
		case k <= date && len(body) == 0, k == date && p.kinds[date] > 0:
			e.row += kindWeight
		case k == number:
			e.names += min(wordWeight, surprise(1/float64(p.cells+1)))
		default:
			e.addText(r, column, body, p)
		}
	}
	e.row += e.gaps
	return e
}

func (e *evidence) addText(r Record, column int, body []Record, p profile) {
	if recurs(r, column, body) {
		e.row += wordWeight
		return
	}
	if p.typed() {
		e.mistyped++
	}
	// A name may have a digit, but a column of codes seldom has a value without one.
	alike := p.kinds[word]
	if kindOf(r.Fields[column]) != word {
		alike += p.kinds[code]
	}
	const unseen = 0.01
	weight := surprise((float64(alike) + unseen) / (float64(p.cells) + unseen))
	if weight < kindWeight {
		weight += min(wordWeight, surprise(novelty(body, column)))
	}
	e.names += min(kindWeight, weight)
}

// recurs reports whether a cell of r comes again in its column, other than in
// the header of a file that was joined on.
func recurs(r Record, column int, body []Record) bool {
	return slices.ContainsFunc(body, func(b Record) bool {
		return column < len(b.Fields) && b.Fields[column] == r.Fields[column] && (len(r.Fields) == 1 || !slices.Equal(b.Fields, r.Fields))
	})
}

// novelty returns the chance that a column's next value is new: the Good–Turing
// estimate, from the values that occur once.
func novelty(body []Record, column int) float64 {
	const enough = 120
	counts, filled, once := map[string]int{}, 0, 0
	for _, r := range body {
		if column >= len(r.Fields) || cells.IsMissingWord(r.Fields[column]) {
			continue
		}
		counts[r.Fields[column]]++
		if filled++; filled == enough {
			break
		}
	}
	for _, count := range counts {
		if count == 1 {
			once++
		}
	}
	return float64(once+1) / float64(filled+1)
}
