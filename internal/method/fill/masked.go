package fill

import (
	"math"
	"slices"
	"sync"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
)

const (
	// Each row hides a share of its columns between these.
	leastHidden, mostHidden = 0.05, 0.5
	// visibleWeight is the weight in the loss of a cell that is not hidden. Leaving such cells
	// as they are keeps a network from memorising a small table.
	visibleWeight = 0.5
	// farthest bounds a value, in standard deviations.
	farthest = 100
)

// masked is a source that hides cells anew in every batch. Its input is the
// rows with linear estimates in all gaps, and its target what those estimates miss by.
type masked struct {
	rows.Source
	schema  *feature.Schema
	filler  *model.Filler
	jacobi  []float32
	refiner *model.Refiner
}

// A room is the memory for masking a batch.
type room struct {
	solver
	shares, visible, unknown, estimated, missed []float32
}

var rooms = sync.Pool{New: func() any { return &room{solver: solver{engine: kernel.NewEngine(nil, kernel.Float32)}} }}

// Gather implements [rows.Source].
func (m masked) Gather(dst *rows.Batch, list []int, draw rows.Draw) {
	m.Source.Gather(dst, list, draw)
	r := rooms.Get().(*room)
	defer rooms.Put(r)
	count, width, f := len(list), dst.Target.Cols, m.filler
	if len(dst.Known) == 0 {
		kernel.Clamp(kernel.Resize(&dst.Known, count*width), 1, 1)
	}
	unknown, estimated := kernel.Reshape(&r.unknown, count, width), kernel.Reshape(&r.estimated, count, width)
	kernel.Copy(unknown, m.drawVisible(r, count, draw.Key).T())
	kernel.Mul(unknown.Data, 1, unknown.Data, dst.Known)
	kernel.Axpy(dst.Known, visibleWeight-1, unknown.Data)
	kernel.Clamp(estimated.Data, 1, 1)
	kernel.Combine(unknown.Data, -1, unknown.Data, 1, estimated.Data)

	for i := range count {
		f.Standardise(estimated.Row(i), dst.Target.Row(i))
	}
	// One row far out would set the steps and the tolerance for all.
	kernel.Clamp(estimated.Data, -farthest, farthest)
	missed := kernel.Resize(&r.missed, len(estimated.Data))
	copy(missed, estimated.Data)
	r.estimate(f, m.jacobi, estimated, unknown)
	input := dst.SeparateInput(model.InputsPerFeature * width)
	for i := range count {
		m.refiner.Inputs(input.Row(i), dst.Target.Row(i), estimated.Row(i), unknown.Row(i))
	}
	kernel.Combine(dst.Target.Data, 1, missed, -1, estimated.Data)
}

// drawVisible returns a row for each feature, with 1 for the batch's rows that may show it and 0 for those that hide it.
func (m masked) drawVisible(r *room, count int, key random.Key) kernel.Matrix {
	const sharesStream, cellsStream = -20, -21
	visible, shares := kernel.Reshape(&r.visible, m.schema.Width(), count), kernel.Resize(&r.shares, count)
	kernel.Uniform(shares, key.With(sharesStream), leastHidden, mostHidden)
	kernel.Uniform(visible.Data, key.With(cellsStream), 0, 1)
	columns := m.schema.Inputs()
	for i := range columns {
		first := visible.Row(columns[i].Start)
		kernel.Axpy(first, -1, shares)
		for j := 1; j < columns[i].Width; j++ {
			copy(visible.Row(columns[i].Start+j), first)
		}
	}
	kernel.Step.Apply(visible.Data, visible.Data)
	return visible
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
