package optimize

import (
	"math"

	"github.com/evoae/evoae/internal/kernel"
)

// ipop runs CMA-ES again and again with a growing population, which it hands
// out in batches of the Search's size.
type ipop struct {
	run
	cma     cma
	fold    fold
	ending  ending
	runs    int64 // that have ended
	batches int64 // of this generation that are scored

	samples, noise [][]float32 // of the present batch
	redrawn        []float32
	losses         []float64 // of the whole generation
	order          []int
	rankedNoise    func(place int) []float32 // bound once, because binding allocates
}

// population is λ after some restarts. It stops growing at a size that few budgets could pay for.
func population(p Problem, restarts int64) int {
	const largest = 10_000
	size, growth := p.Population, int(p.Settings["growth"])
	for ; restarts > 0 && growth > 1 && size <= largest/growth; restarts-- {
		size *= growth
	}
	return size
}

func largestPopulation(p Problem) int { return population(p, int64(p.Settings["restarts"])) }

func isDiagonal(p Problem) bool { return float64(p.Dimension) > p.Settings["full"] }

func ipopVectors(p Problem) int {
	matrices := 6 * p.Dimension // two in float64 and two in float32
	if isDiagonal(p) {
		matrices = 2
	}
	return 2*p.Population + 8 + matrices + 6*largestPopulation(p)/p.Dimension
}

func newIPOP(p Problem) (Optimizer, error) {
	most := largestPopulation(p)
	o := &ipop{run: newRun(p), losses: make([]float64, most), order: make([]int, most)}
	o.samples, o.noise, o.redrawn, o.rankedNoise = o.vectors(p.Population), o.vectors(p.Population), o.vector(), o.noiseAt
	o.fold, o.ending = newFold(p.Lower, p.Upper, o.setting("sigma")), ending{record: math.Inf(1), best: math.Inf(1)}
	o.cma = cma{
		mean: o.vector(), pSigma: o.vector(), pC: o.vector(), y: o.vector(), meanY: o.vector(), meanZ: o.vector(),
		cmaRates: cmaRates{weights: make([]float64, most)}, largestSigma: float64(p.Upper-p.Lower) / 2,
	}
	if isDiagonal(p) {
		o.cma.covariance = &diagonalCovariance{o.vector(), o.vector()}
	} else {
		o.cma.covariance = newFullCovariance(p.Dimension)
	}
	o.start()
	return o, nil
}

func (o *ipop) start() {
	c := &o.cma
	o.fold.undo(c.mean, o.centre)
	clear(c.pSigma)
	clear(c.pC)
	c.covariance.reset()
	c.sigma, c.updates = o.Settings["sigma"], 0
	o.ending.restart()
}

// drawNoise fills z with the noise of candidate i of one of the Search's generations.
func (o *ipop) drawNoise(z []float32, generation int64, i int) []float32 {
	if generation == 0 && i == 0 {
		clear(z)
	} else {
		kernel.Normal(z, o.keyAt(generation, i))
	}
	return z
}

func (o *ipop) Ask(i int) []float32 {
	z := o.drawNoise(o.noise[i], o.generation, i)
	if o.generation == 0 && i == 0 {
		return o.centre
	}
	o.cma.sample(o.samples[i], z)
	o.fold.apply(o.samples[i])
	return o.samples[i]
}

func (o *ipop) Tell(losses []float64) {
	copy(o.losses[int(o.batches)*o.Population:], losses)
	if lambda := population(o.Problem, min(o.runs, int64(o.Settings["restarts"]))); int(o.batches+1)*o.Population < lambda {
		o.batches++
	} else {
		o.endGeneration(lambda)
		o.batches = 0
	}
	o.generation++
}

func (o *ipop) endGeneration(lambda int) {
	if o.cma.population != lambda {
		o.cma.set(o.Dimension, lambda, isDiagonal(o.Problem))
	}
	rank(o.order[:lambda], o.losses[:lambda])
	best, worst := o.losses[o.order[0]], o.losses[o.order[lambda-1]]
	if !o.cma.update(o.rankedNoise) || o.ending.reached(best, worst, o.Dimension, lambda) {
		o.runs++
		o.start()
	}
}

// noiseAt returns the noise of the sample of a rank. That of an earlier batch is drawn again, and so needs no memory.
func (o *ipop) noiseAt(place int) []float32 {
	batch, i := int64(o.order[place]/o.Population), o.order[place]%o.Population
	if batch == o.batches {
		return o.noise[i]
	}
	return o.drawNoise(o.redrawn, o.generation-o.batches+batch, i)
}

func (o *ipop) Converged() bool { return float64(o.runs) > o.Settings["restarts"] }

func (o *ipop) State() []any {
	c, e := &o.cma, &o.ending
	return append(o.state(nil, &o.runs, &o.batches, o.losses, &e.record, &e.best, &e.level, &e.stale,
		&c.sigma, &c.updates, c.mean, c.pSigma, c.pC), c.covariance.state()...)
}

// ending tells from the losses when a run has no more to gain. Its tests hold
// for losses of any scale.
type ending struct {
	record, best float64 // the lowest losses of the earlier runs, and of this one
	// stale counts the generations since best last fell, and level those in a row
	// whose losses were too close together to promise a new record.
	stale, level int64
}

func (e *ending) restart() { *e = ending{record: min(e.record, e.best), best: math.Inf(1)} }

// reached takes the lowest and the highest loss of a generation.
func (e *ending) reached(best, worst float64, dimension, population int) bool {
	const gain, agreement, hopeless = 1e-12, 1e-6, 0.1
	if e.stale++; e.best-best > gain*math.Abs(best) {
		e.best, e.stale = best, 0
	}
	if e.level++; !(worst-best < hopeless*(best-e.record)) {
		e.level = 0
	}
	n, lambda := float64(dimension), float64(population)
	brief, long := 5+30*n/lambda, 100+100*math.Pow(n, 1.5)/lambda // generations
	return float64(e.level) > brief || float64(e.stale) > long || float64(e.stale) > brief && worst-best <= agreement*math.Abs(best)
}
