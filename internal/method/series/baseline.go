package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// fitBaselines returns the series of all rows and that of the earlier ones, as yet without windows.
// They differ in their offsets and rhythms alone.
func (t *trainer) fitBaselines(frame model.Series) (final, standIn *model.Series) {
	final, standIn = new(frame), new(frame)
	final.Offsets = t.means(t.order.rows, max(1, len(frame.Groups)), t.groupOf(final), nil)
	standIn.Offsets = t.means(slices.Concat(t.order.earlier...), max(1, len(frame.Groups)), t.groupOf(final), nil)
	fillEmpty(standIn.Offsets, final.Offsets)
	fillEmpty(final.Offsets, nil)
	fillEmpty(standIn.Offsets, nil)
	if frame.Clock != nil {
		t.fitRhythms(final, standIn)
	}
	t.fitUnits(final)
	standIn.Gain, standIn.Persistence, standIn.Drifting, standIn.DriftRows = final.Gain, final.Persistence, final.Drifting, final.DriftRows
	return final, standIn
}

func (t *trainer) groupOf(s *model.Series) func(row int) int {
	return func(row int) int {
		group, _ := slices.BinarySearch(s.Groups, t.order.keys[row].Group)
		return group
	}
}

// residual sets dst to a row less its baseline, if s is not nil, with NaN for a gap.
func (t *trainer) residual(dst []float32, s *model.Series, row int) {
	if clear(dst); s != nil {
		s.Baseline(dst, t.groupOf(s)(row), t.order.keys[row].Local)
	}
	kernel.Combine(dst, 1, t.data.Row(row), -1, dst)
	for _, gap := range model.GapsOf(t.data.Gaps, row) {
		c := &t.schema.Inputs()[gap.Input]
		for f := range c.Width {
			dst[c.Start+f] = float32(math.NaN())
		}
	}
}

// means returns the mean residual of the rows in each bin. It is NaN unless it rests on
// two values or more, so that a model holds no row.
func (t *trainer) means(rows []int, bins int, binOf func(row int) int, s *model.Series) []float32 {
	width := t.data.Width
	sums, counts, residual := make([]float64, bins*width), make([]int, bins*width), make([]float32, width)
	for _, row := range rows {
		t.residual(residual, s, row)
		first := binOf(row) * width
		for f, v := range residual {
			if !isNaN(v) {
				sums[first+f] += float64(v)
				counts[first+f]++
			}
		}
	}
	means := slices.Repeat([]float32{float32(math.NaN())}, len(sums))
	for i, count := range counts {
		if count > 1 {
			means[i] = float32(sums[i] / float64(count))
		}
	}
	return means
}

func isNaN(v float32) bool { return math.IsNaN(float64(v)) }

// fillEmpty replaces each NaN by its value in fallback, which repeats as often as needed, or else by zero.
func fillEmpty(values, fallback []float32) {
	for i, v := range values {
		if isNaN(v) {
			if values[i] = 0; fallback != nil {
				values[i] = fallback[i%len(fallback)]
			}
		}
	}
}

// columns returns each feature's residuals in some rows, without the gaps.
func (t *trainer) columns(s *model.Series, rows []int) [][]float32 {
	columns, residual := make([][]float32, t.data.Width), make([]float32, t.data.Width)
	for f := range columns {
		columns[f] = make([]float32, 0, len(rows))
	}
	for _, row := range rows {
		t.residual(residual, s, row)
		for f, v := range residual {
			if !isNaN(v) {
				columns[f] = append(columns[f], v)
			}
		}
	}
	return columns
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

// fitUnits sets each feature's gain and persistence, and finds those that drift.
func (t *trainer) fitUnits(s *model.Series) {
	const (
		// A rare spike or switch would have a tiny standard deviation, so the range counts too.
		spreadsInRange = 6
		// leastSpread is a share of the feature's own, for when the baseline leaves next to nothing.
		leastSpread           = 0.02
		driftParts, driftRows = 16, 512
	)
	width, whole := t.data.Width, t.columns(nil, t.order.rows)
	s.Gain, s.Persistence, s.Drifting = slices.Repeat([]float32{1}, width), make([]float32, width), make([]float32, width)
	for f, column := range t.columns(s, t.order.rows) {
		if len(column) < 3 || slices.Min(whole[f]) == slices.Max(whole[f]) {
			continue
		}
		x := widen(column)
		s.Gain[f] = float32(1 / max(stat.StdDev(x, nil), (floats.Max(x)-floats.Min(x))/spreadsInRange, leastSpread*stat.StdDev(widen(whole[f]), nil), 1e-30))
		if r := stat.Correlation(x[1:], x[:len(x)-1], nil); r > 0 {
			s.Persistence[f] = float32(min(r, 1))
		}
	}
	s.DriftRows = max(shortestWindow, min(driftRows, len(t.order.rows)/max(1, len(s.Groups))/driftParts))
	t.findDrift(s)
}

// findDrift marks the numbers that drift in most groups, by their rows.
func (t *trainer) findDrift(s *model.Series) {
	votes := make([]int, t.data.Width)
	for rows := t.order.rows; len(rows) > 0; {
		end := 1
		for end < len(rows) && t.order.keys[rows[end]].Group == t.order.keys[rows[0]].Group {
			end++
		}
		for f, column := range t.columns(s, rows[:end]) {
			if drifts(widen(column)) {
				votes[f] += end
			}
		}
		rows = rows[end:]
	}
	var names []string
	for _, c := range t.schema.Inputs() {
		if c.Categories == nil && !c.Constant && 2*votes[c.Start] >= len(t.order.rows) {
			s.Drifting[c.Start], names = 1, append(names, c.Name)
		}
	}
	if names == nil {
		s.DriftRows = 1
		return
	}
	t.run.Note("measured against the last %d rows, because of slow drift: %s", s.DriftRows, cells.QuoteList(names))
}

// drifts reports whether x moves so slowly that training cannot have seen its
// range: most of its variance lies between long blocks, or it keeps to one direction.
func drifts(x []float64) bool {
	const blocks, slowShare, trendBlocks, trendShare = 32, 0.7, 8, 0.97
	if len(x) < 3*blocks {
		return false
	}
	trend := stat.Correlation(blockMeans(x, trendBlocks), floats.Span(make([]float64, trendBlocks), 0, 1), nil)
	return stat.PopVariance(blockMeans(x, blocks), nil) > slowShare*stat.PopVariance(x, nil) || trend*trend > trendShare
}

func blockMeans(x []float64, blocks int) []float64 {
	means := make([]float64, blocks)
	for i := range means {
		means[i] = stat.Mean(x[i*len(x)/blocks:(i+1)*len(x)/blocks], nil)
	}
	return means
}
