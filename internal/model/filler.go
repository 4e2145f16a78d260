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
	basis []float64
	// projection is U·Uᵀ for a narrow table, and else nil.
	projection []float64
	refiner    *Refiner
	predictors []*network.Predictor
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
	f.basis = make([]float64, len(f.Basis))
	for i, v := range f.Basis {
		f.basis[i] = float64(v)
	}
	const narrow = 128
	for i := 0; len(f.Centre) <= narrow && i < len(f.Centre); i++ {
		for j := range f.Centre {
			f.projection = append(f.projection, floats.Dot(f.basisOf(i), f.basisOf(j)))
		}
	}
}

func (f *Filler) basisOf(feature int) []float64 { return f.basis[feature*f.Rank:][:f.Rank] }

// project sets dst[j] to entry to[j] of U·Uᵀ·z, where z[from[j]] is values[j], and z is zero elsewhere.
func (f *Filler) project(dst []float64, to []int, values []float64, from []int, code []float64) {
	if f.projection != nil {
		for j, i := range to {
			row, sum := f.projection[i*len(f.Centre):], 0.0
			for k, v := range values {
				sum += row[from[k]] * v
			}
			dst[j] = sum
		}
		return
	}
	clear(code)
	for k, v := range values {
		floats.AddScaled(code, v, f.basisOf(from[k]))
	}
	for j, i := range to {
		dst[j] = floats.Dot(f.basisOf(i), code)
	}
}

// Fill writes estimates into the gaps of m, which stay listed. A nil Filler does nothing.
func (f *Filler) Fill(pool *parallel.Pool, schema *feature.Schema, m *feature.Matrix) {
	const rowsPerJob = 128
	if f == nil || len(m.Gaps) == 0 {
		return
	}
	solvers := make([]Solver, pool.Threads())
	pool.Run(kernel.CeilDiv(m.Rows, rowsPerJob), func(thread, job int) {
		for row := job * rowsPerJob; row < min((job+1)*rowsPerJob, m.Rows); row++ {
			solvers[thread].fill(f, schema, m.Row(row), GapsOf(m.Gaps, row))
		}
	})
}

// A Solver is the memory to fill one row after another.
type Solver struct {
	// Unknown lists the features to estimate.
	Unknown []int
	known   []int
	memory  []float64
	signals []float32
}

func (s *Solver) fill(f *Filler, schema *feature.Schema, row []float32, gaps []feature.Gap) {
	if len(gaps) == 0 {
		return
	}
	s.Unknown = s.Unknown[:0]
	for _, gap := range gaps {
		for c, j := &schema.Inputs()[gap.Input], 0; j < c.Width; j++ {
			s.Unknown = append(s.Unknown, c.Start+j)
		}
	}
	if s.Solve(f, row, FillTolerance); f.refiner != nil {
		s.refine(f, row)
	}
}

// Solve writes the linear estimates into the unknown features of a row.
func (s *Solver) Solve(f *Filler, row []float32, tolerance float64) {
	for _, i := range s.Unknown {
		row[i] = f.Centre[i]
	}
	n := len(s.Unknown)
	s.memory, s.known = append(s.memory[:0], make([]float64, f.Rank+4*n+len(row))...), s.known[:0]
	code, rest := s.memory[:f.Rank], s.memory[f.Rank:]
	estimate, residual, direction, product, z := rest[:n], rest[n:2*n], rest[2*n:3*n], rest[3*n:4*n], rest[4*n:4*n]
	for i, x := range row {
		if x != f.Centre[i] {
			z, s.known = append(z, (float64(x)-float64(f.Centre[i]))/float64(f.Spread[i])), append(s.known, i)
		}
	}
	f.project(residual, s.Unknown, z, s.known, code)
	copy(direction, residual)
	size := floats.Dot(residual, residual)
	for step, goal := 0, tolerance*size; step < FillSteps && size > goal; step++ {
		f.project(product, s.Unknown, direction, s.Unknown, code)
		floats.SubTo(product, direction, product)
		length, before := size/floats.Dot(direction, product), size
		floats.AddScaled(estimate, length, direction)
		floats.AddScaled(residual, -length, product)
		size = floats.Dot(residual, residual)
		floats.AddScaledTo(direction, residual, size/before, direction)
	}
	for j, i := range s.Unknown {
		row[i] += float32(estimate[j]) * f.Spread[i]
	}
	kernel.Clamp(row, -feature.MaxScaled, feature.MaxScaled)
}
