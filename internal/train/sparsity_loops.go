package train

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// rewire follows a learner's backward pass, while its gradient is still as the loss gave it.
func (l *learner) rewire(step int, spent float64) {
	const observeEvery = 4
	if !l.wiring.evolves && !l.wiring.pending() {
		return
	}
	if step%observeEvery == 0 {
		l.wiring.observe(l.gradient)
	}
	if l.wiring.due(spent) {
		l.wiring.rewire(l.params, l.gradient)
	}
}

// whiteningPower fades as connections go, because whitening counts on the
// missing ones to move along with the rest.
func (l *learner) whiteningPower() float64 {
	if l.wiring == nil {
		return l.whitening
	}
	return l.whitening * l.wiring.excess()
}

// breedWiring replaces the worst network, a few times in a run, by a uniform
// crossover of the best two. A gene carries its connection along.
func (d *descent) breedWiring() {
	const roundsInGeneration = 5
	w := d.runners[0].learner.wiring
	if w == nil || !w.evolves || len(d.runners) < 2 || d.spent >= evolveUntil || w.round/roundsInGeneration == d.generation {
		return
	}
	d.generation = w.round / roundsInGeneration
	ranked := slices.Clone(d.runners)
	for _, u := range ranked {
		d.check(u)
	}
	slices.SortStableFunc(ranked, func(a, b *runner) int { return cmp.Compare(b.fitness(), a.fitness()) })
	child := ranked[len(ranked)-1].learner
	kernel.Blend(child.params, ranked[0].learner.params, ranked[1].learner.params, d.run.key.With(crossoverStream, d.run.Step), 0.5)
	child.wiring.complete(child.params)
}

// fitness is NaN, which is less than any number, for a network that has diverged.
func (u *runner) fitness() float64 { return -u.judged }

// rewire follows a generation of the hybrid loop, whose own selection and
// crossover act on the masks. The leader's gradient guides all chromosomes.
func (l *hybridLoop) rewire() {
	gradient := l.examiner.gradients[l.leader]
	l.wiring.observe(gradient)
	if l.wiring.due(l.run.spent()) {
		for _, genes := range l.chromosomes {
			l.wiring.rewire(genes, gradient)
		}
	}
}
