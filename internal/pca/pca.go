// Package pca finds principal components, the linear baseline that every
// autoencoder is measured against.
//
// The large products run on package kernel, and only small eigenproblems on gonum.
package pca

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
)

// PCA holds the leading principal components of some rows.
type PCA struct {
	Mean []float32
	// Components has one orthonormal row for each component, the largest first.
	// Those beyond the rank of the data are arbitrary, with a variance of about zero.
	Components kernel.Matrix
	// Variances are those of the rows along each component, and TotalVariance is
	// the sum of the columns' variances. Both divide by the number of rows.
	Variances     []float64
	TotalVariance float64
}

// Residual returns the squared error per value that the components leave.
func (p *PCA) Residual() float64 {
	return max(p.TotalVariance-floats.Sum(p.Variances), 0) / float64(len(p.Mean))
}

// Rows is a matrix that need not be in memory as a whole.
type Rows struct {
	Rows, Cols int
	// Block returns the rows from lo up to hi, row-major. They must last until
	// its next call for the same worker of the pool.
	Block func(worker, lo, hi int) kernel.Matrix
}

func inMemory(x kernel.Matrix) Rows {
	return Rows{x.Rows, x.Cols, func(_, lo, hi int) kernel.Matrix { return x.RowRange(lo, hi) }}
}

// Fit finds k components of the row-major x, the same bytes on any pool.
// Its time grows with k, so ask for no more than are needed; 0 gives only the mean.
func Fit(ctx context.Context, pool *parallel.Pool, x kernel.Matrix, k int) (*PCA, error) {
	return FitRows(ctx, pool, inMemory(x), k)
}

// FitRows is Fit for rows that come block by block.
func FitRows(ctx context.Context, pool *parallel.Pool, x Rows, k int) (*PCA, error) {
	if x.Rows < 1 {
		return nil, errors.New("PCA needs at least one row")
	}
	if k < 0 || k > x.Cols {
		return nil, fmt.Errorf("PCA cannot find %d components in %d columns", k, x.Cols)
	}
	data := newCentred(pool, x)
	if math.IsNaN(data.variance) || data.variance*float64(x.Rows) > math.MaxFloat32/2 {
		return nil, errors.New("PCA needs finite values whose squares fit float32; scale the data")
	}
	p := &PCA{Mean: data.mean, Components: kernel.NewMatrix(k, x.Cols), Variances: make([]float64, k), TotalVariance: data.variance}
	if k == 0 {
		return p, nil
	}
	if err := p.solve(ctx, data); err != nil {
		return nil, err
	}
	Orthonormalise(p.Components)
	for i := range k {
		fixSign(p.Components.Row(i))
	}
	return p, nil
}

// solve picks the cheapest of three routes to the components.
func (p *PCA) solve(ctx context.Context, data *centred) error {
	rows, cols := data.x.Rows, data.x.Cols
	side := min(rows, cols)
	k := min(p.Components.Rows, side)

	// Forming a square matrix costs as much as side/4b passes with b vectors.
	const largestSide, usualPasses = 3072, 12
	var pairs eigenpairs
	var err error
	switch width := searchWidth(k); {
	case side > max(2*width, min(largestSide, 4*usualPasses*width)):
		pairs, err = iterate(ctx, data.engine, data.multiply, cols, k, data.variance)
	case cols <= rows:
		pairs, err = leading(ctx, data, byRows, k)
	default:
		if pairs, err = leading(ctx, data, byColumns, k); err == nil {
			pairs.vectors, err = data.combineRows(ctx, pairs.vectors)
		}
	}
	if err != nil {
		return err
	}
	kernel.Copy(p.Components.RowRange(0, k), pairs.vectors)
	for i, value := range pairs.values {
		p.Variances[i] = max(value, 0)
	}
	return nil
}

// fixSign makes the largest coordinate positive, so that every route gives the same component.
func fixSign(v []float32) {
	var largest float32
	for _, x := range v {
		if x*x > largest*largest {
			largest = x
		}
	}
	if largest < 0 {
		kernel.Combine(v, -1, v, 0, v)
	}
}

// Encode writes the coordinates of each row of x along the components to codes.
func (p *PCA) Encode(pool *parallel.Pool, codes, x kernel.Matrix) {
	data := &centred{engine: kernel.NewEngine(pool, kernel.Float32), x: inMemory(x), mean: p.Mean}
	for first, block := range data.blocks(byRows) {
		data.engine.Multiply(&kernel.Product{C: codes.RowRange(first, first+block.Rows), A: block, B: p.Components.T()})
	}
}

// Decode writes the row that each code stands for to x.
func (p *PCA) Decode(pool *parallel.Pool, x, codes kernel.Matrix) {
	kernel.NewEngine(pool, kernel.Float32).Multiply(&kernel.Product{C: x, A: codes, B: p.Components, Bias: p.Mean})
}
