package fill

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// A solver finds a [model.Filler]'s linear estimates as roughly as training may have them. It takes the
// equations of a whole batch for one system, so that each step of conjugate gradients is a few long loops.
type solver struct {
	engine                                            *kernel.Engine
	scale, residual, scaled, direction, product, code []float32
}

// equations are those of a filler, laid out for batches.
type equations struct {
	// jacobi is their inverse diagonal, which evens out features that others all but determine.
	jacobi []float32
	// basis is U. If it has at least half as many columns as rows, it is left out and last is U·Uᵀ, which else is Uᵀ.
	basis, last kernel.Matrix
}

func newEquations(f *model.Filler) (e equations) {
	const least = 1e-5
	width := len(f.Centre)
	basis := kernel.View(f.Basis, width, f.Rank)
	for i := range width {
		e.jacobi = append(e.jacobi, float32(1/max(1-kernel.Dot(basis.Row(i), basis.Row(i)), least)))
	}
	if width <= 2*f.Rank {
		e.last = kernel.NewMatrix(width, width)
		kernel.NewEngine(nil, kernel.Float32).Multiply(&kernel.Product{C: e.last, A: basis, B: basis.T()})
		return e
	}
	e.basis, e.last = basis, kernel.NewMatrix(f.Rank, width)
	kernel.Copy(e.last, basis.T())
	return e
}

// estimate writes estimates into standardised rows where unknown is 1.
func (s *solver) estimate(e *equations, z, unknown kernel.Matrix) {
	// It ends when the squared residual has fallen to this share.
	const tolerance, mostSteps = 1e-4, 50
	size := len(z.Data)
	scale, residual, scaled := kernel.Resize(&s.scale, size), kernel.Resize(&s.residual, size), kernel.Resize(&s.scaled, size)
	direction, product := kernel.Resize(&s.direction, size), kernel.Resize(&s.product, size)
	for i := range z.Rows {
		kernel.Mul(scale[i*z.Cols:][:z.Cols], 1, unknown.Row(i), e.jacobi)
	}
	kernel.MulAdd(z.Data, z.Data, -1, z.Data, unknown.Data)
	s.project(e, residual, z.Data)
	// The residuals of known features mean nothing, and scale has zeros there.
	kernel.Mul(direction, 1, scale, residual)
	left := kernel.Dot(residual, direction)
	for step, goal := 0, tolerance*left; step < mostSteps && left > goal; step++ {
		s.project(e, product, direction)
		kernel.Combine(product, 1, direction, -1, product)
		length, before := float32(left/kernel.Dot(direction, product)), left
		kernel.Axpy(z.Data, length, direction)
		kernel.Axpy(residual, -length, product)
		kernel.Mul(scaled, 1, scale, residual)
		left = kernel.Dot(residual, scaled)
		kernel.Combine(direction, 1, scaled, float32(left/before), direction)
	}
}

// project sets each row of dst to U·Uᵀ times that of z.
func (s *solver) project(e *equations, dst, z []float32) {
	count := len(z) / e.last.Cols
	x := kernel.View(z, count, e.last.Cols)
	if e.basis.Data != nil {
		code := kernel.Reshape(&s.code, count, e.basis.Cols)
		s.engine.Multiply(&kernel.Product{C: code, A: x, B: e.basis})
		x = code
	}
	s.engine.Multiply(&kernel.Product{C: kernel.View(dst, count, e.last.Cols), A: x, B: e.last})
}
