package fill

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/rows"
)

const (
	// Each row hides a share of its columns between these.
	leastHidden, mostHidden = 0.05, 0.5
	// visibleWeight is the weight in the loss of a cell that is not hidden. Leaving such cells
	// as they are keeps a network from memorising a small table.
	visibleWeight = 0.5
	// roughTolerance is enough for the linear estimates in training, and takes fewer steps.
	roughTolerance = 1e-4
)

// masked is a source that hides cells anew in every batch. Its input is the
// rows with linear estimates in all gaps, and its target what those estimates miss by.
type masked struct {
	rows.Source
	schema  *feature.Schema
	filler  *model.Filler
	refiner *model.Refiner
}

// Gather implements [rows.Source].
func (m masked) Gather(dst *rows.Batch, list []int, draw rows.Draw) {
	m.Source.Gather(dst, list, draw)
	width, columns, stream := dst.Target.Cols, m.schema.Inputs(), draw.Key.Stream()
	if len(dst.Known) == 0 {
		kernel.Clamp(kernel.Resize(&dst.Known, len(list)*width), 1, 1)
	}
	input, estimated := dst.SeparateInput(model.InputsPerFeature*width), make([]float32, width)
	var solver model.Solver
	for i := range list {
		target, weights := dst.Target.Row(i), dst.Known[i*width:][:width]
		share := leastHidden + (mostHidden-leastHidden)*stream.Float64()
		solver.Unknown = solver.Unknown[:0]
		for j := range columns {
			c := &columns[j]
			hidden := stream.Float64() < share || weights[c.Start] == 0
			for f := c.Start; f < c.Start+c.Width; f++ {
				if hidden {
					solver.Unknown = append(solver.Unknown, f)
				} else {
					weights[f] = visibleWeight
				}
			}
		}
		copy(estimated, target)
		solver.Solve(m.filler, estimated, roughTolerance)
		m.refiner.Inputs(input.Row(i), m.filler, estimated, solver.Unknown)
		kernel.Axpy(target, -1, estimated)
		kernel.Div(target, target, m.filler.Spread)
	}
}

// quantiles returns those of each feature's known values, as a refiner stores them.
func quantiles(schema *feature.Schema, spread []float32, sample model.Sample) []float32 {
	// Tied quantiles are moved apart by this share of the spread, so that ranks have no jumps.
	const enough, apart = 2048, 0.002
	var m feature.Matrix
	sample = sample.Thinned(enough)
	sample.Gather(&m, 0, sample.Len())
	known := schema.Known(&m)
	var all, values []float32
	for f := range m.Width {
		values = values[:0]
		for i := f; i < len(m.Values); i += m.Width {
			if known == nil || known[i] == 1 {
				values = append(values, m.Values[i])
			}
		}
		if slices.Sort(values); len(values) == 0 {
			values = append(values, 0)
		}
		least := values[0]
		for j := range model.Stretches + 1 {
			quantile := max(values[j*(len(values)-1)/model.Stretches], least)
			all, least = append(all, quantile), math.Nextafter32(quantile+apart*spread[f], math.MaxFloat32)
		}
	}
	return all
}
