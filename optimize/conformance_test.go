package optimize_test

import (
	"testing"

	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/optimize/optimizetest"
)

func TestConformance(t *testing.T) {
	for _, m := range append(optimize.Methods(), climberMethod) {
		t.Run(m.Name, func(t *testing.T) { optimizetest.Run(t, m) })
	}
}

// Each target lies above the worst loss of six seeds. A method that is not listed
// must meet the loosest ones.
func TestConvergenceBudgets(t *testing.T) {
	functions := []optimizetest.Function{optimizetest.Sphere(), optimizetest.Ellipsoid(), optimizetest.Rosenbrock(), optimizetest.Rastrigin()}
	targets := map[string][]float64{
		"pso":     {1e-8, 1e-5, 0.5, 12},
		"es":      {1e-3, 200, 1, 20},
		"ga":      {1e-3, 0.1, 6, 5},
		"snes":    {1e-12, 1e-6, 3, 2},
		"open-es": {1e-6, 600, 2, 10},
		"de":      {1e-12, 1e-6, 5, 8},
	}
	for _, m := range optimize.Methods() {
		want, ok := targets[m.Name]
		if !ok {
			want = []float64{1e-3, 600, 5, 20}
		}
		for i, f := range functions {
			p := optimize.Problem{Dimension: 6, Lower: -5, Upper: 5, Evaluations: 30_000}
			if f.Name == "rastrigin" && m.Local { // the default is too narrow to see past a local minimum
				p.Settings = map[string]float64{"sigma": 1}
			}
			optimizetest.Converges(t, m, p, f, want[i])
		}
	}
}
