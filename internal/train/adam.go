package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/optimize"
)

// adam is mini-batch AdamW (Loshchilov and Hutter 2019) on the whole network.
func adam() *method {
	return &method{
		name: "adam", summary: "mini-batch AdamW on the whole network, with early stopping", gradient: true,
		settings: descentSettings(4e-3), refuses: []string{"population"},
		resolve: resolveAdam, train: trainAdam,
	}
}

// descentSettings are those that adam and auto share.
func descentSettings(rate float64) []optimize.Setting {
	return []optimize.Setting{
		{Name: "rate", Help: "largest learning rate; lowered by default for wide layers and after --from", Default: rate, Max: 1e6},
		{Name: "decay", Help: "weight decay", Default: 0.1, Max: 1e6},
		{Name: "batch", Help: "rows in each step; doubled by default for many rows", Default: 128, Min: 1, Max: 1e9, Whole: true},
		{Name: "noise", Help: "standard deviation of the noise added to each scaled input, for denoising; auto chooses it for small networks", Max: 1e6},
		{Name: "shift", Help: "share of the training images that are moved by one pixel; auto chooses it", Max: 1},
		{Name: "holdout", Help: "share of the rows that judge the training instead of joining it; lowered by default for many rows", Default: 0.15, Max: 0.5},
		{Name: "patience", Help: "share of the budget after which a network that only overfits is stopped", Default: 0.5, Max: 1},
		evolveSetting,
	}
}

func resolveAdam(j *job) error {
	if err := j.resolveLayers("sigmoid"); err != nil {
		return err
	}
	return j.resolveDescent()
}

func trainAdam(r *run) ([]model.Member, error) {
	if r.stacked() {
		return r.descendByLayer()
	}
	rows := r.split()
	c := &candidate{net: r.net, recipe: r.recipe(), key: r.key.With(0)}
	c.start(r)
	best, err := r.descend(rows, []*candidate{c})
	if best == nil {
		return nil, err
	}
	if rows.judged() {
		r.note("%s on %s: %.4g", r.cfg.Loss, rows.describe(), best.score)
	}
	return r.deliver(best, rows.heldOut), err
}

const (
	// mostHeldOut rows measure an error well enough.
	mostHeldOut = 2000
	// manyRows fill larger batches, which run faster.
	manyRows = 20_000
	// Wider layers and more inputs than these need smaller steps.
	steadyWidth, steadyInputs = 400, 800
)

// resolveLayers fills in the network of adam or auto.
// loneActivation is the default of a code that is the encoder's only layer.
func (j *job) resolveLayers(loneActivation string) error {
	c := &j.cfg
	defaults := shape{hidden: j.chooseWidths, activation: "silu", loss: "mse"}
	if len(c.Hidden) == 1 {
		defaults.activation = loneActivation
	}
	if c.From == nil && c.Code == 0 && len(c.Hidden) == 0 {
		if err := j.chooseCode(); err != nil {
			return err
		}
	}
	if err := j.resolveNetwork(defaults); err != nil {
		return err
	}
	if !j.stacked() {
		c.Layerwise = nil
	}
	if c.From == nil && len(c.Hidden) > 1 {
		j.net = variant(j.net, func(a *network.Architecture) { a.CodeActivation = network.Linear })
	}
	return nil
}

// derivedSettings are the method's, with the defaults that follow from the data and the network.
func (j *job) derivedSettings() []optimize.Setting {
	settings, rows := slices.Clone(j.method.settings), j.table.Len()
	for i := range settings {
		switch s := &settings[i]; s.Name {
		case "rate":
			s.Default *= min(1, math.Sqrt(steadyWidth/float64(slices.Max(j.net.Hidden))), steadyInputs/float64(j.net.Inputs))
			if j.from != nil {
				s.Default /= 4
			}
		case "batch":
			if rows >= manyRows && j.net.Size > smallNetwork {
				s.Default *= 2
			}
		case "holdout":
			s.Default = min(s.Default, mostHeldOut/float64(rows))
		}
	}
	return settings
}

// resolveDescent fills in the settings and the budget, once the network and the population are known.
func (j *job) resolveDescent() error {
	c := &j.cfg
	j.fillSet(j.derivedSettings())
	if c.Set["shift"] > 0 && j.schema.Image == nil {
		return badSetting("set", "shift needs images, and these rows are not")
	}
	if err := j.resolveSparsity(); err != nil {
		return err
	}
	if !c.hasBudget() {
		c.Epochs = j.chooseEpochs()
	}
	if _, err := j.descentLimit(); err != nil {
		return err
	}
	return j.checkMemory(float64(c.chromosomes()) * learnerBytes(j.net, j.batchRows()))
}

func (j *job) descentLimit() (limit, error) {
	return j.cfg.limit(pace{
		evaluations: j.cfg.chromosomes(), phases: len(j.targets()),
		stepsPerEpoch: kernel.CeilDiv(j.table.Len()-j.heldOutRows(), j.batchRows()),
	})
}

// recipe returns the resolved settings of adam or auto.
func (j *job) recipe() recipe {
	set := j.cfg.Set
	return recipe{
		rate: set["rate"], decay: set["decay"], batch: j.batchRows(), noise: set["noise"], shift: set["shift"],
		whitening: set["whitening"], keepZeros: j.cfg.Sparsity > 0, objective: network.Objective{Loss: j.cfg.loss(), Scale: 1},
	}
}

// variant returns net with a change that leaves its widths alone.
func variant(net *network.Network, change func(*network.Architecture)) *network.Network {
	a := net.Architecture
	change(&a)
	changed, err := network.New(a)
	if err != nil { // A bypass has taken it over the size limit.
		return net
	}
	return changed
}

// deliver makes the candidate the run's result. heldOut lists the rows that it has never learnt from.
func (r *run) deliver(c *candidate, heldOut []int) []model.Member {
	r.heldOut, r.loss = heldOut, r.trainingLoss(c.net, c.params)
	return []model.Member{{Architecture: c.net.Architecture, Parameters: c.params}}
}

// heldOutRows is the number of training rows that are kept back. A validation table takes their place.
func (j *job) heldOutRows() int {
	const fewest = 2
	if count := int(math.Round(j.cfg.Set["holdout"] * float64(j.table.Len()))); count >= fewest && j.cfg.Validation == nil {
		return count
	}
	return 0
}

// byLabel orders rows without a label first.
func byLabel(labels []int32) func(a, b int) int {
	return func(a, b int) int { return cmp.Compare(min(labels[a], 0), min(labels[b], 0)) }
}
