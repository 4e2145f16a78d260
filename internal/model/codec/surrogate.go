package codec

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/evoae/evoae/internal/kernel"
)

// A surrogate takes the decoder to be linear around one code, which makes the
// error a quadratic function of the code's values, as in the Gauss-Newton method.
type surrogate struct {
	// slopes has a row for each value: how the output changes with one step in it.
	slopes kernel.Matrix
	metric
	// scale times the metric is the quadratic's curvature. It is 0 if the slopes say nothing.
	scale    float64
	cholesky blas64.Triangular

	room             []float32
	factor, solution []float64
}

// fit keeps slopes.
func (s *surrogate) fit(b *beam, slopes kernel.Matrix) {
	// Damping keeps moves short where the slopes are slight (Levenberg 1944).
	const damping = 0.05
	n := slopes.Rows
	s.slopes, s.matrix = slopes, kernel.Reshape(&s.room, n, n)
	b.multiply(kernel.Product{C: s.matrix, A: slopes, B: slopes.T()})
	trace := 0.0
	for i := range n {
		trace += float64(s.matrix.At(i, i))
	}
	s.scale, s.factor = (1+damping)*trace/float64(n), s.factor[:0]
	for i := range n {
		s.matrix.Row(i)[i] += float32(damping * trace / float64(n))
	}
	for i, v := range s.matrix.Data {
		s.factor = append(s.factor, float64(v)/s.scale)
		s.matrix.Data[i] = float32(s.factor[i])
	}
	var ok bool
	if s.cholesky, ok = lapack64.Potrf(blas64.Symmetric{N: n, Stride: n, Data: s.factor, Uplo: blas.Lower}); !ok {
		s.scale = 0
	}
}

// bestMove sets move to the steps in each value that change the output by nearly difference.
func (s *surrogate) bestMove(move, difference []float32) {
	if clear(move); s.scale == 0 {
		return
	}
	s.solution = slices.Grow(s.solution[:0], len(move))
	for i := range move {
		s.solution = append(s.solution, kernel.Dot(s.slopes.Row(i), difference)/s.scale)
	}
	x := blas64.Vector{N: len(move), Inc: 1, Data: s.solution}
	blas64.Trsv(blas.NoTrans, s.cholesky, x)
	blas64.Trsv(blas.Trans, s.cholesky, x)
	for i, v := range s.solution {
		move[i] = float32(v)
	}
}
