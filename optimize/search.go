package optimize

import (
	"errors"
	"fmt"
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/memory"
)

// ErrNoFiniteLoss reports that every loss of the first generation was NaN or infinite.
var ErrNoFiniteLoss = errors.New("every loss in the first generation is NaN or infinite")

// A Search is a run of a Method on a Problem. Each generation is either one call
// of Step, or a call of Ask for every candidate and then one of Tell.
type Search struct {
	method    string
	problem   Problem
	optimizer Optimizer

	generation int64
	best       []float32
	bestLoss   float64

	candidates [][]float32
	losses     []float64
	loss       func(worker int, x []float32) float64
	scoreTask  func(worker, i int) // bound once, so that Step allocates nothing
}

// NewSearch starts a run. It refuses one that would not fit in memory.
func NewSearch(m Method, p Problem) (*Search, error) {
	p, err := m.Resolve(p)
	if err != nil {
		return nil, err
	}
	if err := memory.Check(m.Memory(p)); err != nil {
		return nil, fmt.Errorf("%s with %d candidates of %d numbers %w; lower the population or the dimension",
			m.Name, p.Population, p.Dimension, err)
	}
	s := &Search{
		method:     m.Name,
		best:       make([]float32, p.Dimension),
		bestLoss:   math.Inf(1),
		candidates: make([][]float32, p.Population),
		losses:     make([]float64, p.Population),
	}
	if p.Progress == nil {
		p.Progress = s.progress
	}
	s.problem, s.scoreTask = p, s.score
	if p.Bounds != nil {
		s.optimizer, err = newBoxed(m, p)
	} else {
		s.optimizer, err = m.New(p)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.Name, err)
	}
	return s, nil
}

// Population is the number of candidates in each generation.
func (s *Search) Population() int { return s.problem.Population }

// Generations counts the finished generations.
func (s *Search) Generations() int64 { return s.generation }

// Evaluations counts the losses told so far.
func (s *Search) Evaluations() int64 { return s.generation * int64(s.Population()) }

// Converged reports whether the optimiser is a [Converger] that has converged.
func (s *Search) Converged() bool { return hasConverged(s.optimizer) }

// Best returns the candidate with the lowest loss so far, the earliest among
// equals. The slice is overwritten by later generations. Before the first
// generation the loss is +Inf.
func (s *Search) Best() (x []float32, loss float64) { return s.best, s.bestLoss }

// Ask returns candidate i of this generation, to be read until Tell and never
// written. It is safe to call concurrently for distinct i.
func (s *Search) Ask(i int) []float32 {
	if s.candidates[i] == nil {
		s.candidates[i] = s.optimizer.Ask(i)
	}
	return s.candidates[i]
}

// Tell ends the generation with the loss of each candidate. NaN and infinite
// losses rank last.
func (s *Search) Tell(losses []float64) error {
	if len(losses) != s.Population() {
		return fmt.Errorf("got %d losses for %d candidates", len(losses), s.Population())
	}
	winner := 0
	for i, loss := range losses {
		if got := len(s.candidates[i]); got != s.problem.Dimension {
			return fmt.Errorf("candidate %d was not asked for, or has %d coordinates instead of %d", i, got, s.problem.Dimension)
		}
		if !kernel.Finite(loss) {
			loss = math.Inf(1)
		}
		s.losses[i] = loss
		if loss < s.losses[winner] {
			winner = i
		}
	}
	if s.losses[winner] < s.bestLoss {
		s.bestLoss = s.losses[winner]
		copy(s.best, s.candidates[winner])
	}
	if !kernel.Finite(s.bestLoss) {
		return ErrNoFiniteLoss
	}
	s.optimizer.Tell(s.losses)
	clear(s.candidates)
	s.generation++
	return nil
}

// Step runs one generation on the problem's Runner. Each candidate is scored by
// the worker that made it, while it is in that worker's cache.
func (s *Search) Step(loss func(worker int, x []float32) float64) error {
	s.loss = loss
	s.problem.Runner.Run(s.Population(), s.scoreTask)
	return s.Tell(s.losses)
}

func (s *Search) score(worker, i int) {
	// Tell reports a candidate of the wrong length; the loss need not survive one.
	if x := s.Ask(i); len(x) == s.problem.Dimension {
		s.losses[i] = s.loss(worker, x)
	}
}

func (s *Search) progress() float64 {
	if s.problem.Evaluations == 0 {
		return 0
	}
	return min(1, float64(s.Evaluations())/float64(s.problem.Evaluations))
}
