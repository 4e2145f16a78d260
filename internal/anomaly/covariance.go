package anomaly

import (
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/evoae/evoae/internal/kernel"
)

// scatter subtracts their mean from the rows of x. It returns that mean, and the sum of their outer products.
func scatter(engine *kernel.Engine, x kernel.Matrix) (mean []float32, products kernel.Matrix) {
	mean, products = meanRow(x), kernel.NewMatrix(x.Cols, x.Cols)
	for i := range x.Rows {
		kernel.Axpy(x.Row(i), -1, mean)
	}
	engine.Multiply(&kernel.Product{C: products, A: x.T(), B: x})
	return mean, products
}

// whitening returns the triangular T for which x·T has the identity as its
// covariance, if x has the given one with ridge added to its diagonal.
func whitening(covariance kernel.Matrix, ridge float64) kernel.Matrix {
	n := covariance.Rows
	for a := mat.NewSymDense(n, nil); ; ridge *= 10 { // Rounding may have left it indefinite.
		for i := range n {
			for j := i; j < n; j++ {
				a.SetSym(i, j, float64(covariance.At(i, j)))
			}
			a.SetSym(i, i, a.At(i, i)+ridge)
		}
		if factor, ok := lapack64.Potrf(a.RawSymmetric()); ok && lapack64.Trtri(factor) {
			t := kernel.NewMatrix(n, n)
			for i := range n {
				for j := i; j < n; j++ {
					t.Row(i)[j] = float32(factor.Data[i*factor.Stride+j])
				}
			}
			return t
		}
	}
}

// times returns a·b.
func times(engine *kernel.Engine, a, b kernel.Matrix) kernel.Matrix {
	c := kernel.NewMatrix(a.Rows, b.Cols)
	engine.Multiply(&kernel.Product{C: c, A: a, B: b})
	return c
}

func scale(x []float32, factor float32) { kernel.Combine(x, factor, x, 0, x) }

func meanRow(x kernel.Matrix) []float32 {
	mean := make([]float32, x.Cols)
	for i := range x.Rows {
		kernel.Axpy(mean, 1/float32(x.Rows), x.Row(i))
	}
	return mean
}

func identity(n int) kernel.Matrix {
	m := kernel.NewMatrix(n, n)
	for i := range n {
		m.Row(i)[i] = 1
	}
	return m
}
