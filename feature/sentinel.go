package feature

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/cells"
)

// findSentinel doubts a value, such as -200 or 9999, that recurs far outside
// the other values of several columns. Read as a number it would ruin their
// scaling; read as a gap it might hide real extremes.
func (f *fitter) findSentinel() {
	extremeIn, farIn := map[float64]int{}, map[float64][]string{}
	for i, c := range f.schema.Columns {
		if notNumberInput(c) {
			continue
		}
		s := &f.surveys[i]
		extremeIn[s.min()]++
		extremeIn[s.max()]++
		if s.low.farFrom(s.high) || s.low.loneNegative(s.high) {
			farIn[s.min()] = append(farIn[s.min()], c.Name)
		}
		if s.high.farFrom(s.low) {
			farIn[s.max()] = append(farIn[s.max()], c.Name)
		}
	}
	for _, v := range slices.Sorted(maps.Keys(farIn)) {
		// A bound that many columns share, like 255, is far out in a few by chance.
		names := farIn[v]
		if len(names) < 2 || len(names)*3 < extremeIn[v] || math.Abs(v) <= 1 || slices.Contains(f.missing.keptNumbers, v) {
			continue
		}
		text := cells.FormatNumber(v)
		f.doubts = append(f.doubts, fmt.Errorf(
			"%s: %s recurs far outside the other values of the columns %s; pass `missing=%s` if it marks a gap, or `not-missing=%s` if it is a real value",
			f.table.grid().Source(), text, cells.QuoteList(names), text, text))
	}
}

// recursBesideSpread reports whether e is repeated, and the other values are at
// least three. The opposite extreme has the opposite sign.
func (e extreme) recursBesideSpread(opposite extreme) bool {
	return e.count >= 2 && e.next < -opposite.next
}

// farFrom reports whether e lies further from the other values than they span.
func (e extreme) farFrom(opposite extreme) bool {
	return e.recursBesideSpread(opposite) && e.next-e.value > 2*(-opposite.value-e.next)
}

// loneNegative reports whether e is a large whole negative among values that
// are never negative.
func (e extreme) loneNegative(opposite extreme) bool {
	return e.recursBesideSpread(opposite) && e.value <= -9 && e.value == math.Trunc(e.value) && e.next >= 0
}
