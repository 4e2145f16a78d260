package feature

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/evoae/evoae/internal/cells"
)

// The kinds of Options.Type that make a number, and settle its scale.
const (
	logKind    Kind = "log"
	linearKind Kind = "linear"
)

// Scaled returns the feature of a number, or of a boolean's 0 or 1.
func (c *Column) Scaled(raw float64) float64 {
	if c.Log > 0 {
		raw = signedLog(raw / c.Log)
	}
	return (raw - c.Offset) / c.Scale
}

// Unscaled is the inverse of Scaled.
func (c *Column) Unscaled(feature float64) float64 {
	v := float64(feature*c.Scale) + c.Offset // the conversion keeps arm64 from fusing
	if c.Log > 0 {
		return math.Copysign(math.Exp(min(math.Abs(v), MaxLog))-1, v) * c.Log
	}
	return v
}

func signedLog(v float64) float64 { return math.Copysign(math.Log(1+math.Abs(v)), v) }

// fitLog puts column i on a logarithmic scale if that was asked for, or else if
// guess is set and its amounts are strongly skewed.
func (f *fitter) fitLog(i int, guess bool) {
	c, s := &f.schema.Columns[i], &f.surveys[i]
	asked := c.asked == logKind
	if c.Constant || !asked && (!guess || c.asked == linearKind || !s.mayBeSkewed()) {
		return
	}
	values := f.sampleNumbers(i)
	sizes, negatives := make([]float64, 0, len(values)), 0
	for _, v := range values {
		if v != 0 {
			sizes = append(sizes, math.Abs(v))
		}
		if v < 0 {
			negatives++
		}
	}
	if !asked && negatives*20 > len(sizes) {
		return
	}
	if slices.Sort(sizes); !asked && !skewed(sizes) {
		return
	}
	// Below its unit the scale is nearly linear, so that zeros and the few tiny amounts stay near the rest.
	c.Log = max(-s.min(), s.max())
	if len(sizes) > 0 {
		c.Log = max(stat.Quantile(0.05, stat.Empirical, sizes, nil), c.Log/largest)
	}
	values = append(values, s.min(), s.max()) // a sample may miss all that varies
	for j, v := range values {
		values[j] = signedLog(v / c.Log)
	}
	c.Offset, c.Scale = stat.PopMeanStdDev(values, nil)
	if low, high := values[len(values)-2], values[len(values)-1]; f.schema.Scale == scaleMinMax {
		c.Offset, c.Scale = low, high-low
		c.Fill = c.Unscaled((stat.Mean(values, nil) - low) / c.Scale)
	} else {
		c.Fill, f.schema.Unit = c.Unscaled(0), false
	}
}

// skewedSpan is the least ratio between the greatest and the least of skewed amounts.
const skewedSpan = 300

// mayBeSkewed spares the sample to columns that are narrow, symmetric, centred on zero or small counts.
func (s *survey) mayBeSkewed() bool {
	if !s.fractional && max(s.max(), -s.min()) < skewedSpan {
		return false
	}
	mean, deviation := s.mean(), s.deviation()
	return deviation > mean/2 && s.max() > 3*mean && (s.max() > -2*s.min() || mean > deviation/4)
}

// skewed reports whether sorted, positive amounts span orders of magnitude. It
// goes by quantiles, so that outliers do not decide. Exponential waiting times,
// ratings and bytes are not skewed enough.
func skewed(amounts []float64) bool {
	const fewest, tail = 20, 5
	at := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, amounts, nil) }
	return len(amounts) >= fewest && at(0.9) >= tail*at(0.5) && at(1) >= skewedSpan*at(0)
}

// sampleNumbers returns the numbers in some rows from all over a column.
func (f *fitter) sampleNumbers(column int) []float64 {
	const most = 4096
	rows := f.table.Len()
	count := min(rows, most)
	values := make([]float64, 0, count+2)
	for i := range count {
		cell := valueOf(f.table.grid().Cell(cells.Spread(i, count, rows), column))
		if v, ok := cell.asNumber(); ok && !f.missing.gap(cell) {
			values = append(values, v)
		}
	}
	return values
}
