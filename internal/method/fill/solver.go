package fill

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// A solver finds a [model.Filler]'s linear estimates as roughly as training may have them. It runs conjugate
// gradients in float32 for all rows of a batch in step. Its matrices are transposed, so each row has a vector's lane.
type solver struct {
	engine                                      *kernel.Engine
	z, mask, residual, direction, product, code []float32
	// These have a value for each row of the batch.
	size, before, length, start []float32
}

// estimate sets dst to the rows of x, with estimates where unknown is 1.
func (s *solver) estimate(f *model.Filler, dst, x, unknown kernel.Matrix) {
	// It ends when the squared residuals have fallen to this share, on average.
	const tolerance, mostSteps = 1e-4, 50
	const farthest = 1e6 // standard deviations, so that squares stay finite
	matrix := func(room *[]float32) kernel.Matrix { return reshape(room, x.Cols, x.Rows) }
	z, mask, residual, direction, product := matrix(&s.z), matrix(&s.mask), matrix(&s.residual), matrix(&s.direction), matrix(&s.product)
	size, before, length, start := kernel.Resize(&s.size, x.Rows), kernel.Resize(&s.before, x.Rows), kernel.Resize(&s.length, x.Rows), kernel.Resize(&s.start, x.Rows)
	kernel.Copy(z, x.T())
	kernel.Copy(mask, unknown.T())
	kernel.Clamp(length, 1, 1)
	for i := range z.Rows {
		kernel.Combine(z.Row(i), 1/f.Spread[i], z.Row(i), -f.Centre[i]/f.Spread[i], length)
	}
	kernel.MulAdd(z.Data, z.Data, -1, z.Data, mask.Data)
	kernel.Clamp(z.Data, -farthest, farthest)

	s.project(f, residual, z, mask)
	copy(direction.Data, residual.Data)
	dots(size, residual, residual)
	kernel.Combine(start, 1, size, 10*negligible/tolerance, length)
	kernel.Div(start, length, start)
	for step := 0; step < mostSteps && kernel.Dot(size, start) > tolerance*float64(x.Rows); step++ {
		s.project(f, product, direction, mask)
		kernel.Combine(product.Data, 1, direction.Data, -1, product.Data)
		dots(length, direction, product)
		kernel.Div(length, size, length)
		for i := range z.Rows {
			kernel.MulAdd(z.Row(i), z.Row(i), 1, length, direction.Row(i))
			kernel.MulAdd(residual.Row(i), residual.Row(i), -1, length, product.Row(i))
		}
		size, before = before, size
		dots(size, residual, residual)
		kernel.Div(before, size, before)
		for i := range z.Rows {
			kernel.MulAdd(direction.Row(i), residual.Row(i), 1, before, direction.Row(i))
		}
	}
	kernel.Clamp(length, 1, 1)
	for i := range z.Rows {
		kernel.Combine(z.Row(i), f.Spread[i], z.Row(i), f.Centre[i], length)
	}
	kernel.Copy(dst, z.T())
	kernel.Mul(dst.Data, 1, dst.Data, unknown.Data)
	kernel.MulAdd(z.Data, x.Data, -1, x.Data, unknown.Data)
	kernel.Axpy(dst.Data, 1, z.Data)
}

// project sets dst to U·Uᵀ·z where mask is 1.
func (s *solver) project(f *model.Filler, dst, z, mask kernel.Matrix) {
	basis, code := kernel.View(f.Basis, z.Rows, f.Rank), reshape(&s.code, f.Rank, z.Cols)
	s.engine.Multiply(&kernel.Product{C: code, A: basis.T(), B: z})
	s.engine.Multiply(&kernel.Product{C: dst, A: basis, B: code})
	kernel.Mul(dst.Data, 1, dst.Data, mask.Data)
}

// negligible is added to every sum, so that a row that is solved divides by no zero.
const negligible = 1e-12

// dots sets dst to the products of the columns of x and y.
func dots(dst []float32, x, y kernel.Matrix) {
	kernel.Clamp(dst, negligible, negligible)
	for i := range x.Rows {
		kernel.MulAdd(dst, dst, 1, x.Row(i), y.Row(i))
	}
}
