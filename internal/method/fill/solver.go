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

// jacobi returns the inverse diagonal of a filler's equations, which evens out features that others all but determine.
func jacobi(f *model.Filler) []float32 {
	const least = 1e-5
	inverse := make([]float32, len(f.Centre))
	for i := range inverse {
		basis := f.Basis[i*f.Rank:][:f.Rank]
		inverse[i] = float32(1 / max(1-kernel.Dot(basis, basis), least))
	}
	return inverse
}

// estimate writes estimates into standardised rows where unknown is 1.
func (s *solver) estimate(f *model.Filler, jacobi []float32, z, unknown kernel.Matrix) {
	// It ends when the squared residual has fallen to this share.
	const tolerance, mostSteps = 1e-4, 50
	size := len(z.Data)
	scale, residual, scaled := kernel.Resize(&s.scale, size), kernel.Resize(&s.residual, size), kernel.Resize(&s.scaled, size)
	direction, product := kernel.Resize(&s.direction, size), kernel.Resize(&s.product, size)
	for i := range z.Rows {
		kernel.Mul(scale[i*z.Cols:][:z.Cols], 1, unknown.Row(i), jacobi)
	}
	kernel.MulAdd(z.Data, z.Data, -1, z.Data, unknown.Data)
	s.project(f, residual, z.Data)
	// The residuals of known features mean nothing, and scale has zeros there.
	kernel.Mul(direction, 1, scale, residual)
	left := kernel.Dot(residual, direction)
	for step, goal := 0, tolerance*left; step < mostSteps && left > goal; step++ {
		s.project(f, product, direction)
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
func (s *solver) project(f *model.Filler, dst, z []float32) {
	width := len(f.Centre)
	count := len(z) / width
	basis, code := kernel.View(f.Basis, width, f.Rank), kernel.Reshape(&s.code, count, f.Rank)
	s.engine.Multiply(&kernel.Product{C: code, A: kernel.View(z, count, width), B: basis})
	s.engine.Multiply(&kernel.Product{C: kernel.View(dst, count, width), A: code, B: basis.T()})
}
