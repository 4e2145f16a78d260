package optimize

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// DE is differential evolution with binomial crossover (Storn and Price 1997).
// For each member it draws three others, a, b and c, and forms
//
//	mutant = a + greed·(best − a) + weight·(b − c)
//
// The trial takes each coordinate from the mutant with probability crossover,
// and at least one. It replaces the member unless it is worse. A greed of 0 is
// DE/rand/1/bin, and 1 is DE/best/1/bin. The default lies between, because on
// thousands of coordinates the first barely moves and the second soon stalls.
func DE() Method {
	return Method{
		Name: "de", Summary: "differential evolution",
		Population: 100, MinPopulation: 4,
		Settings: []Setting{
			{Name: "weight", Help: "scale of the difference between two members (F)", Default: 0.5, Max: 2},
			{Name: "crossover", Help: "chance that a coordinate comes from the mutant (CR)", Default: 0.9, Max: 1},
			{Name: "greed", Help: "how far the mutant's base moves towards the best member", Default: 0.25, Max: 1},
			spreadSetting(),
		},
		Defaults: func(_ int, width float64) Defaults {
			return scaled(width, map[string]float64{"spread": coveringSpread * width})
		},
		Vectors: func(p Problem) int { return 2*p.Population + 1 },
		New:     newDE,
	}
}

type de struct {
	run
	rule            kernel.Differential
	members, trials [][]float32
	losses          []float64
	best            int64
}

func newDE(p Problem) (Optimizer, error) {
	o := &de{run: newRun(p), losses: unscored(p.Population)}
	o.rule = kernel.Differential{Weight: o.setting("weight"), Greed: o.setting("greed"), Crossover: o.setting("crossover"), Lo: p.Lower, Hi: p.Upper}
	o.members, o.trials = o.vectors(p.Population), o.vectors(p.Population)
	return o, nil
}

func (o *de) Ask(i int) []float32 {
	trial := o.trials[i]
	if o.generation == 0 {
		return o.scatter(trial, i)
	}
	key := o.key(i)
	choice := key.Stream()
	picked := append(make([]int, 0, 4), i)
	for len(picked) < 4 {
		if j := choice.IntN(o.Population); !slices.Contains(picked, j) {
			picked = append(picked, j)
		}
	}
	x, a, b, c, best := o.members[i], o.members[picked[1]], o.members[picked[2]], o.members[picked[3]], o.members[o.best]
	kernel.DifferentialTrial(trial, x, a, b, c, best, key.With(0), o.rule)

	sure, j := o.rule, choice.IntN(o.Dimension)
	sure.Crossover = 1
	kernel.DifferentialTrial(trial[j:j+1], x[j:j+1], a[j:j+1], b[j:j+1], c[j:j+1], best[j:j+1], key, sure)
	return trial
}

func (o *de) Tell(losses []float64) {
	for i, loss := range losses {
		if loss <= o.losses[i] {
			o.members[i], o.trials[i], o.losses[i] = o.trials[i], o.members[i], loss
		}
	}
	o.best = int64(slices.Index(o.losses, slices.Min(o.losses)))
	o.generation++
}

func (o *de) State() []any { return o.state(o.members, o.losses, &o.best) }
