package anomaly

import (
	"math"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// FitRange returns the part that knows the rows' ranges.
func FitRange(schema *feature.Schema, rows model.Sample) *model.Range {
	r := &model.Range{Span: make([]float32, schema.Width())}
	r.Low, r.High = findRanges(rows)
	for _, c := range schema.Inputs() {
		for f := c.Start; f < c.Start+c.Width; f++ {
			// The span of a constant is what rounding to single precision may do to it, many times over.
			rounding := 1e-9
			if raw := c.Unscaled(float64(r.Low[f])); c.Kind == feature.Number {
				rounding += 1e-5 * math.Abs(raw) / c.Unit(raw)
			}
			r.Span[f] = max(r.High[f]-r.Low[f], float32(min(rounding, feature.MaxScaled)))
		}
	}
	return r
}

func findRanges(s model.Sample) (low, high []float32) {
	low, high = append(low, s.Row(0)...), append(high, s.Row(0)...)
	for i := range s.Len() {
		for f, x := range s.Row(i) {
			if x < low[f] {
				low[f] = x
			} else if x > high[f] {
				high[f] = x
			}
		}
	}
	return low, high
}

// ranges scores by a [model.Range].
type ranges struct {
	*model.Range
	*view
	beyond, columns []float32
}

func (r *ranges) score(dst []float32) {
	width := r.rows.Width
	clear(kernel.Resize(&r.beyond, len(r.rows.Values)))
	for row := range dst {
		beyond, low, high := r.beyond[row*width:][:width], r.Low[:width], r.High[:width]
		for f, x := range r.rows.Row(row)[:width] {
			if x < low[f] || x > high[f] {
				excess := max(low[f]-x, x-high[f])
				beyond[f] = excess / (excess + r.Span[f])
			}
		}
	}
	r.clearGaps(r.beyond)
	for row := range dst {
		dst[row] = largestSize(r.beyond[row*width:][:width])
	}
}

func (r *ranges) excesses(row int) []float32 {
	return r.byColumn(&r.columns, func(f int) float32 { return r.beyond[row*r.rows.Width+f] })
}

func (r *ranges) impute(cells []cell) { r.centre(cells) }

// largestSize compares bits, which are in the order of the sizes and far quicker to compare.
func largestSize(values []float32) float32 {
	var largest uint32
	for _, v := range values {
		largest = max(largest, math.Float32bits(v)&^(1<<31))
	}
	return math.Float32frombits(largest)
}
