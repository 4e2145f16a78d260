package optimize

import (
	"errors"
	"fmt"
)

// unbounded stands for no bound. It is small enough that sums and squares of
// coordinates stay finite in float32.
const unbounded = 1e15

// A Problem says where to search, and with what means. Only Dimension or Start
// is required.
type Problem struct {
	Dimension int // the length of a candidate; len(Start) by default

	// Start is the centre of the first generation, and one of its candidates.
	// Without it the centre is the origin, or a point inside bounds that exclude it.
	Start []float32

	// Lower and Upper bound every coordinate. Both zero means no bounds.
	Lower, Upper float32

	Population int                // candidates in a generation; the method's by default
	Settings   map[string]float64 // by the names in [Method.Settings]
	Seed       uint64

	// Evaluations is the budget, which schedules are stretched over.
	// Zero means that it is unknown.
	Evaluations int64

	// Progress gives schedules the share of the budget spent, from 0 to 1. Set it
	// where the budget is not Evaluations; otherwise a Search supplies it.
	Progress func() float64

	// Threads is the number of goroutines on which [Minimize] calls the loss,
	// unless there is a Runner. The default is one.
	Threads int

	// Runner spreads a Search's work over threads. By default the caller does it all.
	Runner Runner
}

// A Runner calls task for each i below n, perhaps concurrently, and waits for
// all calls. Calls that overlap in time get different values of worker.
type Runner interface {
	Run(n int, task func(worker, i int))
}

type serial struct{}

func (serial) Run(n int, task func(worker, i int)) {
	for i := range n {
		task(0, i)
	}
}

func (p Problem) withDefaults() (Problem, error) {
	if p.Dimension == 0 {
		p.Dimension = len(p.Start)
	}
	if p.Lower == 0 && p.Upper == 0 {
		p.Lower, p.Upper = -unbounded, unbounded
	}
	p.Lower, p.Upper = max(p.Lower, -unbounded), min(p.Upper, unbounded)
	if p.Runner == nil {
		p.Runner = serial{}
	}
	return p, p.check()
}

func (p Problem) check() error {
	switch {
	case p.Dimension < 1:
		return errors.New("the problem needs a positive Dimension, or a Start")
	case p.Start != nil && len(p.Start) != p.Dimension:
		return fmt.Errorf("the start has %d coordinates, but the dimension is %d", len(p.Start), p.Dimension)
	case !(p.Lower < p.Upper):
		return fmt.Errorf("the lower bound %v is not below the upper bound %v", p.Lower, p.Upper)
	case p.Evaluations < 0:
		return fmt.Errorf("the budget of %d evaluations is negative", p.Evaluations)
	}
	for i, x := range p.Start {
		if !(p.Lower <= x && x <= p.Upper) {
			return fmt.Errorf("coordinate %d of the start is %v, outside the bounds [%v, %v]", i, x, p.Lower, p.Upper)
		}
	}
	return nil
}
