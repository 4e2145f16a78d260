package fill

import (
	"math"
	"sync"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/parallel"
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
	// noRank stands for the rank of a gap.
	noRank = model.RankReach + 2
)

// masked is a source that hides cells anew in every batch. Its input is the
// rows with linear estimates in all gaps, and its target what those estimates miss by.
type masked struct {
	// Source has the standardised rows. Those and their ranks are the same in every batch.
	rows.Source
	ranks     kernel.Matrix
	schema    *feature.Schema
	equations equations
}

func newMasked(pool *parallel.Pool, set *rows.Set, schema *feature.Schema, filler *model.Filler, refiner *model.Refiner) masked {
	z, ranks := kernel.NewMatrix(set.Len(), set.Width()), kernel.NewMatrix(set.Len(), set.Width())
	rows.EachBlock(pool, set, func(_ int, b *rows.Batch, first int) {
		for i := range b.Target.Rows {
			filler.Standardise(z.Row(first+i), b.Target.Row(i))
			refiner.Ranks(ranks.Row(first+i), b.Target.Row(i))
		}
		for i, known := range b.Known {
			if known == 0 {
				ranks.Data[first*ranks.Cols+i] = noRank
			}
		}
	})
	// One row far out would set the steps and the tolerance for all.
	kernel.Clamp(z.Data, -farthest, farthest)
	return masked{rows.Of(z, nil), ranks, schema, newEquations(filler)}
}

// A room is the memory for masking a batch.
type room struct {
	solver
	shares, visible, unknown, estimated, ranks []float32
}

var rooms = sync.Pool{New: func() any { return &room{solver: solver{engine: kernel.NewEngine(nil, kernel.Float32)}} }}

// Gather implements [rows.Source].
func (m masked) Gather(dst *rows.Batch, list []int, draw rows.Draw) {
	m.Source.Gather(dst, list, draw)
	r := rooms.Get().(*room)
	defer rooms.Put(r)
	count, width := len(list), dst.Target.Cols
	ranks, unknown, estimated := kernel.Reshape(&r.ranks, count, width), kernel.Reshape(&r.unknown, count, width), kernel.Reshape(&r.estimated, count, width)
	for i, row := range list {
		copy(ranks.Row(i), m.ranks.Row(row))
	}
	ones, known := estimated.Data, kernel.Resize(&dst.Known, count*width)
	kernel.Clamp(ones, 1, 1)
	kernel.Combine(known, noRank-1, ones, -1, ranks.Data)
	kernel.Step.Apply(known, known)
	kernel.Copy(unknown, m.drawVisible(r, count, draw.Key).T())
	kernel.Mul(unknown.Data, 1, unknown.Data, known)
	kernel.Axpy(known, visibleWeight-1, unknown.Data)
	kernel.Combine(unknown.Data, -1, unknown.Data, 1, ones)

	copy(estimated.Data, dst.Target.Data)
	r.estimate(&m.equations, estimated, unknown)
	model.RefinerInputs(dst.SeparateInput(model.InputsPerFeature*width), estimated.Data, unknown.Data, ranks.Data)
	kernel.Axpy(dst.Target.Data, -1, estimated.Data)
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
		if kernel.Sort(values); len(values) == 0 {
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
