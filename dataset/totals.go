package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

var totalWords = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "итого", "合計", "合计", "总计"}

// columnSums adds up each column's numbers.
func columnSums(b *cells.Block, width int) []float64 {
	sums := make([]float64, width)
	for values := b.Doubles; len(values) >= width; values = values[width:] {
		for i, v := range values[:width] {
			if !math.IsNaN(v) {
				sums[i] += v
			}
		}
	}
	return sums
}

// dropTotals takes a source's next block and its column sums. It removes the
// block's last row if that says Total and holds the sums of all the rows above.
func (s *source) dropTotals(b *cells.Block, sums []float64) {
	width := len(sums)
	if s.sums == nil {
		s.sums = make([]float64, width)
	}
	for i, sum := range sums {
		s.sums[i] += sum
	}
	if len(b.Doubles) == 0 {
		return
	}
	var named bool
	var numbers, matches int
	for i, cell := range b.Doubles[(b.Rows-1)*width:] {
		if math.IsNaN(cell) {
			named = named || slices.Contains(totalWords, strings.TrimSuffix(strings.ToLower(b.Word(cell)), ":"))
		} else if cell != 0 {
			numbers++
			if above := s.sums[i] - cell; math.Abs(above-cell) <= 1e-3*math.Abs(cell) {
				matches++
			}
		}
	}
	if named && matches*2 > numbers {
		s.layout.Remarks = append(s.layout.Remarks, fmt.Sprintf("%s: passed over the totals on line %d", s.layout.Name, b.Line(b.Rows-1)))
		*b = *b.Slice(0, b.Rows-1, width)
	}
}
