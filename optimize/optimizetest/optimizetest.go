// Package optimizetest checks that an [optimize.Method] keeps the contract that
// training, checkpoints and studies rely on. Call [Run] from a test, and run
// that test with -race too.
package optimizetest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/optimize"
)

// Run checks m with its default settings, each rule in a subtest.
func Run(t *testing.T, m optimize.Method) {
	t.Helper()
	for _, rule := range rules {
		t.Run(rule.name, func(t *testing.T) {
			if err := rule.check(m); err != nil {
				t.Error(err)
			}
		})
	}
}

var rules = []struct {
	name  string
	check func(optimize.Method) error
}{
	{"improves", improves},
	{"follows its seed alone", followsSeed},
	{"resumes", resumes},
	{"stays finite and in bounds", staysInBounds},
	{"ranks bad losses last", survivesBadLosses},
	{"scores the start", scoresStart},
	{"takes small and odd sizes", takesSmallSizes},
}

// smallProblem has a dimension that fills no whole number of SIMD vectors.
func smallProblem() optimize.Problem {
	return optimize.Problem{Dimension: 11, Lower: -5, Upper: 5, Seed: 1, Evaluations: 20_000}
}

// A trial is a search that checks every candidate, and remembers the last generation.
type trial struct {
	*optimize.Search
	problem optimize.Problem
	last    [][]float32
}

func start(m optimize.Method, p optimize.Problem) (*trial, error) {
	search, err := optimize.NewSearch(m, p)
	if err != nil {
		return nil, err
	}
	t := &trial{search, p, make([][]float32, search.Population())}
	if p.Runner == nil {
		t.problem.Runner = (*parallel.Pool)(nil)
	}
	return t, nil
}

// run starts a trial and advances it.
func run(m optimize.Method, p optimize.Problem, generations int, loss func([]float32) float64) (*trial, error) {
	t, err := start(m, p)
	if err != nil {
		return nil, err
	}
	return t, t.advance(generations, loss)
}

