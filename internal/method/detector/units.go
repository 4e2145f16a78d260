package detector

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/rows"
)

// robustUnits measure each feature from its centre in a unit that anomalies
// among the training rows cannot stretch, as they do a standard deviation.
// Members train in these units, and are then rewritten for the schema's.
type robustUnits struct{ centre, unit, gain []float32 }

const (
	unitRows = 4096
	// spreadQuantile leaves room for a tenth of a column's values to be wrong.
	spreadQuantile = 0.9
	// A value counts for the centre and the common gain as if it were within centreReach spreads.
	centreReach = 2
	// trainingReach bounds, in units, the values that a member trains on.
	trainingReach = 30
)

func findUnits(pool *parallel.Pool, schema *feature.Schema, sample model.Sample) robustUnits {
	width := sample.Matrix.Width
	sample = sample.Thinned(min(unitRows, max(256, (1<<20)/width)))
	u := robustUnits{make([]float32, width), make([]float32, width), make([]float32, width)}
	variances, columns := make([]float64, width), kernel.NewMatrix(pool.Threads(), sample.Len())
	pool.Run(width, func(worker, f int) {
		values := columns.Row(worker)
		for i := range values {
			values[i] = sample.Row(i)[f]
		}
		u.centre[f], u.unit[f], variances[f] = describeFeature(values)
	})
	for _, c := range schema.Inputs() {
		if c.Constant { // Its rounding errors are no signal.
			u.unit[c.Start], variances[c.Start] = 1, 0
		}
	}
	// One more factor for all features brings their mean variance to 1.
	deviation := 0.0
	for _, variance := range variances {
		deviation += variance / float64(width)
	}
	deviation = max(math.Sqrt(deviation), 0.1)
	for f := range u.unit {
		u.unit[f] *= float32(deviation)
		u.gain[f] = 1 / u.unit[f]
	}
	return u
}

// describeFeature returns the variance in units of the spread. It reorders and overwrites values.
func describeFeature(values []float32) (centre, spread float32, variance float64) {
	slices.Sort(values)
	median := values[len(values)/2]
	for i := range values {
		values[i] -= median
	}
	// Only values off the median count, or a column that is mostly zero would have no spread.
	noise := max(1e-5*max(median, -median), 1e-9*(values[len(values)-1]-values[0]), 1e-12)
	var offsets []float32
	for _, v := range values {
		if offset := max(v, -v); offset > noise {
			offsets = append(offsets, offset)
		}
	}
	if offsets == nil {
		return median, 1, 0
	}
	slices.Sort(offsets)
	spread = offsets[int(spreadQuantile*float64(len(offsets)))]
	var mean, square float64
	for _, v := range values {
		z := float64(max(-centreReach, min(v/spread, centreReach)))
		mean, square = mean+z/float64(len(values)), square+z*z/float64(len(values))
	}
	return median + float32(mean)*spread, spread, max(square-mean*mean, 0)
}

// convert sets dst to a scaled row in these units.
func (u robustUnits) convert(dst, row []float32) {
	kernel.Combine(dst, 1, row, -1, u.centre)
	kernel.Mul(dst, 1, dst, u.gain)
	kernel.Clamp(dst, -trainingReach, trainingReach)
}

// converted is a source in robust units.
type converted struct {
	rows.Source
	units robustUnits
}

func (c converted) Gather(dst *rows.Batch, list []int, draw rows.Draw) {
	c.Source.Gather(dst, list, draw)
	for i := range list {
		c.units.convert(dst.Target.Row(i), dst.Target.Row(i))
	}
}

// rewrite returns the parameters with which a network that was trained in these
// units does the same to scaled rows.
func (u robustUnits) rewrite(net *network.Network, trained []float32) []float32 {
	params := slices.Clone(trained)
	first, last := &net.Layers[0], net.Output()
	into, outOf := first.Param(network.Weight).Matrix(params), last.Param(network.Weight).Matrix(params)
	firstBias, lastBias := first.Param(network.Bias).Of(params), last.Param(network.Bias).Of(params)
	for f := range u.unit {
		weights := into.Row(f)
		kernel.Combine(weights, u.gain[f], weights, 0, weights)
		kernel.Axpy(firstBias, -u.centre[f], weights)
	}
	for i := range outOf.Rows {
		kernel.Mul(outOf.Row(i), 1, outOf.Row(i), u.unit)
	}
	kernel.MulAdd(lastBias, u.centre, 1, lastBias, u.unit)
	return params
}
