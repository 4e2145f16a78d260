package model

import (
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
)

// A Sample is some rows of a matrix.
type Sample struct {
	Matrix *feature.Matrix
	// Rows lists them; nil stands for all.
	Rows []int
}

// Len returns the number of rows.
func (s Sample) Len() int {
	switch {
	case s.Matrix == nil:
		return 0
	case s.Rows == nil:
		return s.Matrix.Rows
	}
	return len(s.Rows)
}

// Index returns the place in the matrix of the sample's row i.
func (s Sample) Index(i int) int {
	if s.Rows == nil {
		return i
	}
	return s.Rows[i]
}

// Thinned returns at most limit rows, from all over the sample.
func (s Sample) Thinned(limit int) Sample {
	if s.Len() <= limit {
		return s
	}
	rows := make([]int, limit)
	for i := range rows {
		rows[i] = s.Index(cells.Spread(i, limit, s.Len()))
	}
	return Sample{s.Matrix, rows}
}

// Row returns the sample's row i.
func (s Sample) Row(i int) []float32 { return s.Matrix.Row(s.Index(i)) }

// GapsOf returns one row's part of a matrix's gaps.
func GapsOf(gaps []feature.Gap, row int) []feature.Gap {
	from := firstGap(gaps, row)
	to := from
	for to < len(gaps) && int(gaps[to].Row) == row {
		to++
	}
	return gaps[from:to]
}

// firstGap returns the place of the first gap in a row or after it.
func firstGap(gaps []feature.Gap, row int) int {
	first := 0
	for size := len(gaps); size > 0; size /= 2 { // sort.Search would guess wrong at half of its steps.
		first += (size - size/2) * kernel.OneIf(int(gaps[first+size/2].Row) < row)
	}
	return first
}

// Gather fills dst, whose memory it reuses, with the sample's rows from first up to end.
func (s Sample) Gather(dst *feature.Matrix, first, end int) {
	dst.Rows, dst.Width, dst.Gaps = end-first, s.Matrix.Width, dst.Gaps[:0]
	kernel.Resize(&dst.Values, dst.Rows*dst.Width)
	dst.Gaps = slices.Grow(dst.Gaps, len(s.Matrix.Gaps)*dst.Rows/max(s.Matrix.Rows, 1)*9/8)
	for i := range dst.Rows {
		copy(dst.Row(i), s.Row(first+i))
		for _, gap := range GapsOf(s.Matrix.Gaps, s.Index(first+i)) {
			gap.Row = int32(i)
			dst.Gaps = append(dst.Gaps, gap)
		}
	}
}

// GapCounts returns the number of gaps in each input column.
func (s Sample) GapCounts(inputs int) []int {
	counts := make([]int, inputs)
	for i := range s.Len() {
		for _, gap := range GapsOf(s.Matrix.Gaps, s.Index(i)) {
			counts[gap.Input]++
		}
	}
	return counts
}
