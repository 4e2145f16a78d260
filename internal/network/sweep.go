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

	// The tasks are bound once, because binding allocates.
	activateTask, backwardTask, lossTask func(worker, piece int)
}

const pieceLength = 2 * kernel.SumBlock

func (s *sweep) attach(pool *parallel.Pool) {
	s.pool = pool
	s.activateTask = func(_, i int) { s.activation.Forward(piece(s.dst, i), piece(s.src, i)) }
	s.backwardTask = func(_, i int) { s.activation.Backward(piece(s.dst, i), piece(s.src, i)) }
	s.lossTask = func(_, i int) {
		s.sums[i] = s.objective.Loss.SumAndDelta(s.activation, piece(s.dst, i), piece(s.src, i), s.objective.Scale)
	}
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
