package optimize

import (
	"math"

	"github.com/evoae/evoae/internal/kernel"
)

// SNES is the separable natural evolution strategy (Schaul, Glasmachers and
// Schmidhuber 2011). It samples mean + σ·s with s standard normal, gives the
// samples utilities u by rank, and adapts each coordinate:
//
//	mean += rate·σ·Σ u·s
//	σ    *= exp(η/2·Σ u·(s² − 1)),  η = sigma-rate·(3 + ln d)/(5√d)
//
// Candidate 0 is the mean itself, which is usually better than any sample.
func SNES() Method {
	return Method{
		Name: "snes", Summary: "separable natural evolution strategy",
		Population: 100, MinPopulation: 3, Local: true,
		Settings: []Setting{
			{Name: "sigma", Help: "first standard deviation of each coordinate", Default: 0.05, Min: leastSigma, Max: largestSetting},
			{Name: "rate", Help: "learning rate of the mean", Default: 1, Max: 100},
			{Name: "sigma-rate", Help: "learning rate of the deviations, as a multiple of the published one", Default: 1, Max: 100},
		},
		Defaults: func(_ int, width float64) Defaults {
			return scaled(width, map[string]float64{"sigma": 0.2 * width})
		},
		Vectors: func(p Problem) int { return 2*p.Population + 2 },
		New:     newSNES,
	}
}

// leastSigma keeps steps and their squares clear of denormal numbers, which are slow.
const leastSigma = 1e-15

type snes struct {
	run
	rate, sigmaRate          float32
	mean, sigma              []float32
	samples, noise           [][]float32
	order                    []int
	byRank, utilities        []float32
	meanGradient, sigmaScale []float32
	update                   func()
}

func newSNES(p Problem) (Optimizer, error) {
	n, d := p.Population-1, float64(p.Dimension)
	o := &snes{run: newRun(p), order: make([]int, n), byRank: rankUtilities(n), utilities: make([]float32, n)}
	o.rate = o.setting("rate")
	o.sigmaRate = o.setting("sigma-rate") * float32((3+math.Log(d))/(5*math.Sqrt(d)))
	o.mean, o.sigma, o.meanGradient, o.sigmaScale = o.centre, o.vector(), o.vector(), o.vector()
	o.samples, o.noise = o.vectors(n), o.vectors(n)
	kernel.Clamp(o.sigma, o.setting("sigma"), unbounded)
	o.update = o.bySpan(o.adapt)
	return o, nil
}

// rankUtilities returns the utilities from best to worst. They sum to zero.
func rankUtilities(n int) []float32 {
	weight := func(k int) float64 { return max(0, math.Log(float64(n)/2+1)-math.Log(float64(k+1))) }
	sum := 0.0
	for k := range n {
		sum += weight(k)
	}
	utilities := make([]float32, n)
	for k := range utilities {
		utilities[k] = float32(weight(k)/sum - 1/float64(n))
	}
	return utilities
}

func (o *snes) Ask(i int) []float32 {
	if i == 0 {
		return o.mean
	}
	sample, noise := o.samples[i-1], o.noise[i-1]
	kernel.Normal(noise, o.key(i))
	kernel.MulAdd(sample, o.mean, 1, o.sigma, noise)
	o.clamp(sample)
	return sample
}

func (o *snes) Tell(losses []float64) {
	rank(o.order, losses[1:])
	for place, i := range o.order {
		o.utilities[i] = o.byRank[place]
	}
	o.update()
	o.generation++
}

func (o *snes) adapt(lo, hi int) {
	mean, sigma, gradient, scale := o.mean[lo:hi], o.sigma[lo:hi], o.meanGradient[lo:hi], o.sigmaScale[lo:hi]
	clear(gradient)
	clear(scale)
	for i, u := range o.utilities {
		kernel.AddMoments(gradient, scale, u, o.noise[i][lo:hi]) // the rule's −1 cancels, as the utilities sum to zero
	}
	kernel.MulAdd(mean, mean, o.rate, sigma, gradient)
	o.clamp(mean)
	kernel.Exp(scale, o.sigmaRate/2, scale)
	kernel.Mul(sigma, 1, sigma, scale)
	kernel.Clamp(sigma, leastSigma, o.Upper-o.Lower)
}

func (o *snes) State() []any { return o.state(nil, o.mean, o.sigma) }
