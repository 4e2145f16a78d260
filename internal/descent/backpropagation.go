package descent

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// Backpropagation is the Estimator that gives the exact gradient.
type Backpropagation struct {
	// Adjust, if not nil, may change the gradient for the network's outputs before it travels back.
	Adjust func(s *Step, delta kernel.Matrix)
}

// Estimate implements [Estimator].
func (b Backpropagation) Estimate(s *Step) network.Totals {
	totals := s.Pass.Forward(s.Params, s.Batch, s.Objective)
	if finite(totals) {
		if b.Adjust != nil {
			b.Adjust(s, s.Pass.OutputDelta())
		}
		s.Pass.Backward(s.Params, s.Gradient, false)
	}
	return totals
}

// Operand implements [Estimator].
func (Backpropagation) Operand(s *Step, layer, i int) kernel.Matrix { return s.Pass.Operand(layer, i) }

// Cost implements [Estimator].
func (Backpropagation) Cost() (evaluations, gradients int) { return 1, 1 }

// Trim returns a [Backpropagation.Adjust] that learns nothing from the given
// share of each batch, the rows with the largest errors.
func Trim(share float64) func(*Step, kernel.Matrix) {
	var errors, largest []float32
	return func(_ *Step, delta kernel.Matrix) {
		errors = errors[:0]
		for i := range delta.Rows {
			errors = append(errors, float32(kernel.Dot(delta.Row(i), delta.Row(i))))
		}
		dropped := delta.Rows - max(int(float64(delta.Rows)*(1-share)), 1)
		limit := nthLargest(errors, kernel.Resize(&largest, dropped+1))
		for i, e := range errors {
			if e > limit {
				clear(delta.Row(i))
			}
		}
	}
}

// nthLargest returns the least of the len(room) largest values. Those are few
// and not negative, so it need not sort them all.
func nthLargest(values, room []float32) float32 {
	clear(room) // rising
	for _, v := range values {
		if v > room[0] {
			i := 1
			for ; i < len(room) && room[i] < v; i++ {
				room[i-1] = room[i]
			}
			room[i-1] = v
		}
	}
	return room[0]
}
