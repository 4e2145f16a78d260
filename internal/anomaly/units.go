package anomaly

import (
	"math"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/parallel"
)

// Units measure each feature from its Centre in a Unit that anomalies among the
// rows cannot stretch, as they do a standard deviation.
type Units struct {
	Centre, Unit []float32
	// Step is the least difference between two of a feature's values, in its unit. It is infinite for a constant.
	Step []float32
}

const (
	// spreadQuantile leaves room for a tenth of a column's values to be wrong.
	spreadQuantile = 0.9
	// A value counts for the centre and the common factor as if it were within centreReach spreads.
	centreReach = 2
)

// FitUnits finds the units of some rows, from at most limit of them.
func FitUnits(pool *parallel.Pool, schema *feature.Schema, all model.Sample, limit int) Units {
	width, rows := schema.Width(), all.Thinned(limit)
	u := Units{make([]float32, width), make([]float32, width), make([]float32, width)}
	var gathered feature.Matrix
	rows.Gather(&gathered, 0, rows.Len())
	variances, columns := make([]float64, width), kernel.NewMatrix(width, rows.Len())
	kernel.Copy(columns, kernel.View(gathered.Values, gathered.Rows, width).T())
	offsets := kernel.NewMatrix(pool.Threads(), rows.Len())
	pool.Run(width, func(worker, f int) {
		values := columns.Row(f)
		kernel.Sort(values)
		u.Step[f] = leastStep(values)
		u.Centre[f], u.Unit[f], variances[f] = describeFeature(values, offsets.Row(worker)[:0])
		if variances[f] == 0 && rows.Len() < all.Len() { // A feature that seldom changes may do so in the other rows.
			if change := largestChange(all, f, u.Centre[f]); change > 0 {
				u.Unit[f], u.Step[f], variances[f] = change, change, 1/float64(all.Len())
			}
		}
	})
	for _, c := range schema.Inputs() {
		if c.Constant { // Its rounding errors are no signal.
			u.Unit[c.Start], variances[c.Start] = 1, 0
		}
	}
	// One more factor for all features brings their mean variance to 1.
	deviation := 0.0
	for _, variance := range variances {
		deviation += variance / float64(width)
	}
	deviation = max(math.Sqrt(deviation), 0.1)
	for f := range u.Unit {
		u.Unit[f] *= float32(deviation)
		if u.Step[f] /= u.Unit[f]; variances[f] == 0 {
			u.Step[f] = float32(math.Inf(1))
		}
	}
	return u
}

func largestChange(rows model.Sample, f int, usual float32) (change float32) {
	for i := range rows.Len() {
		if x := rows.Row(i)[f]; x != usual {
			change = max(change, x-usual, usual-x)
		}
	}
	return change
}

func leastStep(sorted []float32) float32 {
	step := sorted[len(sorted)-1] - sorted[0]
	for i := 1; i < len(sorted); i++ {
		if difference := sorted[i] - sorted[i-1]; difference > 0 && difference < step {
			step = difference
		}
	}
	return step
}

// describeFeature returns the variance in units of the spread. It appends to offsets.
func describeFeature(sorted, offsets []float32) (centre, spread float32, variance float64) {
	middle, last := len(sorted)/2, len(sorted)-1
	median := sorted[middle]
	// Only values off the median count, or a column that is mostly zero would have no spread.
	noise := max(1e-5*max(median, -median), 1e-9*(sorted[last]-sorted[0]), 1e-12)
	for below, above := middle, middle+1; below >= 0 || above <= last; {
		var offset float32
		if above > last || below >= 0 && median-sorted[below] < sorted[above]-median {
			offset, below = median-sorted[below], below-1
		} else {
			offset, above = sorted[above]-median, above+1
		}
		if offset > noise {
			offsets = append(offsets, offset)
		}
	}
	if len(offsets) == 0 {
		return median, 1, 0
	}
	spread = offsets[int(spreadQuantile*float64(len(offsets)))]
	var mean, square float64
	for _, v := range sorted {
		z := float64(max(-centreReach, min((v-median)/spread, centreReach)))
		mean, square = mean+z, square+z*z
	}
	mean, square = mean/float64(len(sorted)), square/float64(len(sorted))
	return median + float32(mean)*spread, spread, max(square-mean*mean, 0)
}
