package optimize

import (
	"cmp"
	"context"
	"fmt"

	"github.com/evoae/evoae/internal/parallel"
)

// A Result is the best candidate of a run.
type Result struct {
	X           []float32
	Loss        float64
	Evaluations int64
	Stop        StopReason
}

// A StopReason says why [Minimize] ended.
type StopReason string

// The reasons. A run that ends with an error has none, unless its context ended.
const (
	BudgetSpent StopReason = "budget spent"
	Converged   StopReason = "converged" // by the word of a [Converger]
	Cancelled   StopReason = "cancelled"
)

// Minimize searches for the x with the lowest loss, in as many whole generations
// as fit p.Evaluations, or until the method has converged. The default budget is
// the method's, or a thousand generations. The loss must not change or keep x.
//
// The run is scaled to finite bounds: the first generation covers them, and the
// default steps are shares of their width. Settings that p gives stay as they are.
// Where the bounds differ by coordinate, a step is that of the widest coordinate,
// and the others take the same share of their own widths.
//
// If ctx ends first, Minimize returns the best so far along with the cause.
func Minimize(ctx context.Context, m Method, p Problem, loss func(x []float32) float64) (Result, error) {
	if p.Runner == nil && p.Threads > 1 {
		pool := parallel.NewPool(p.Threads)
		defer pool.Close()
		p.Runner = pool
	}
	p.scaleToBounds = true
	p, err := m.Resolve(p)
	if err != nil {
		return Result{}, err
	}
	if p.Evaluations == 0 {
		p.Evaluations = cmp.Or(m.defaults(p).Evaluations, 1000*int64(p.Population))
	}
	if p.Evaluations < int64(p.Population) {
		return Result{}, fmt.Errorf("%d evaluations do not cover one generation of %d", p.Evaluations, p.Population)
	}
	search, err := NewSearch(m, p)
	if err != nil {
		return Result{}, err
	}
	score := func(_ int, x []float32) float64 { return loss(x) }
	var stop StopReason
	for stop == "" && err == nil {
		switch {
		case search.Converged():
			stop = Converged
		case search.Generations() >= p.Evaluations/int64(p.Population):
			stop = BudgetSpent
		case ctx.Err() != nil:
			stop, err = Cancelled, context.Cause(ctx)
		default:
			err = search.Step(score)
		}
	}
	x, best := search.Best()
	return Result{X: x, Loss: best, Evaluations: search.Evaluations(), Stop: stop}, err
}
