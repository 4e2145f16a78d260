package optimize

import (
	"math"
	"sync"

	"github.com/evoae/evoae/internal/kernel"
)

// OpenES is the evolution strategy of Salimans et al. (2017). It scores mirrored
// pairs mean ± σ·s, replaces their losses by ranks from −½ to ½, and hands
//
//	gradient = Σ (rank₊ − rank₋)·s / samples
//
// to AdamW. Over a known budget the rate falls to zero along a cosine, and σ to
// its final share.
//
// Candidate 0 is the mean itself, which is usually better than any sample. In an
// even population, the candidate that has no partner is the mean's running average.
func OpenES() Method {
	return Method{
		Name: "open-es", Summary: "evolution strategy with mirrored samples and Adam",
		Population: 50, MinPopulation: 3, Local: true,
		Settings: []Setting{
			{Name: "sigma", Help: "first standard deviation of the samples", Default: 0.07, Min: leastSigma, Max: largestSetting},
			{Name: "sigma-final", Help: "share of sigma that is left at the end of the budget", Default: 0.5, Min: 1e-6, Max: 1},
			{Name: "rate", Help: "Adam's first learning rate", Default: 0.015, Max: largestSetting},
			{Name: "momentum", Help: "Adam's β1", Default: 0.97, Max: 0.9999},
			{Name: "decay", Help: "weight decay: each step also takes rate·decay·x from x", Default: 0.004, Max: 100},
		},
		Defaults: func(_ int, width float64) Defaults {
			// The usual values suit weights, which start near their goal and should stay small.
			return scaled(width, map[string]float64{"sigma": 0.1 * width, "sigma-final": 1e-3, "rate": 0.02 * width, "momentum": 0.5, "decay": 0})
		},
		Vectors: func(p Problem) int { return 3*p.Population/2 + 5 },
		New:     newOpenES,
	}
}

type openES struct {
	run
	mean, average  []float32
	gradient, m, v []float32
	unpaired       [][]float32 // the candidates before the samples
	samples        [][]float32
	// Each pair of samples has a row of noise, which whichever is asked for first draws, and a weight.
	noise   kernel.Matrix
	drawn   []sync.Once
	weights []float32

	order  []int
	sigma  float32
	adam   kernel.AdamUpdate
	update func()
}

func newOpenES(p Problem) (Optimizer, error) {
	pairs := (p.Population - 1) / 2
	o := &openES{run: newRun(p), drawn: make([]sync.Once, pairs), weights: make([]float32, pairs), order: make([]int, 2*pairs)}
	o.mean, o.average, o.gradient, o.m, o.v = o.centre, o.vector(), o.vector(), o.vector(), o.vector()
	copy(o.average, o.mean)
	o.unpaired = [][]float32{o.mean, o.average}[:p.Population-2*pairs]
	o.samples = o.vectors(2 * pairs)
	o.noise = kernel.NewMatrix(pairs, paddedLength(p.Dimension)).ColRange(0, p.Dimension)
	o.sigma = o.setting("sigma")
	o.adam = kernel.AdamUpdate{Beta1: o.setting("momentum"), Beta2: 0.999, Epsilon: 1e-8}
	o.adam.Decay = o.setting("decay")
	o.update = o.bySpan(o.descend)
	return o, nil
}

func (o *openES) Ask(i int) []float32 {
	if i < len(o.unpaired) {
		return o.unpaired[i]
	}
	i -= len(o.unpaired)
	sample, noise, sign := o.samples[i], o.noise.Row(i/2), float32(1-i%2*2)
	o.drawn[i/2].Do(func() { kernel.Normal(noise, o.key(i/2)) })
	kernel.Combine(sample, sign*o.sigma, noise, 1, o.mean)
	o.clamp(sample)
	return sample
}

func (o *openES) Tell(losses []float64) {
	rank(o.order, losses[len(o.unpaired):])
	clear(o.drawn)
	clear(o.weights)
	n := float32(len(o.order))
	for place, i := range o.order {
		o.weights[i/2] += float32(1-i%2*2) * (float32(place)/(n-1) - 0.5) / n
	}

	o.generation++
	remaining := float32(1+math.Cos(math.Pi*min(1, o.Progress()))) / 2
	o.adam.Rate, o.adam.Step = o.setting("rate")*remaining, int(o.generation)
	o.update()
	final := o.setting("sigma-final")
	o.sigma = o.setting("sigma") * (final + (1-final)*remaining)
}

func (o *openES) descend(lo, hi int) {
	const memory = 0.95 // of the running average
	mean, average, gradient := o.mean[lo:hi], o.average[lo:hi], o.gradient[lo:hi]
	clear(gradient)
	kernel.AddWeighted(gradient, o.weights, o.noise.Data[lo:], o.noise.RowStride)
	kernel.Adam(mean, gradient, o.m[lo:hi], o.v[lo:hi], o.adam)
	o.clamp(mean)
	kernel.Combine(average, memory, average, 1-memory, mean)
	o.clamp(average)
}

func (o *openES) State() []any { return o.state(nil, &o.sigma, o.mean, o.average, o.m, o.v) }
