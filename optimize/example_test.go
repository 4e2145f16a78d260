package optimize_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evoae/evoae/optimize"
)

// distance is least at (3, -1).
func distance(x []float32) float64 { return math.Hypot(float64(x[0]-3), float64(x[1]+1)) }

func ExampleMinimize() {
	problem := optimize.Problem{Dimension: 2, Lower: -10, Upper: 10, Evaluations: 10_000}
	result, err := optimize.Minimize(context.Background(), optimize.SNES(), problem, distance)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", result.X)
	// Output: [3.000 -1.000]
}

// Each coordinate may have bounds of its own, to which the steps are scaled.
func ExampleCMAES() {
	problem := optimize.Problem{
		Bounds:   []optimize.Interval{{Lower: 0, Upper: 1000}, {Lower: -2, Upper: 0}},
		Settings: map[string]float64{"restarts": 1},
	}
	result, err := optimize.Minimize(context.Background(), optimize.CMAES(), problem, distance)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f, %s\n", result.X, result.Stop)
	// Output: [3.000 -1.000], converged
}

func ExampleSearch() {
	search, err := optimize.NewSearch(optimize.PSO(), optimize.Problem{
		Dimension: 2, Population: 20, Settings: map[string]float64{"inertia": 0.6, "velocity": 1},
	})
	if err != nil {
		log.Fatal(err)
	}
	losses := make([]float64, search.Population())
	for range 100 {
		for i := range losses {
			losses[i] = distance(search.Ask(i))
		}
		if err := search.Tell(losses); err != nil {
			log.Fatal(err)
		}
	}
	x, _ := search.Best()
	fmt.Printf("%.3f\n", x)
	// Output: [3.000 -1.000]
}

// climber is a hill climber: each generation scatters around the last one's best.
type climber struct {
	problem    optimize.Problem
	generation uint64
	centre     []float32
	candidates [][]float32
}

func newClimber(p optimize.Problem) (optimize.Optimizer, error) {
	c := &climber{problem: p, centre: make([]float32, p.Dimension), candidates: make([][]float32, p.Population)}
	copy(c.centre, p.Start)
	for i := range c.candidates {
		c.candidates[i] = make([]float32, p.Dimension)
	}
	return c, nil
}

func (c *climber) Ask(i int) []float32 {
	rng := rand.New(rand.NewPCG(c.problem.Seed, c.generation<<32|uint64(i)))
	step := c.problem.Settings["step"]
	if i == 0 {
		step = 0 // the centre competes too
	}
	for j, x := range c.centre {
		c.candidates[i][j] = max(c.problem.Lower, min(x+float32(step*rng.NormFloat64()), c.problem.Upper))
	}
	return c.candidates[i]
}

func (c *climber) Tell(losses []float64) {
	copy(c.centre, c.candidates[slices.Index(losses, slices.Min(losses))])
	c.generation++
}

func (c *climber) State() []any { return []any{&c.generation, c.centre} }

var climberMethod = optimize.Method{
	Name: "climber", Population: 20, New: newClimber,
	Settings: []optimize.Setting{{Name: "step", Help: "standard deviation of a step", Default: 0.1}},
}

// A Method of your own works wherever a built-in one does, training and studies included.
func ExampleMethod() {
	result, err := optimize.Minimize(context.Background(), climberMethod, optimize.Problem{Dimension: 2}, distance)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", result.X)
	// Output: [3.0 -1.0]
}
