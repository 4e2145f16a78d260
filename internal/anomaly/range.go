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
	kernel.Resize(&r.beyond, len(r.rows.Values))
	for row := range dst {
		kernel.Bound(r.beyond[row*width:][:width], r.rows.Row(row), r.Low, r.High)
	}
	kernel.Combine(r.beyond, 1, r.rows.Values, -1, r.beyond)
	r.clearGaps(r.beyond)
	for row := range dst {
		beyond := r.beyond[row*width:][:width]
		if dst[row] = kernel.Largest(beyond); dst[row] > 0 {
			for f, excess := range beyond {
				excess = max(excess, -excess)
				beyond[f] = excess / (excess + r.Span[f])
			}
			dst[row] = kernel.Largest(beyond)
		}
	}
}

func (r *ranges) excesses(row int) []float32 {
	return r.byColumn(&r.columns, func(f int) float32 { return r.beyond[row*r.rows.Width+f] })
}

func (r *ranges) impute(cells []cell) { r.centre(cells) }
