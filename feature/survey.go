package feature

import (
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
)

// A survey is what one pass over a column finds.
type survey struct {
	numbers, words, gaps int
	firstWord, firstHuge int // rows; set when words > 0 and huge
	huge, fractional     bool

	// Sums are taken about the first value, so late digits of large values survive.
	origin, sum, squares float64
	low, high            extreme // high is kept negated

	previous, previousRow float64
	steps                 int // times the value rose with the row number
}

// An extreme is the least value seen, how often it was, and the next distinct one.
type extreme struct {
	value, next float64
	count       int
}

func (e *extreme) add(v float64) {
	switch {
	case v >= e.next:
	case v == e.value:
		e.count++
	case v > e.value:
		e.next = v
	default:
		e.value, e.next, e.count = v, e.value, 1
	}
}

// largest is the size past which a number cannot be scaled.
const largest = 1e150

func (s *survey) addNumber(v float64, row int, storedRow float64) {
	if math.Abs(v) > largest && !s.huge {
		s.huge, s.firstHuge = true, row
	}
	if s.numbers == 0 {
		s.origin, s.previous = v, v
		s.low = extreme{value: math.Inf(1), next: math.Inf(1)}
		s.high = s.low
	} else if v != s.previous && v-s.previous == storedRow-s.previousRow {
		s.steps++
	}
	s.numbers++
	s.previous, s.previousRow = v, storedRow
	s.fractional = s.fractional || isFractional(v)
	d := v - s.origin
	s.sum += d
	s.squares += float64(d * d) // the conversion keeps arm64 from fusing
	s.low.add(v)
	s.high.add(-v)
}

// isFractional avoids math.Trunc, whose fallback for old processors costs a loop its registers.
func isFractional(v float64) bool { return v != float64(int64(v)) && math.Abs(v) < 1<<53 }

func (s *survey) addOther(v value, missing *markers, row int, storedRow float64) {
	if missing.gap(v) {
		s.gaps++
	} else if number, ok := v.asNumber(); ok {
		s.addNumber(number, row, storedRow)
	} else if s.words++; s.words == 1 {
		s.firstWord = row
	}
}

func (s *survey) min() float64  { return s.low.value }
func (s *survey) max() float64  { return -s.high.value }
func (s *survey) mean() float64 { return s.origin + s.sum/float64(s.numbers) }

func (s *survey) deviation() float64 {
	n := float64(s.numbers)
	return math.Sqrt(max(s.squares-s.sum*s.sum/n, 0) / n)
}

// constant reports whether the values differ by no more than rounding does.
func (s *survey) constant() bool {
	spread, size := s.max()-s.min(), math.Abs(s.mean())
	return s.deviation() == 0 || s.fractional && (spread <= 2e-15*size || spread <= 1e-9*min(size, 1))
}

// surveyColumns passes once over the table. Cores share out the columns, never
// the rows, so the sums do not depend on how many there are.
func surveyColumns(g *cells.Grid, missing *markers) []survey {
	const cellsPerCore = 1 << 18
	width := len(g.Header)
	shares := make([][]survey, min(runtime.GOMAXPROCS(0), width, 1+g.Len()*width/cellsPerCore))
	var group sync.WaitGroup
	for i := range shares {
		group.Go(func() { shares[i] = surveyRange(g, i*width/len(shares), (i+1)*width/len(shares), missing) })
	}
	group.Wait()
	return slices.Concat(shares...)
}

// surveyRange takes a few rows at a time, which stay in the cache while it goes down each column.
func surveyRange(g *cells.Grid, from, to int, missing *markers) []survey {
	const tileRows = 128
	surveys, width := make([]survey, to-from), len(g.Header)
	var group *kernel.Survey
	if kernel.CanSurvey() && width >= kernel.SurveyColumns && len(missing.numbers) == 0 {
		group = new(kernel.Survey)
	}
	for row := 0; row < g.Len(); {
		b, first, count := g.Run(row, min(row+tileRows, g.Len()))
		for column := from; column < to; column += kernel.SurveyColumns {
			some, at := surveys[column-from:min(column+kernel.SurveyColumns, to)-from], first*width+column
			// The last columns of a table share the kernel's lanes with those before them.
			lane := max(0, column+kernel.SurveyColumns-width)
			tried := group != nil && surveyGroup(group, lane, some, b, at-lane, count, width)
			for i := range some {
				if s := &some[i]; tried && group.News[lane+i] == 0 && s.numbers > 0 && s.previousRow+1 == float64(g.Place(row)) {
					s.take(group, lane+i, count)
				} else {
					s.addCells(g, b, at+i, row, count, missing)
				}
			}
		}
		row += count
	}
	return surveys
}

