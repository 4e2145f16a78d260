package descent

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/pruning"
	"github.com/evoae/evoae/internal/random"
)

// Pruning is a Plugin and a Constraint that makes a network sparse. It must come
// first, while the gradient is as the loss gave it, and needs [Trainer.KeepZeros].
type Pruning struct {
	*pruning.Wiring
	// before is the round in which the last step began.
	before int
}

// Apply implements [Plugin].
func (p *Pruning) Apply(s *Step, _ Estimator) {
	const observeEvery = 4
	if p.before = p.Round(); !p.Evolves && !p.Pending() {
		return
	}
	if s.Number%observeEvery == 0 {
		p.Observe(s.Engine.Pool(), s.Gradient)
	}
	if p.Due(s.Spent) {
		p.Rewire(s.Engine.Pool(), s.Params, s.Gradient)
	}
}

// CrossWirings returns a [Selection.AfterStep] for trainers whose wiring evolves,
// the first of which has p. A few times in a run it replaces the worst network
// by a uniform crossover of the best two. A gene carries its connection along.
func CrossWirings(p *Pruning, key random.Key) func(*Step, []*Trainer, func(int) float64) {
	const roundsInGeneration = 5
	return func(s *Step, trainers []*Trainer, validate func(int) float64) {
		if len(trainers) < 2 || s.Spent >= pruning.EvolveUntil || p.Round()/roundsInGeneration == p.before/roundsInGeneration {
			return
		}
		// A network that has diverged has a fitness of NaN, which is less than any number.
		fitness := map[*Trainer]float64{}
		for i, t := range trainers {
			fitness[t] = -validate(i)
		}
		ranked := slices.SortedStableFunc(slices.Values(trainers), func(a, b *Trainer) int { return cmp.Compare(fitness[b], fitness[a]) })
		child := ranked[len(ranked)-1]
		kernel.Blend(child.Params, ranked[0].Params, ranked[1].Params, key.With(crossoverStream, s.Number), 0.5)
		enforce(child)
	}
}
