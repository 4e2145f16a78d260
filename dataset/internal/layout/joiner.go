package layout

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// A Joiner takes a table's blocks in order, and settles what depends on the rows of other blocks.
type Joiner struct {
	sums  []float64 // of each column so far
	empty []int     // the lines of empty rows that no row of data has followed yet
	noted bool
}

// Join returns the block of a finished Builder, as the next of the table g.
func (j *Joiner) Join(g *cells.Grid, b *Builder) (*cells.Block, error) {
	block := new(b.Block)
	block.File, block.Unit = g.Name, b.unit
	if j.endsWithTotals(block, b.sums) && !b.request.Transposed {
		g.Note("passed over the totals on %s %d", b.unit, block.Line(block.Rows-1))
		block = block.Slice(0, block.Rows-1, b.Width)
	}
	for _, line := range b.empty {
		j.empty = append(j.empty, block.FirstLine+line)
	}
	if block.Rows == 0 {
		return block, nil
	}
	gaps, _ := slices.BinarySearch(j.empty, block.Line(block.Rows-1))
	if gaps == 0 {
		return block, nil
	}
	if gaps*b.Width > maxPadding {
		return nil, fmt.Errorf("%s, %s %d: more empty rows follow than the limit allows; pass `empty-rows=skip`", g.Name, b.unit, j.empty[0])
	}
	if !j.noted {
		j.noted = true
		g.Note("%s %d is empty, and counts as a row of gaps so that the results line up; `empty-rows=skip` passes over such rows", b.unit, j.empty[0])
	}
	block, j.empty = withGaps(block, j.empty[:gaps], b.Width), j.empty[gaps:]
	return block, nil
}

// withGaps returns a block that also has an empty row for each of the lines.
func withGaps(b *cells.Block, lines []int, width int) *cells.Block {
	all := &cells.Block{Rows: b.Rows + len(lines), Words: b.Words, File: b.File, Unit: b.Unit, FirstLine: b.FirstLine}
	gaps, buffer := slices.Repeat([]float64{cells.Empty()}, width), make([]float64, width)
	add := func(row []float64, line int) {
		all.Doubles, all.Lines = append(all.Doubles, row...), append(all.Lines, int32(line-b.FirstLine))
	}
	for r := range b.Rows {
		for ; len(lines) > 0 && lines[0] < b.Line(r); lines = lines[1:] {
			add(gaps, lines[0])
		}
		add(b.Row(r, buffer), b.Line(r))
	}
	return all
}

var totalWords = []string{"total", "totals", "grand total", "sum", "all", "summe", "gesamt", "totale", "totaal", "итого", "合計", "合计", "总计"}

// columnSums adds up each column's numbers, four rows at a time where none has a word or a gap.
func columnSums(values []float64, width int) []float64 {
	sums := make([]float64, width)
	addFrom := func(rows []float64, first int) (sum float64) {
		for i := first; i < len(rows); i += width {
			if !math.IsNaN(rows[i]) {
				sum += rows[i]
			}
		}
		return sum
	}
	for ; len(values) >= 4*width; values = values[4*width:] {
		a, b, c, d := values[:width], values[width:][:width], values[2*width:][:width], values[3*width:][:width]
		for i := range sums {
			sum := (a[i] + b[i]) + (c[i] + d[i])
			if math.IsNaN(sum) {
				sum = addFrom(values[:4*width], i)
			}
			sums[i] += sum
		}
	}
	for i := range sums {
		sums[i] += addFrom(values, i)
	}
	return sums
}

// endsWithTotals adds a block's column sums to those so far, and reports whether
// its last row says Total and holds the sums of all the rows above.
func (j *Joiner) endsWithTotals(b *cells.Block, sums []float64) bool {
	if j.sums == nil {
		j.sums = make([]float64, len(sums))
	}
	for i, sum := range sums {
		j.sums[i] += sum
	}
	if len(b.Doubles) == 0 {
		return false
	}
	var named bool
	var numbers, matches int
	for i, cell := range b.Doubles[(b.Rows-1)*len(sums):] {
		if math.IsNaN(cell) {
			named = named || slices.Contains(totalWords, strings.TrimSuffix(strings.ToLower(b.Word(cell)), ":"))
		} else if cell != 0 {
			numbers++
			if above := j.sums[i] - cell; math.Abs(above-cell) <= 1e-3*math.Abs(cell) {
				matches++
			}
		}
	}
	return named && matches*2 > numbers
}
