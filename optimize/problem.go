package optimize

import (
	"cmp"
	"errors"
	"fmt"
)

// unbounded stands for no bound. It is small enough that sums and squares of
// coordinates stay finite in float32.
const unbounded = 1e15

// A Problem says where to search, and with what means. Only one of Dimension,
// Start and Bounds is required.
type Problem struct {
	Dimension int // the length of a candidate; that of Start or Bounds by default

	// Start is the centre of the first generation, and one of its candidates.
	// Without it the centre is the middle of bounds that the run is scaled to, or
	// else the origin, or a point inside bounds that exclude it.
	Start []float32

	// Lower and Upper bound every coordinate. Both zero means no bounds.
	Lower, Upper float32

	// Bounds gives each coordinate finite bounds of its own, in place of Lower and
	// Upper. The run is then scaled to them, as described at [Minimize].
	Bounds []Interval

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

	scaleToBounds bool // also to Lower and Upper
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
	p.Dimension = cmp.Or(p.Dimension, len(p.Start), len(p.Bounds))
	if p.Bounds != nil {
		common, err := commonBounds(p.Bounds)
		if err != nil {
			return p, err
		}
		p.Lower, p.Upper, p.scaleToBounds = common.Lower, common.Upper, true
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

// scale is the width of the bounds that the run is scaled to, or 0.
func (p Problem) scale() float64 {
	if !p.scaleToBounds || p.Lower == -unbounded || p.Upper == unbounded {
		return 0
	}
	return Interval{p.Lower, p.Upper}.width()
}

func (p Problem) check() error {
	switch {
	case p.Dimension < 1:
		return errors.New("the problem needs a positive Dimension, a Start or Bounds")
	case p.Start != nil && len(p.Start) != p.Dimension:
		return fmt.Errorf("the start has %d coordinates, but the dimension is %d", len(p.Start), p.Dimension)
	case p.Bounds != nil && len(p.Bounds) != p.Dimension:
		return fmt.Errorf("there are bounds for %d coordinates, but the dimension is %d", len(p.Bounds), p.Dimension)
	case !(p.Lower < p.Upper):
		return fmt.Errorf("the lower bound %v is not below the upper bound %v", p.Lower, p.Upper)
	case p.Evaluations < 0:
		return fmt.Errorf("the budget of %d evaluations is negative", p.Evaluations)
	}
	for i, x := range p.Start {
		b := Interval{p.Lower, p.Upper}
		if p.Bounds != nil {
			b = p.Bounds[i]
		}
		if !(b.Lower <= x && x <= b.Upper) {
			return fmt.Errorf("coordinate %d of the start is %v, outside the bounds [%v, %v]", i, x, b.Lower, b.Upper)
		}
	}
	return nil
}
