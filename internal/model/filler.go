package model

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
)

// A Filler estimates a row's gaps from its other columns before the row is
// reconstructed. Without it a network with a roomy code would copy the mean that
// stands in for a gap. Feature f of a gap becomes
//
//	Centre[f] + Σ (x[k] − Centre[k])·Weights[k,f]
//
// over the features k that are no gaps.
type Filler struct{ Centre, Weights []float32 }

const (
	fillerTensor = "fill.weights"
	// Wider rows and images have codes so narrow that the network alone fills their gaps.
	maxFillerWidth = 256
	fillerRows     = 8192
	// fillerRidge spreads an estimate over correlated columns, which may be gaps too.
	fillerRidge = 0.05
)

func (f *Filler) vectors(m *Model) []vector {
	width := m.Schema.Width()
	return []vector{{"fill.centre", &f.Centre, []int{width}}, {fillerTensor, &f.Weights, []int{width, width}}}
}

// fitFiller regresses every column on all others, or returns nil where that does
// not pay. With P the inverse of the covariance, a column S takes −P[:,S]·P[S,S]⁻¹.
func fitFiller(pool *parallel.Pool, schema *feature.Schema, s Sample) *Filler {
	width := schema.Width()
	if schema.Image != nil || width > maxFillerWidth || len(schema.Inputs()) == 1 {
		return nil
	}
	s = s.Thinned(fillerRows)
	f, rows := &Filler{make([]float32, width), make([]float32, width*width)}, float64(s.Len())
	var precision mat.Dense
	correlation, gains := f.correlate(pool, schema, s)
	for k := range width {
		correlation.Set(k, k, 1+fillerRidge+float64(width)/rows)
	}
	if precision.Inverse(correlation) != nil {
		return nil
	}
	for i, gaps := range countGaps(s, len(schema.Inputs())) {
		c := &schema.Inputs()[i]
		var weights mat.Dense
		if weights.Solve(precision.Slice(c.Start, c.Start+c.Width, c.Start, c.Start+c.Width), precision.Slice(c.Start, c.Start+c.Width, 0, width)) != nil {
			return nil
		}
		// The column's own gaps have diluted its covariances. Undo that as far as its values can be trusted.
		strength := rows / (rows - float64(gaps) + float64(width*gaps)/rows)
		for j := range c.Width {
			for k := range width {
				if to := c.Start + j; gains[to] > 0 && (k < c.Start || k >= c.Start+c.Width) {
					f.Weights[k*width+to] = float32(-strength * weights.At(j, k) * gains[k] / gains[to])
				}
			}
		}
	}
	if !allFinite(f.Weights) {
		return nil
	}
	return f
}

// correlate sets the centre. It returns the features' correlations, and the
// factors that standardise them, 0 for a constant. Gaps count as the centre.
func (f *Filler) correlate(pool *parallel.Pool, schema *feature.Schema, s Sample) (*mat.Dense, []float64) {
	width := len(f.Centre)
	b := &Block{Matrix: feature.Matrix{Rows: s.Len(), Width: width, Values: kernel.Floats(s.Len() * width)}}
	b.copyRows(s, 0)
	b.clearGaps(schema, b.Values)
	sums := make([]float64, width)
	for i, x := range b.Values {
		sums[i%width] += float64(x)
	}
	for i, gaps := range countGaps(s, len(schema.Inputs())) {
		for c, k := &schema.Inputs()[i], 0; k < c.Width; k++ {
			f.Centre[c.Start+k] = float32(sums[c.Start+k] / float64(max(s.Len()-gaps, 1)))
		}
	}
	for row := range b.Rows {
		kernel.Axpy(b.Row(row), -1, f.Centre)
	}
	b.clearGaps(schema, b.Values)
	x, products := kernel.View(b.Values, b.Rows, width), kernel.NewMatrix(width, width)
	kernel.NewEngine(pool, kernel.Float32).Multiply(&kernel.Product{C: products, A: x.T(), B: x})

	gains, correlation := make([]float64, width), mat.NewDense(width, width, nil)
	for k := range gains {
		if length := math.Sqrt(float64(products.At(k, k))); length > 1e-5*math.Sqrt(float64(b.Rows)) {
			gains[k] = 1 / length
		}
	}
	correlation.Apply(func(j, k int, _ float64) float64 { return float64(products.At(j, k)) * gains[j] * gains[k] }, correlation)
	return correlation, gains
}

// clearGaps zeroes the features of the block's gaps in values, which has the block's shape.
func (b *Block) clearGaps(schema *feature.Schema, values []float32) {
	for _, gap := range b.Gaps {
		c := &schema.Inputs()[gap.Input]
		clear(values[int(gap.Row)*b.Width+c.Start:][:c.Width])
	}
}

// Fill replaces the block's gaps by the model's estimates, if it has a filler.
func (b *Block) Fill() {
	filler, inputs := b.runner.model.Filler, b.runner.model.Schema.Inputs()
	for rest := b.Gaps; filler != nil && len(rest) > 0; {
		row, gaps := b.Row(int(rest[0].Row)), GapsOf(rest, int(rest[0].Row))
		known, estimate := kernel.Resize(&b.clamped, b.Width), kernel.Resize(&b.output, b.Width)
		kernel.Combine(known, 1, row, -1, filler.Centre)
		for _, gap := range gaps {
			clear(known[inputs[gap.Input].Start:][:inputs[gap.Input].Width])
		}
		copy(estimate, filler.Centre)
		for k, x := range known {
			kernel.Axpy(estimate, x, filler.Weights[k*b.Width:][:b.Width])
		}
		for _, gap := range gaps {
			c := &inputs[gap.Input]
			copy(row[c.Start:][:c.Width], estimate[c.Start:])
		}
		rest = rest[len(gaps):]
	}
}
