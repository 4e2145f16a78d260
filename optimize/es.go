package optimize

import "github.com/evoae/evoae/internal/kernel"

// ES is a (μ+λ) evolution strategy, with λ the population. A child is a random
// parent with a uniform step added to each coordinate. The best of parents and
// children are the next parents, and children win ties.
//
// Okada (2020) compares PSO with an ES but does not describe it, so the defaults
// are this package's own, chosen to give that paper's errors.
func ES() Method {
	return Method{
		Name: "es", Summary: "(μ+λ) evolution strategy with uniform steps",
		Population: 100, MinPopulation: 1,
		Settings: []Setting{
			{Name: "parents", Help: "survivors of each generation, at most the population", Default: 10, Min: 1, Max: largestSetting, Whole: true},
			{Name: "step", Help: "largest change of a coordinate", Default: 0.05, Max: largestSetting},
			spreadSetting(),
		},
		Defaults: func(_ int, width float64) Defaults {
			return scaled(width, map[string]float64{"spread": coveringSpread * width, "step": 0.01 * width})
		},
		Vectors: func(p Problem) int { return p.Population + esParents(p) + 1 },
		New:     newES,
	}
}

func esParents(p Problem) int { return min(int(p.Settings["parents"]), p.Population) }

type es struct {
	run
	step float32
	all  scored // the children, then the parents
}

func newES(p Problem) (Optimizer, error) {
	o := &es{run: newRun(p)}
	o.step, o.all = o.setting("step"), o.scored(p.Population+esParents(p))
	return o, nil
}

func (o *es) parents() [][]float32 { return o.all.genomes[o.Population:] }

func (o *es) Ask(i int) []float32 {
	child := o.all.genomes[i]
	if o.generation == 0 {
		return o.scatter(child, i)
	}
	key := o.key(i)
	choice := key.Stream()
	parent := o.parents()[choice.IntN(len(o.parents()))]
	kernel.Jitter(child, parent, key.With(0), o.step, o.Lower, o.Upper)
	return child
}

func (o *es) Tell(losses []float64) {
	copy(o.all.losses, losses)
	o.all.keepBest(len(o.parents()))
	o.generation++
}

func (o *es) State() []any { return o.state(o.parents(), o.all.losses[o.Population:]) }
