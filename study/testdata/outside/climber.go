// Package climber is a researcher's own optimiser. It is tested as a module of its own.
package climber

import (
	"math"
	"math/rand/v2"

	"github.com/evoae/evoae/optimize"
)

// Method is a (1+λ) hill climber.
var Method = optimize.Method{
	Name: "climber", Population: 20,
	Settings: []optimize.Setting{{Name: "step", Default: 0.05, Max: 10}},
	New: func(p optimize.Problem) (optimize.Optimizer, error) {
		c := &climber{Problem: p, best: make([]float32, p.Dimension), loss: math.Inf(1)}
		copy(c.best, p.Start)
		for range p.Population {
			c.children = append(c.children, make([]float32, p.Dimension))
		}
		return c, nil
	},
}

type climber struct {
	optimize.Problem
	children   [][]float32
	best       []float32
	loss       float64
	generation uint64
}

func (c *climber) Ask(i int) []float32 {
	var random rand.PCG
	random.Seed(c.Seed, c.generation*uint64(c.Population)+uint64(i))
	step := float32(c.Settings["step"])
	if c.generation == 0 && i == 0 {
		step = 0 // The start is a candidate too.
	}
	for k, x := range c.best {
		jump := float32(int32(random.Uint64())) / math.MaxInt32
		c.children[i][k] = min(max(x+step*jump, c.Lower), c.Upper)
	}
	return c.children[i]
}

func (c *climber) Tell(losses []float64) {
	for i, loss := range losses {
		if loss < c.loss {
			c.loss = loss
			copy(c.best, c.children[i])
		}
	}
	c.generation++
}

func (c *climber) State() []any { return []any{c.best, &c.loss, &c.generation} }
