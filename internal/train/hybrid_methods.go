package train

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/optimize"
)

// vlcGA is the variable-length-chromosome genetic algorithm of Khan, Li and Zhao (2017).
func vlcGA() *method {
	return khan.method("vlc-ga", "Khan's GA: sparse chromosomes that breed and take gradient steps, layer by layer",
		dropSetting(3), mutationSetting("share of a child's weights copied from the best chromosome"), regrowSetting(0),
		optimize.Setting{Name: "variation", Help: "largest share of a first chromosome's weights that is masked (the paper's v)", Default: 0.2, Max: 1})
}

// gaBP is the method of David and Greental (2014), as Khan's paper describes it.
func gaBP() *method {
	return david.method("ga-bp", "David and Greental's GA with gradient steps, layer by layer; a baseline of Khan's",
		dropSetting(5), mutationSetting("share of a child's weights set to zero"), regrowSetting(1))
}

// sgd is the same loop with one chromosome, which leaves only its gradient steps.
func sgd() *method {
	m := hybrid{population: 1}.method("sgd", "plain gradient descent, layer by layer; a baseline of Khan's", regrowSetting(1))
	m.refuses = append(m.refuses, "population")
	return m
}

func dropSetting(count float64) optimize.Setting {
	return optimize.Setting{Name: "drop", Help: "least fit chromosomes that children replace in each generation", Default: count, Max: 1e9, Whole: true}
}

func mutationSetting(help string) optimize.Setting {
	return optimize.Setting{Name: "mutation", Help: help, Default: 0.01, Max: 1}
}

func regrowSetting(value float64) optimize.Setting {
	return optimize.Setting{Name: "regrow", Help: "1 lets gradient steps move weights that are zero; 0 keeps them masked", Default: value, Max: 1, Whole: true}
}

var (
	khan  = hybrid{population: 8, roulette: true, mutate: func(best float32) float32 { return best }}
	david = hybrid{population: 10, mutate: func(float32) float32 { return 0 }}
)

// hybrid holds what tells the methods of the hybrid loop apart, beside their settings.
type hybrid struct {
	population int
	roulette   bool // parents are drawn by fitness, not uniformly
	// mutate gives a mutated weight's value, from the best chromosome's.
	mutate func(best float32) float32
}

const (
	khanGenerations = 1000
	khanRate        = 0.5
)

func (h hybrid) method(name, summary string, own ...optimize.Setting) *method {
	shared := []optimize.Setting{
		{Name: "rate", Help: "size of a gradient step; 0, the default outside the paper's sigmoid network, picks a stable one for each layer", Default: khanRate, Max: 1e6},
		{Name: "decay", Help: "weight decay", Default: 0.003, Max: 1e6},
		{Name: "batch", Help: "rows in each generation; 0 takes all", Max: 1e15, Whole: true},
		evolveSetting,
	}
	return &method{name: name, summary: summary, gradient: true, settings: append(own, shared...), resolve: h.resolve, fit: h.fit}
}

// khanLayers is the paper's stack of 500, 250, 100 and 50, less the layers that
// would not narrow the inputs on their way to the code.
func khanLayers(inputs, code int) []int {
	if code == 0 && inputs > 50 {
		code = 50
	}
	last := oneLayer(inputs, code)
	return append(slices.DeleteFunc([]int{500, 250, 100, 50}, func(width int) bool { return width >= inputs || width <= last[0] }), last...)
}

func (h hybrid) resolve(j *job) error {
	if err := j.resolveNetwork(shape{hidden: khanLayers, activation: "sigmoid", loss: "mse", tied: true, layerwise: true}); err != nil {
		return err
	}
	c := &j.cfg
	if !c.hasBudget() {
		c.Generations = khanGenerations
	}
	if h.population > 1 {
		c.Population = cmp.Or(c.Population, h.population)
	}
	if slices.ContainsFunc(j.targets(), func(t *target) bool { return safeRate(t) != khanRate }) {
		j.fillSet([]optimize.Setting{{Name: "rate", Default: 0}})
	}
	if c.Sparsity > 0 {
		j.fillSet([]optimize.Setting{regrowSetting(0)})
	}
	j.fillSet(j.method.settings)
	if err := j.resolveSparsity(); err != nil {
		return err
	}
	if drop := int(c.Set["drop"]); drop >= c.chromosomes() {
		return badSetting("population", "%d leaves no survivor when %d are dropped; raise it, or --set drop=N", c.Population, drop)
	}
	for _, t := range j.targets() {
		if err := j.checkMemory(examinerBytes(t.net, c.chromosomes()) + 2*float64(j.dataBytes())); err != nil {
			return err
		}
		if _, err := h.limit(j, t); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) chromosomes() int { return max(c.Population, 1) }

// safeRate is the paper's rate for the paper's kind of network, whose outputs
// saturate. Elsewhere the loss curves about as steeply as the squared length of
// a layer's input, and steps of more than twice its inverse diverge.
func safeRate(t *target) float64 {
	net := t.net
	saturates := net.OutputActivation == network.Sigmoid
	curvature := float64(max(net.Inputs, slices.Max(net.Hidden)))
	switch {
	case net.Activation != net.CodeActivation:
		curvature *= 4
	case net.Activation == network.Sigmoid && saturates && t.loss == network.MSE:
		return khanRate
	case net.Activation == network.Sigmoid:
		curvature /= 4
	case net.Activation != network.Tanh:
		curvature *= 4
	}
	if saturates {
		curvature /= 4
	}
	return 1 / (2 + curvature)
}

// batchRows is the number of rows that a generation sees, at most.
func (j *job) batchRows() int {
	return min(cmp.Or(int(j.cfg.Set["batch"]), j.table.Len()), j.table.Len())
}

func (h hybrid) limit(j *job, t *target) (limit, error) {
	size := j.cfg.chromosomes()
	return j.cfg.limit(pace{evaluations: size, closing: size, stepsPerEpoch: kernel.CeilDiv(j.table.Len(), j.batchRows()), phases: t.parts})
}

func (h hybrid) fit(r *run, t *target) (filled bool, err error) {
	p := t.phase(r)
	if p.limit, err = h.limit(r.job, t); err != nil {
		return false, err
	}
	p.start = func() (loop, error) { return h.newLoop(r, t), nil }
	return r.drive(p)
}
