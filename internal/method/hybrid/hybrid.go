// Package hybrid holds the methods that join a genetic algorithm to gradient steps.
package hybrid

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/shape"
	"github.com/evoae/evoae/internal/method/internal/stack"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pruning"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

// VLCGA is the variable-length-chromosome genetic algorithm of Khan, Li and Zhao (2017).
func VLCGA() method.Method {
	v := variant{
		usualPopulation: 8, roulette: true, mutate: func(best float32) float32 { return best }, regrowSetting: regrowSetting(0),
		dropSetting: dropSetting(3), mutationSetting: mutationSetting("share of a child's weights copied from the best chromosome"),
		variationSetting: optimize.Setting{Name: "variation", Help: "largest share of a first chromosome's weights that is masked (the paper's v)", Default: 0.2, Max: 1},
	}
	return v.method("vlc-ga", "Khan's GA: sparse chromosomes that recombine and take gradient steps, layer by layer")
}

// GABP is the method of David and Greental (2014), as Khan's paper describes it.
func GABP() method.Method {
	v := variant{
		usualPopulation: 10, mutate: func(float32) float32 { return 0 }, regrowSetting: regrowSetting(1),
		dropSetting: dropSetting(5), mutationSetting: mutationSetting("share of a child's weights set to zero"),
	}
	return v.method("ga-bp", "David and Greental's GA with gradient steps, layer by layer; a baseline of Khan's")
}

// SGD is the same loop with one chromosome, which leaves only its gradient steps.
func SGD() method.Method {
	m := variant{regrowSetting: regrowSetting(1)}.method("sgd", "plain gradient descent, layer by layer; a baseline of Khan's")
	m.Refuses = []string{"population"}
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

const (
	khanGenerations = 1000
	khanRate        = 0.5
)

var (
	rateSetting  = optimize.Setting{Name: "rate", Help: "size of a gradient step; 0, the default outside the paper's sigmoid network, picks a stable one for each layer", Default: khanRate, Max: 1e6}
	decaySetting = optimize.Setting{Name: "decay", Help: "weight decay", Default: 0.003, Max: 1e6}
	batchSetting = optimize.Setting{Name: "batch", Help: "rows in each generation; 0 takes all", Max: 1e15, Whole: true}
)

// A variant holds what tells the methods apart. A setting that it lacks has no name, and counts as zero.
type variant struct {
	usualPopulation int
	roulette        bool // parents are drawn by fitness, not uniformly
	// mutate gives a mutated weight's value, from the best chromosome's.
	mutate func(best float32) float32

	dropSetting, mutationSetting, regrowSetting, variationSetting optimize.Setting
}

func (v variant) method(name, summary string) method.Method {
	settings := []optimize.Setting{v.dropSetting, v.mutationSetting, v.regrowSetting, v.variationSetting, rateSetting, decaySetting, batchSetting, shape.EvolveWiring}
	settings = slices.DeleteFunc(settings, func(s optimize.Setting) bool { return s.Name == "" })
	return method.Method{Method: training.Method{Name: name, Summary: summary, Gradient: true, Settings: settings}, Resolve: v.resolve}
}

// khanLayers is the paper's stack of 500, 250, 100 and 50, less the layers that
// would not narrow the inputs on their way to the code.
func khanLayers(inputs, code int) ([]int, error) {
	if code == 0 && inputs > 50 {
		code = 50
	}
	last, err := shape.OneLayer(inputs, code)
	return append(slices.DeleteFunc([]int{500, 250, 100, 50}, func(width int) bool { return width >= inputs || width <= last[0] }), last...), err
}

type plan struct {
	shape.Shape
	variant
	population, survivors, batchRows int
	// A rate of 0 leaves it to each layer.
	rate, decay, mutation, variation float64
	masked, fullBatch                bool
	sparsity                         pruning.Goal
	limit                            driver.Limit
}

func (v variant) resolve(r *method.Request) (_ method.Plan, err error) {
	c, count := r.Config, r.Table.Len()
	own := func(s optimize.Setting) float64 {
		if s.Name == "" {
			return 0
		}
		return r.Value(s)
	}
	r.Resolved.Population = cmp.Or(c.Population, v.usualPopulation)
	p := plan{
		variant: v, population: max(r.Resolved.Population, 1), batchRows: min(cmp.Or(int(r.Value(batchSetting)), count), count),
		rate: r.Value(rateSetting), decay: r.Value(decaySetting), mutation: own(v.mutationSetting), variation: own(v.variationSetting),
	}
	p.fullBatch = p.batchRows == count
	if p.survivors = p.population - int(own(v.dropSetting)); p.survivors < 1 {
		return nil, configure.Errorf("population", "%d leaves no survivor when %d are dropped; raise it, or `set=drop=N`", p.population, p.population-p.survivors)
	}
	if p.Shape, err = shape.Resolve(r, shape.Defaults{Hidden: khanLayers, Activation: network.Sigmoid, Tied: true, Layerwise: true}); err != nil {
		return nil, err
	}
	if c.Sparsity > 0 {
		v.regrowSetting.Default = 0
	}
	if p.masked = r.Value(v.regrowSetting) == 0; !p.masked && c.Sparsity > 0 {
		return nil, configure.Errorf("set", "regrow=1 would undo `sparsity`; for wiring that regrows within the budget use %s=1", shape.EvolveWiring.Name)
	}
	if p.sparsity, err = shape.Sparsity(r, p.Net); err != nil {
		return nil, err
	}
	parts := stack.Parts(p.Shape)
	for _, part := range parts {
		if safeRate(part) != khanRate {
			p.rate = r.ValueOr(rateSetting, 0)
		}
		if err := r.CheckMemory(newLayout(p, part.Net).bytes(part.Net, p.population)+3*r.DataBytes(), p.Net.Size); err != nil {
			return nil, err
		}
	}
	pace := driver.Pace{Evaluations: p.population, Closing: p.population, StepsPerEpoch: kernel.CeilDiv(count, p.batchRows), Phases: len(parts)}
	p.limit, err = r.Budget(driver.Budget{Generations: khanGenerations}).Limit(pace)
	return p, err
}

// safeRate is the paper's rate for the paper's kind of network, whose outputs
// saturate. Elsewhere the loss curves about as steeply as the squared length of
// a layer's input, and steps of more than twice its inverse diverge.
func safeRate(part *stack.Part) float64 {
	net := part.Net
	saturates := net.OutputActivation == network.Sigmoid
	curvature := float64(slices.Max(append([]int{net.Inputs}, net.Hidden...)))
	switch {
	case net.Activation != net.CodeActivation:
		curvature *= 4
	case net.Activation == network.Sigmoid && saturates && part.Loss == network.MSE:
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

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	result, err := stack.Fit(run, p.Shape, data.Rows.Held(), func(part *stack.Part) (bool, error) {
		return part.Drive(run, p.limit, func() (driver.Loop, error) { return newLoop(p, run, part), nil })
	})
	if result != nil {
		result.Masked = p.masked
	}
	return result, err
}
