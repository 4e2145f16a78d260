package optimize_test

import (
	"slices"
	"testing"

	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/optimize/optimizetest"
)

func TestConformance(t *testing.T) {
	for _, m := range append(optimize.Methods(), climberMethod) {
		t.Run(m.Name, func(t *testing.T) { optimizetest.Run(t, m) })
	}
}

type settings = map[string]float64

// A target is a loss that a method reaches on a function that it is made for, and
// misses when one of its mechanisms is turned off. So each target can fail.
var targets = []struct {
	method   optimize.Method
	function optimizetest.Function
	loss     float64
	handicap settings
}{
	{optimize.PSO(), sphere, 1e-8, settings{"social": 0}},
	{optimize.PSO(), ellipsoid, 1e-3, settings{"inertia": 1}},
	{optimize.PSO(), rosenbrock, 1.5, settings{"inertia": 0}},
	{optimize.ES(), sphere, 2e-3, settings{"step": 0}},
	{optimize.ES(), rosenbrock, 1.5, settings{"step": 0}},
	{optimize.GA(), sphere, 1e-8, settings{"alpha": 0}},
	{optimize.GA(), ellipsoid, 1e-3, settings{"tournament": 1}},
	{optimize.GA(), rastrigin, 0.5, settings{"mutation": 0}},
	{optimize.DE(), ellipsoid, 1e-8, settings{"weight": 0}},
	{optimize.DE(), rotated(ellipsoid), 1e-3, settings{"crossover": 0}},
	{optimize.SNES(), ellipsoid, 1e-8, settings{"sigma-rate": 0}},
	{optimize.SNES(), rastrigin, 0.5, settings{"sigma": 0.05}},
	{optimize.OpenES(), sphere, 1e-8, settings{"rate": 0}},
	{optimize.OpenES(), rastrigin, 0.5, settings{"sigma": 0.05}},
	{optimize.CMAES(), rotated(ellipsoid), 1e-6, settings{"full": 0}},
	{optimize.CMAES(), rotated(rosenbrock), 1e-8, settings{"full": 0}},
	{optimize.CMAES(), rotated(rastrigin), 1.5, settings{"restarts": 0}},
}

const dimension = 6

var sphere, ellipsoid, rosenbrock, rastrigin = optimizetest.Sphere(), optimizetest.Ellipsoid(), optimizetest.Rosenbrock(), optimizetest.Rastrigin()

func rotated(f optimizetest.Function) optimizetest.Function {
	return optimizetest.Rotated(f, optimizetest.Rotation(dimension))
}

// medianLoss is that of five seeds, so that no target rests on one seed's luck.
func medianLoss(t *testing.T, m optimize.Method, f optimizetest.Function, set settings) float64 {
	losses := make([]float64, 5)
	for seed := range losses {
		p := optimize.Problem{Dimension: dimension, Lower: -5, Upper: 5, Evaluations: 30_000, Settings: set, Seed: uint64(seed)}
		result, err := optimize.Minimize(t.Context(), m, p, f.Loss)
		if err != nil {
			t.Fatal(err)
		}
		losses[seed] = result.Loss
	}
	slices.Sort(losses)
	return losses[len(losses)/2]
}

func TestConvergenceBudgets(t *testing.T) {
	tested := map[string]bool{}
	for _, c := range targets {
		tested[c.method.Name] = true
		got, handicapped := medianLoss(t, c.method, c.function, nil), medianLoss(t, c.method, c.function, c.handicap)
		if !(got <= c.loss && c.loss < handicapped) {
			t.Errorf("%s reached %.3g on %s, and %.3g with %v; the target of %.3g should lie between",
				c.method.Name, got, c.function.Name, handicapped, c.handicap, c.loss)
		}
	}
	for _, m := range optimize.Methods() {
		if !tested[m.Name] {
			t.Errorf("%s has no target", m.Name)
		}
	}
}
