package pca

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

// eigenpairs holds eigenvalues, the largest first, and an eigenvector row for each.
type eigenpairs struct {
	values  []float64
	vectors kernel.Matrix
}

// searchWidth is the number of vectors iterated to find k. The spare ones speed convergence.
func searchWidth(k int) int { return (k + max(16, k/2) + 15) &^ 15 }

// leading returns k eigenpairs of the data's square matrix.
func leading(ctx context.Context, data *centred, by cut, k int) (eigenpairs, error) {
	square, err := data.square(ctx, by)
	if err != nil {
		return eigenpairs{}, err
	}
	side := square.SymmetricDim()
	if side <= max(128, 2*searchWidth(k)) {
		return decompose(square, k)
	}
	a := kernel.NewMatrix(side, side)
	for i := range side {
		for j := range side {
			a.Row(i)[j] = float32(square.At(i, j))
		}
	}
	multiply := func(ctx context.Context, dst, vectors kernel.Matrix) error {
		data.engine.Multiply(&kernel.Product{C: dst, A: vectors, B: a})
		return context.Cause(ctx)
	}
	return iterate(ctx, data.engine, multiply, side, k, data.variance)
}

// decompose solves the whole eigenproblem, which is slow beyond a few hundred rows. It overwrites a.
func decompose(a *mat.SymDense, k int) (eigenpairs, error) {
	var lapack gonum.Implementation
	n, q := a.SymmetricDim(), a.RawSymmetric()
	d, e, tau, work := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	lapack.Dsytrd(q.Uplo, n, q.Data, q.Stride, d, e, tau, work, n)
	lapack.Dorgtr(q.Uplo, n, q.Data, q.Stride, tau, work, n)
	vectors := kernel.NewMatrix(n, n)
	for i := range n {
		for j, v := range q.Data[i*q.Stride:][:n] {
			vectors.Data[j*n+i] = float32(v)
		}
	}
	if !diagonalise(d, e, vectors) {
		return eigenpairs{}, errors.New("PCA's eigenvalues did not converge")
	}
	ascending, pairs := make([]int, n), eigenpairs{make([]float64, k), kernel.NewMatrix(k, n)}
	floats.ArgsortStable(d, ascending)
	for i := range k {
		pairs.values[i] = d[n-1-i]
		copy(pairs.vectors.Row(i), vectors.Row(ascending[n-1-i]))
	}
	return pairs, nil
}

// An operator sets dst to vectors times a positive semi-definite matrix.
type operator func(ctx context.Context, dst, vectors kernel.Matrix) error

// iterate finds k eigenpairs by subspace iteration. It stops when a round
// barely lowers the variance that they leave unexplained.
func iterate(ctx context.Context, engine *kernel.Engine, multiply operator, side, k int, trace float64) (eigenpairs, error) {
	const passesPerRound, mostRounds, tolerance, rounding = 3, 30, 1e-4, 1e-7
	basis, image := kernel.NewMatrix(searchWidth(k), side), kernel.NewMatrix(searchWidth(k), side)
	kernel.Normal(basis.Data, random.NewKey(0))
	var explained, shift float64
	for pass := 1; ; pass++ {
		Orthonormalise(basis)
		if err := multiply(ctx, image, basis); err != nil {
			return eigenpairs{}, err
		}
		if pass%passesPerRound == 0 {
			ritz, err := project(engine, basis, image)
			if err != nil {
				return eigenpairs{}, err
			}
			before := explained
			explained = floats.Sum(ritz.values[:k])
			if explained-before <= tolerance*(trace-explained)+rounding*trace || pass == passesPerRound*mostRounds {
				pairs := eigenpairs{ritz.values[:k], image.RowRange(0, k)}
				engine.Multiply(&kernel.Product{C: pairs.vectors, A: ritz.vectors.RowRange(0, k), B: basis})
				return pairs, nil
			}
			// Centring the unwanted eigenvalues on zero makes them fade faster.
			shift = max(0, ritz.values[len(ritz.values)-1]/2)
		}
		kernel.Combine(basis.Data, 1, image.Data, float32(-shift), basis.Data)
	}
}

// project solves the eigenproblem within an orthonormal basis, given its image.
func project(engine *kernel.Engine, basis, image kernel.Matrix) (eigenpairs, error) {
	n := basis.Rows
	small := kernel.NewMatrix(n, n)
	engine.Multiply(&kernel.Product{C: small, A: image, B: basis.T()})
	symmetric := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			symmetric.SetSym(i, j, float64(small.At(j, i)))
		}
	}
	return decompose(symmetric, n)
}

// Orthonormalise applies Gram–Schmidt to the rows. One that depends on those
// above it is replaced by a random direction.
func Orthonormalise(m kernel.Matrix) {
	for i := range m.Rows {
		for attempt := 0; !orthonormaliseRow(m, i); attempt++ {
			kernel.Normal(m.Row(i), random.NewKey(1).With(i, attempt))
		}
	}
}

// orthonormaliseRow sweeps again when a sweep cancels most of the row, because
// rounding then leaves it askew.
func orthonormaliseRow(m kernel.Matrix, i int) bool {
	row := m.Row(i)
	if normalise(row) == 0 {
		return false
	}
	for range 3 {
		for j := range i {
			kernel.Axpy(row, float32(-kernel.Dot(row, m.Row(j))), m.Row(j))
		}
		if normalise(row) > 0.5 {
			return true
		}
	}
	return false
}

// normalise scales v to length 1 and returns its former length, or 0 if it has no direction.
func normalise(v []float32) float64 {
	squares := kernel.Dot(v, v)
	if squares < 1e-20 || squares > 1e30 { // float32 may have lost them
		squares = 0
		for _, x := range v {
			squares += float64(x) * float64(x)
		}
	}
	length := math.Sqrt(squares)
	if !(length > 1e-36) || math.IsInf(length, 0) {
		return 0
	}
	kernel.Combine(v, float32(1/length), v, 0, v)
	return length
}
