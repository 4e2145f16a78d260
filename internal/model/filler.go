package model

import (
	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
)

// A Filler estimates a row's gaps from its known cells before any network sees
// the row, in training as in use. The estimate is the conditional mean under
// probabilistic PCA. With z = (x − Centre)/Spread and the matrix U of Basis, the
// gaps take the values at which they equal their own entries of U·Uᵀ·z.
type Filler struct {
	Centre, Spread []float32
	// Basis has a row of Rank values for each feature.
	Basis []float32
	Rank  int

	// Closely related columns make the equations too ill-conditioned for float32.
	// A filler without this basis leaves the gaps' linear estimates as they are.
	basis []float64
	// projection is U·Uᵀ for a narrow table, and else nil.
	projection []float64
	tolerance  float64
	refiner    *Refiner
	predictors []*network.Predictor
	// fitted is nil in a filler that was loaded.
	fitted *gaussian
}

// The equations are solved by conjugate gradients, until the squared residual
// has fallen by FillTolerance or for FillSteps.
const (
	FillTolerance = 1e-18
	FillSteps     = 200
)

const basisTensor = "fill.basis"

func (f *Filler) vectors(width int) []vector {
	return []vector{{"fill.centre", &f.Centre, []int{width}}, {"fill.spread", &f.Spread, []int{width}}, {basisTensor, &f.Basis, []int{width, f.Rank}}}
}

func (f *Filler) prepare() {
	f.basis, f.tolerance = make([]float64, len(f.Basis)), FillTolerance
	for i, v := range f.Basis {
		f.basis[i] = float64(v)
	}
	const narrow = 256
	if width := len(f.Centre); width <= narrow {
		f.projection = make([]float64, width*width)
		for i := range width {
			for j := range i + 1 {
				entry := floats.Dot(f.basisOf(i), f.basisOf(j))
				f.projection[i*width+j], f.projection[j*width+i] = entry, entry
			}
		}
	}
}

// Rough returns a quicker filler, whose estimates are close enough to fit on and to measure.
func (f *Filler) Rough() *Filler {
	rough := *f
	rough.tolerance = 1e-8
	return &rough
}

// Standardise sets z from a row.
func (f *Filler) Standardise(z, row []float32) {
	kernel.Combine(z, 1, row, -1, f.Centre)
	kernel.Div(z, z, f.Spread)
}

func (f *Filler) basisOf(feature int) []float64 { return f.basis[feature*f.Rank:][:f.Rank] }

// Fill writes estimates into the gaps of m, which stay listed. A nil Filler does nothing.
func (f *Filler) Fill(pool *parallel.Pool, schema *feature.Schema, m *feature.Matrix) {
	const rowsPerJob = 64
	if f == nil || len(m.Gaps) == 0 {
		return
	}
	solvers := make([]solver, pool.Threads())
	pool.Run(kernel.CeilDiv(m.Rows, rowsPerJob), func(thread, job int) {
		solvers[thread].fill(f, schema, m, m.Gaps[firstGap(m.Gaps, job*rowsPerJob):firstGap(m.Gaps, (job+1)*rowsPerJob)])
	})
}
