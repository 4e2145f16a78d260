package optimize

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/internal/kernel"
)

// CMAES is the covariance matrix adaptation evolution strategy, as in Hansen's
// tutorial (2016), with the learning rates of Akimoto and Hansen (2020). It
// samples mean + σ·y, with y = A·z, A·Aᵀ = C and z standard normal, and weighs the
// samples by rank. ⟨·⟩ is the weighted mean of the better half:
//
//	mean += σ·⟨y⟩
//	pσ = (1 − cσ)·pσ + √(cσ·(2 − cσ)·μeff)·⟨z⟩
//	pc = (1 − cc)·pc + √(cc·(2 − cc)·μeff)·⟨y⟩
//	C  = (1 − c1 − cμ·Σ w)·C + c1·pc·pcᵀ + cμ·Σ w·y·yᵀ
//	σ *= exp(cσ/dσ·(‖pσ‖/E‖z‖ − 1))
//
// In many dimensions C is diagonal (Ros and Hansen 2008), so that time and memory
// are linear. The default population is 4 + ⌊3·ln n⌋ in n dimensions.
//
// A run that has converged starts again with a larger population (IPOP, Auger and
// Hansen 2005). A [Search] keeps its own population, and several of its generations
// then make up one of the run's. After the last restart the method has converged.
func CMAES() Method {
	return Method{
		Name: "cma-es", Summary: "covariance matrix adaptation evolution strategy, with restarts",
		MinPopulation: 2, Local: true,
		Settings: []Setting{
			{Name: "sigma", Help: "first standard deviation of the samples", Default: 0.05, Min: leastSigma, Max: largestSetting},
			{Name: "restarts", Help: "times that a run which has converged starts again", Default: 6, Max: largestSetting, Whole: true},
			{Name: "growth", Help: "factor by which a restart enlarges the population", Default: 3, Min: 1, Max: 100, Whole: true},
			{Name: "full", Help: "most dimensions in which the whole covariance matrix is learnt, and not only its diagonal", Default: 200, Max: 1e6, Whole: true},
		},
		Defaults: func(dimension int, width float64) Defaults {
			d := scaled(width, map[string]float64{"sigma": 0.2 * width})
			d.Population, d.Evaluations = 4+int(3*math.Log(float64(dimension))), 10_000*int64(min(dimension, 100))
			return d
		},
		Vectors: ipopVectors,
		New:     newIPOP,
	}
}

// cma is the distribution of one run.
type cma struct {
	cmaRates
	covariance          covariance
	mean, pSigma, pC    []float32
	sigma, largestSigma float64
	updates             int64
	y, meanY, meanZ     []float32 // scratch
}

// sample sets x to the candidate of the standard normal z.
func (c *cma) sample(x, z []float32) {
	c.covariance.transform(x, z)
	kernel.Combine(x, float32(c.sigma), x, 1, c.mean)
}

// update learns from a generation, whose z it gets by rank. It reports whether
// the distribution is still sound, and wide enough to go on.
func (c *cma) update(ranked func(place int) (z []float32)) (sound bool) {
	n := float64(len(c.mean))
	c.updates++
	clear(c.meanZ)
	c.covariance.scale(1 - c.c1 - c.cMu*c.weightSum)
	for place, w := range c.weights {
		z := ranked(place)
		if w > 0 {
			kernel.Axpy(c.meanZ, float32(w), z)
		} else if length := kernel.Dot(z, z); length > 0 {
			w *= n / length // so that no long sample can take a variance below zero
		}
		c.covariance.transform(c.y, z)
		c.covariance.add(c.cMu*w, c.y)
	}
	c.covariance.transform(c.meanY, c.meanZ)
	kernel.Axpy(c.mean, float32(c.sigma), c.meanY)

	c.accumulate(c.pSigma, c.cSigma, c.meanZ)
	length := kernel.Dot(c.pSigma, c.pSigma)
	if length/(1-math.Pow(1-c.cSigma, 2*float64(c.updates))) > (2+4/(n+1))*n {
		clear(c.meanY) // σ is still growing, and C should not do its work (hσ = 0)
	}
	c.accumulate(c.pC, c.cC, c.meanY)
	c.covariance.add(c.c1, c.pC)
	widest, sound := c.covariance.factor()

	expected := math.Sqrt(n) * (1 - 1/(4*n) + 1/(21*n*n))
	c.sigma *= math.Exp(min(1, c.cSigma/c.dSigma*(math.Sqrt(length)/expected-1)))
	c.sigma = min(c.sigma, c.largestSigma/widest)
	return sound && leastSigma < min(widest, c.sigma*widest) && widest < unbounded
}

// accumulate adds a step to an evolution path.
func (c *cma) accumulate(path []float32, rate float64, step []float32) {
	kernel.Combine(path, float32(math.Sqrt(rate*(2-rate)*c.muEff)), step, float32(1-rate), path)
}

// cmaRates are the constants that follow from the dimension and the population.
type cmaRates struct {
	population                         int
	weights                            []float64 // by rank; the positive ones sum to 1
	weightSum                          float64
	muEff, cSigma, dSigma, cC, c1, cMu float64
}

// set computes the rates. With a diagonal C, the worse half of the samples has no weights.
func (r *cmaRates) set(dimension, population int, diagonal bool) {
	n, lambda := float64(dimension), float64(population)
	r.population, r.weights = population, r.weights[:population]
	for i := range r.weights {
		r.weights[i] = math.Log((lambda + 1) / 2 / float64(i+1))
	}
	better, worse := r.weights[:population/2], r.weights[population/2:]
	r.muEff = normalise(better, 1)

	freedom := (n + 1) / 2 // of C, for each coordinate
	if diagonal {
		freedom = 1
	}
	r.cSigma = (r.muEff + 2) / (n + r.muEff + 5)
	r.dSigma = 1 + r.cSigma + 2*max(0, math.Sqrt((r.muEff-1)/(n+1))-1)
	r.c1 = 1 / (2*(freedom+1)*math.Pow(n+1, 0.75) + r.muEff/2)
	r.cMu = min((r.muEff+1/r.muEff-2+lambda/(2*lambda+10))*r.c1, 1-r.c1)
	r.cC = math.Sqrt(r.muEff*r.c1) / 2

	if r.weightSum = 1; diagonal {
		r.weights = better
		return
	}
	negative := min(1+r.c1/r.cMu, 1+2*normalise(worse, -1)/(r.muEff+2), (1-r.c1-r.cMu)/(n*r.cMu))
	floats.Scale(negative, worse)
	r.weightSum -= negative
}

// normalise scales weights to a sum, and returns how many equal ones they are worth.
func normalise(weights []float64, sum float64) (effective float64) {
	floats.Scale(sum/floats.Sum(weights), weights)
	return sum * sum / floats.Dot(weights, weights)
}
