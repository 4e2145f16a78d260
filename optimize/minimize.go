package optimize

import (
	"context"
	"fmt"

	"github.com/evoae/evoae/internal/parallel"
)

// A Result is the best candidate of a run.
type Result struct {
	X           []float32
	Loss        float64
	Evaluations int64
}

// Minimize searches for the x with the lowest loss, in as many whole generations
// as fit p.Evaluations, or in a thousand. The loss must not change or keep x.
//
// If ctx ends first, Minimize returns the best so far along with the cause.
func Minimize(ctx context.Context, m Method, p Problem, loss func(x []float32) float64) (Result, error) {
	if p.Runner == nil && p.Threads > 1 {
		pool := parallel.NewPool(p.Threads)
		defer pool.Close()
		p.Runner = pool
	}
	p, err := m.Resolve(p)
	if err != nil {
		return Result{}, err
	}
	if p.Evaluations == 0 {
		p.Evaluations = 1000 * int64(p.Population)
	}
	if p.Evaluations < int64(p.Population) {
		return Result{}, fmt.Errorf("%d evaluations do not cover one generation of %d", p.Evaluations, p.Population)
	}
	search, err := NewSearch(m, p)
	if err != nil {
		return Result{}, err
	}
	score := func(_ int, x []float32) float64 { return loss(x) }
	for err == nil && search.Generations() < p.Evaluations/int64(p.Population) {
		if err = context.Cause(ctx); err == nil {
			err = search.Step(score)
		}
	}
	x, best := search.Best()
	return Result{X: x, Loss: best, Evaluations: search.Evaluations()}, err
}
