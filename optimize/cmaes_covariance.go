package optimize

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/evoae/evoae/internal/kernel"
)

// A covariance is the matrix C of CMA-ES, and a factor A with A·Aᵀ = C.
type covariance interface {
	reset()                          // C = A = I
	transform(y, z []float32)        // y = A·z; safe to call concurrently
	scale(share float64)             // C *= share
	add(weight float64, y []float32) // C += weight·y·yᵀ
	// factor renews A, unless C is not positive definite. It returns the largest √Cᵢᵢ.
	factor() (widest float64, ok bool)
	state() []any
}

// fullCovariance holds lower triangles, with Cholesky's factor for A (Krause,
// Arbonès and Igel 2016), which costs far less than eigenvectors. C is in float64,
// since its condition number is the square of A's.
type fullCovariance struct {
	n          int
	c, room, y []float64
	a          []float32
	// columns is Aᵀ, which the first transform after a change to A makes.
	columns    []float32
	transposed sync.Once
}

func newFullCovariance(n int) *fullCovariance {
	return &fullCovariance{
		n: n, c: make([]float64, n*n), room: make([]float64, n*n), y: make([]float64, n), a: kernel.Floats(n * n), columns: kernel.Floats(n * n),
	}
}

func (f *fullCovariance) reset() {
	clear(f.c)
	clear(f.a)
	f.transposed = sync.Once{}
	for i := range f.n {
		f.c[i*f.n+i], f.a[i*f.n+i] = 1, 1
	}
}

func (f *fullCovariance) transform(y, z []float32) {
	f.transposed.Do(func() { kernel.Copy(kernel.View(f.columns, f.n, f.n), kernel.View(f.a, f.n, f.n).T()) })
	clear(y)
	kernel.AddWeighted(y, z, f.columns, f.n)
}

func (f *fullCovariance) scale(share float64) { floats.Scale(share, f.c) }

func (f *fullCovariance) add(weight float64, y []float32) {
	for i, value := range y {
		f.y[i] = float64(value)
		floats.AddScaled(f.c[i*f.n:][:i+1], weight*f.y[i], f.y[:i+1])
	}
}

func (f *fullCovariance) factor() (widest float64, ok bool) {
	copy(f.room, f.c)
	if _, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Lower, N: f.n, Stride: f.n, Data: f.room}); !ok {
		return 1, false
	}
	f.transposed = sync.Once{}
	for i, value := range f.room {
		f.a[i] = float32(value)
	}
	for i := range f.n {
		widest = max(widest, f.c[i*f.n+i])
	}
	return math.Sqrt(widest), true
}

func (f *fullCovariance) state() []any { return []any{f.c, f.a} }

// diagonalCovariance holds only the diagonals of C and A.
type diagonalCovariance struct{ c, a []float32 }

func (d *diagonalCovariance) reset() {
	kernel.Clamp(d.c, 1, 1)
	kernel.Clamp(d.a, 1, 1)
}

func (d *diagonalCovariance) transform(y, z []float32) { kernel.Mul(y, 1, d.a, z) }

func (d *diagonalCovariance) scale(share float64) { kernel.Combine(d.c, float32(share), d.c, 0, d.c) }

func (d *diagonalCovariance) add(weight float64, y []float32) {
	kernel.MulAdd(d.c, d.c, float32(weight), y, y)
}

func (d *diagonalCovariance) factor() (widest float64, ok bool) {
	kernel.Clamp(d.c, leastSigma*leastSigma, unbounded*unbounded)
	for i, variance := range d.c {
		d.a[i] = float32(math.Sqrt(float64(variance)))
	}
	return float64(kernel.Largest(d.a)), true
}

func (d *diagonalCovariance) state() []any { return []any{d.c, d.a} }