func (t *trial) advance(generations int, loss func([]float32) float64) error {
	losses := make([]float64, t.Population())
	for range generations {
		t.problem.Runner.Run(t.Population(), func(_, i int) { t.last[i] = append(t.last[i][:0], t.Ask(i)...) })
		for i, x := range t.last {
			if err := t.checkCandidate(i); err != nil {
				return fmt.Errorf("generation %d, candidate %d: %w", t.Generations(), i, err)
			}
			losses[i] = loss(x)
		}
		if err := t.Tell(losses); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) checkCandidate(i int) error {
	for j, x := range t.last[i] {
		if !(t.problem.Lower <= x && x <= t.problem.Upper) {
			return fmt.Errorf("coordinate %d is %v, outside [%v, %v]", j, x, t.problem.Lower, t.problem.Upper)
		}
	}
	if !slices.Equal(t.last[i], t.Ask(i)) {
		return errors.New("it changed before Tell")
	}
	return nil
}

func (t *trial) equal(other *trial) bool { return slices.EqualFunc(t.last, other.last, slices.Equal) }

// spend halves the first generation's best loss within the budget, or fails.
func (t *trial) spend(loss func([]float32) float64) error {
	if err := t.advance(1, loss); err != nil {
		return err
	}
	_, first := t.Best()
	if err := t.advance(int(t.problem.Evaluations)/t.Population()-1, loss); err != nil {
		return err
	}
	if _, best := t.Best(); !(best <= first/2) {
		return fmt.Errorf("the best loss went from %.4g to %.4g in %d evaluations, and should at least halve", first, best, t.Evaluations())
	}
	return nil
}

func improves(m optimize.Method) error {
	for _, f := range []Function{Sphere(), Ellipsoid()} {
		if err := beatsChance(m, f.Loss); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return nil
}

// beatsChance compares a run with one that is told equal losses, since mere sampling improves too.
func beatsChance(m optimize.Method, loss func([]float32) float64) error {
	t, err := start(m, smallProblem())
	if err != nil {
		return err
	}
	if err := t.spend(loss); err != nil {
		return err
	}
	chance := math.Inf(1)
	_, err = run(m, smallProblem(), int(t.Generations()), func(x []float32) float64 {
		chance = min(chance, loss(x))
		return 1
	})
	if _, best := t.Best(); err == nil && !(best <= chance/2) {
		return fmt.Errorf("the best loss is %.4g, and should be at most half of the %.4g that it meets without being told any", best, chance)
	}
	return err
}

// backwards is a Runner that asks for the last candidate first.
type backwards struct{}

func (backwards) Run(n int, task func(worker, i int)) {
	for i := n - 1; i >= 0; i-- {
		task(0, i)
	}
}

func followsSeed(m optimize.Method) error {
	pool := parallel.NewPool(3)
	defer pool.Close()
	p := smallProblem()
	p.Dimension = 1100 // enough for a method to split its update
	want, err := run(m, p, 6, Sphere().Loss)
	if err != nil {
		return err
	}
	for _, c := range []struct {
		runner optimize.Runner
		seed   uint64
		fault  string
	}{
		{backwards{}, p.Seed, "the order of Ask changes the candidates"},
		{pool, p.Seed, "three threads change the candidates"},
		{nil, 0, "another seed gives the same candidates"},
	} {
		p.Runner, p.Seed = c.runner, c.seed
		got, err := run(m, p, 6, Sphere().Loss)
		if err != nil {
			return err
		}
		if got.equal(want) != (c.seed == want.problem.Seed) {
			return errors.New(c.fault)
		}
	}
	return nil
}

func resumes(m optimize.Method) error {
	const after = 8
	for _, before := range []int{0, 1, 2, 25} {
		unbroken, err := run(m, smallProblem(), before, Sphere().Loss)
		if err != nil {
			return err
		}
		resumed, err := start(m, smallProblem())
		if err != nil {
			return err
		}
		var saved bytes.Buffer
		if err := cmp.Or(unbroken.Save(&saved), resumed.Restore(&saved)); err != nil {
			return err
		}
		if err := cmp.Or(unbroken.advance(after, Sphere().Loss), resumed.advance(after, Sphere().Loss)); err != nil {
			return err
		}
		if !resumed.equal(unbroken) {
			return fmt.Errorf("a run resumed after %d generations differs from the unbroken one: State must list all that changes", before)
		}
	}
	return nil
}

func staysInBounds(m optimize.Method) error {
	outwards := func(x []float32) float64 { return float64(x[0] - x[1]) }
	flat := func([]float32) float64 { return 1 }
	for _, bounds := range [][2]float32{{-0.5, 0.5}, {2, 3}} {
		for _, loss := range []func([]float32) float64{outwards, flat} {
			p := smallProblem()
			p.Lower, p.Upper = bounds[0], bounds[1]
			if _, err := run(m, p, 300, loss); err != nil {
				return err
			}
		}
	}
	return nil
}

func survivesBadLosses(m optimize.Method) error {
	t, err := start(m, smallProblem())
	if err != nil {
		return err
	}
	calls, sphere := 0, Sphere().Loss
	bad := []float64{math.NaN(), math.Inf(1), math.Inf(-1)}
	err = t.spend(func(x []float32) float64 {
		// Every seventh loss is bad, and so is the whole of the third generation.
		if calls++; calls%7 == 0 || t.Generations() == 2 {
			return bad[calls%len(bad)]
		}
		return sphere(x)
	})
	if x, best := t.Best(); err == nil && best != sphere(x) {
		return fmt.Errorf("the best loss is %v, but its candidate scores %v", best, sphere(x))
	}
	return err
}

func scoresStart(m optimize.Method) error {
	p := smallProblem()
	p.Start = slices.Repeat([]float32{3}, p.Dimension)
	t, err := run(m, p, 1, Sphere().Loss)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(t.last, func(x []float32) bool { return slices.Equal(x, p.Start) }) {
		return errors.New("the first generation does not hold Problem.Start")
	}
	if err := t.advance(3, Sphere().Loss); err != nil {
		return err
	}
	if slices.Min(p.Start) != 3 || slices.Max(p.Start) != 3 {
		return errors.New("the run wrote to Problem.Start")
	}
	return nil
}

// takesSmallSizes accepts a refusal at the start, but no failure later.
func takesSmallSizes(m optimize.Method) error {
	for _, population := range []int{1, 2, 3, 4, 5, 57} {
		for _, dimension := range []int{1, 2, 17} {
			p := smallProblem()
			p.Population, p.Dimension = population, dimension
			if t, err := run(m, p, 5, Sphere().Loss); t != nil && err != nil {
				return fmt.Errorf("population %d, dimension %d: %w", population, dimension, err)
			}
		}
	}
	return nil
}
