package network

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
)

// sweep spreads a value-by-value kernel over a pool. Its pieces have a fixed
// length and their sums are added in order, so threads do not change a result.
type sweep struct {
	pool       *parallel.Pool
	activation Activation
	objective  Objective
	dst, src   []float32
	sums       []float64
	// addend is nil, or is added to src.
	addend []float32

	mover   mover
	out, in kernel.Matrix
	back    bool

	// The tasks are bound once, because binding allocates.
	activateTask, backwardTask, lossTask, addTask, moveTask func(worker, piece int)
}

const pieceLength = 2 * kernel.SumBlock

func newSweep(pool *parallel.Pool) *sweep {
	s := &sweep{pool: pool}
	s.activateTask = func(_, i int) { s.activation.Forward(piece(s.dst, i), piece(s.src, i)) }
	s.backwardTask = func(_, i int) { s.activation.Backward(piece(s.dst, i), piece(s.src, i)) }
	s.lossTask = func(_, i int) {
		s.sums[i] = s.objective.Loss.SumAndDelta(s.activation, piece(s.dst, i), piece(s.src, i), s.objective.Scale)
	}
	s.addTask = func(_, i int) {
		if s.addend == nil {
			copy(piece(s.dst, i), piece(s.src, i))
		} else {
			kernel.Combine(piece(s.dst, i), 1, piece(s.src, i), 1, piece(s.addend, i))
		}
	}
	s.moveTask = func(_, i int) { s.mover.move(s.out.Row(i), s.in.Row(i), s.back) }
	return s
}

func piece(values []float32, i int) []float32 {
	return values[i*pieceLength : min((i+1)*pieceLength, len(values))]
}

func (s *sweep) run(task func(worker, piece int), activation Activation, dst, src []float32) {
	s.activation, s.dst, s.src = activation, dst, src
	s.pool.Run(kernel.CeilDiv(len(dst), pieceLength), task)
}

func (s *sweep) activate(activation Activation, y, z []float32) {
	if activation != Linear {
		s.run(s.activateTask, activation, y, z)
	}
}

func (s *sweep) backward(activation Activation, delta, at []float32) {
	if activation != Linear {
		s.run(s.backwardTask, activation, delta, at)
	}
}

func (s *sweep) loss(activation Activation, objective Objective, z, target []float32) (total float64) {
	pieces := kernel.CeilDiv(len(z), pieceLength)
	s.objective, s.sums = objective, slices.Grow(s.sums[:0], pieces)[:pieces]
	s.run(s.lossTask, activation, z, target)
	for _, sum := range s.sums {
		total += sum
	}
	return total
}

// add sets dst to x + y, or to x if y is nil.
func (s *sweep) add(dst, x, y []float32) {
	s.addend = y
	s.run(s.addTask, Linear, dst, x)
}

func (s *sweep) move(op mover, out, in kernel.Matrix, back bool) {
	s.mover, s.out, s.in, s.back = op, out, in, back
	s.pool.Run(out.Rows, s.moveTask)
}