// surveyGroup runs the kernel on some rows of a block, with surveys from a lane on, if they are enough to repay it.
func surveyGroup(k *kernel.Survey, lane int, surveys []survey, b *cells.Block, at, rows, width int) bool {
	const fewestRows = 4
	if rows < fewestRows {
		return false
	}
	for i := range surveys {
		s, i := &surveys[i], lane+i
		k.Origin[i], k.Sum[i], k.Squares[i], k.Previous[i] = s.origin, s.sum, s.squares, s.previous
		k.Low[i], k.AboveLow[i], k.High[i], k.BelowHigh[i] = s.low.value, s.low.next, -s.high.value, -s.high.next
	}
	switch {
	case b.Bytes != nil:
		kernel.AddRows(k, b.Bytes[at:], rows, width)
	case b.Singles != nil:
		kernel.AddRows(k, b.Singles[at:], rows, width)
	default:
		kernel.AddRows(k, b.Doubles[at:], rows, width)
	}
	return true
}

// take adds the rows that a lane of the kernel has seen, which were all usual numbers.
func (s *survey) take(k *kernel.Survey, lane, rows int) {
	s.sum, s.squares, s.previous = k.Sum[lane], k.Squares[lane], k.Previous[lane]
	s.numbers, s.previousRow, s.steps = s.numbers+rows, s.previousRow+float64(rows), s.steps+int(k.Steps[lane])
	s.low.count, s.high.count = s.low.count+int(k.Lows[lane]), s.high.count+int(k.Highs[lane])
	s.fractional = s.fractional || k.Fractions[lane] != 0
}

// addCells adds the cell at an index of a block, which is in the given row of g, and those below it.
func (s *survey) addCells(g *cells.Grid, b *cells.Block, at, row, count int, missing *markers) {
	width := len(g.Header)
	for count > 0 {
		taken, stored := 1, float64(g.Place(row))
		if cell := b.Cell(at); math.IsNaN(cell) || missing.number(cell) {
			s.addOther(valueOf(b, cell), missing, row, stored)
		} else if s.addNumber(cell, row, stored); len(missing.numbers) == 0 {
			taken += s.addFollowing(b, at, width, count-1)
		}
		at, row, count = at+taken*width, row+taken, count-taken
	}
}

// addFollowing is addNumber for up to limit cells below the one just added. It
// stops before any that is not an ordinary number, and returns how many it took.
func (s *survey) addFollowing(b *cells.Block, at, width, limit int) int {
	switch from, to := at+width, at+limit*width+1; {
	case limit == 0:
		return 0
	case b.Bytes != nil:
		return addRun(s, b.Bytes[from:to], width)
	case b.Singles != nil:
		return addRun(s, b.Singles[from:to], width)
	default:
		return addRun(s, b.Doubles[from:to], width)
	}
}

// addRun keeps the sums in registers.
func addRun[T uint8 | float32 | float64](s *survey, values []T, stride int) (count int) {
	origin, sum, squares, previous, steps := s.origin, s.sum, s.squares, s.previous, 0
	for i := 0; i < len(values); i += stride {
		v := float64(values[i])
		if !(v >= s.low.next && -v >= s.high.next) {
			if !(math.Abs(v) <= largest) {
				break
			}
			s.low.add(v)
			s.high.add(-v)
		}
		if v-previous == 1 {
			steps++
		}
		if !s.fractional && isFractional(v) {
			s.fractional = true
		}
		d := v - origin
		sum, squares, previous = sum+d, squares+float64(d*d), v
		count++
	}
	s.sum, s.squares, s.previous = sum, squares, previous
	s.steps, s.numbers, s.previousRow = s.steps+steps, s.numbers+count, s.previousRow+float64(count)
	return count
}

// A tally counts the distinct values of a column, up to one more than maxCategories.
type tally map[string]int

func (counts tally) add(text string) {
	if _, seen := counts[text]; seen || len(counts) <= maxCategories {
		counts[text]++
	}
}

func tallyColumn(g *cells.Grid, column int, missing *markers) tally {
	counts := tally{}
	for row := 0; row < g.Len() && len(counts) <= maxCategories; row++ {
		if b, cell := g.Cell(row, column); !missing.gap(valueOf(b, cell)) {
			counts.add(b.Text(cell))
		}
	}
	return counts
}
