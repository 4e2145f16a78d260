package classifier

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/optimize"
)

var (
	// HeadUnits is 0 for a classifier that reads only the code.
	HeadUnits    = optimize.Setting{Name: "head", Help: "units in each layer of a classifier that reads the rows and not only the code; auto has 128", Max: 1 << 16, Whole: true}
	headSteps    = optimize.Setting{Name: "head-steps", Help: "gradient steps of that classifier; by default they follow from the data's size", Default: 2000, Min: 1, Max: 1e9, Whole: true}
	headSettings = []optimize.Setting{HeadUnits, headSteps}
)

const (
	headShare  = 0.25
	headBatch  = 128
	headStream = -9
)

// A headPlan is a network of its own from the rows to the classes, so that no
// code is too narrow for it and its labels leave the codes alone.
type headPlan struct {
	net    *network.Network
	steps  int
	images *imageHead // nil for a dense head
}

func resolveHead(r *method.Request, wide bool, labelled int) (*headPlan, error) {
	const usualUnits, mostEpochs, fewestSteps = 128, 50, 500
	units := 0.0
	// A fine-tuned encoder of images is a better classifier than a dense head, and a head would undo sparsity.
	if wide && r.Config.Sparsity == 0 && (r.Schema.Image == nil || !r.Config.Finetune || takesImageHead(r)) {
		units = usualUnits
	}
	if units = r.ValueOr(HeadUnits, units); units == 0 {
		return nil, nil
	}
	if takesImageHead(r) {
		return resolveImageHead(r, int(units), labelled)
	}
	net, err := network.New(network.Architecture{Inputs: r.Schema.Width(), Encoder: denseLayers(r, int(units)), Classes: r.Classes})
	if err != nil {
		return nil, err
	}
	affordable := headShare * minibatch.Work(r) / minibatch.StepWork(net, headBatch)
	steps := max(min(affordable, float64(mostEpochs*kernel.CeilDiv(labelled, headBatch))), fewestSteps)
	return &headPlan{net, int(r.ValueOr(headSteps, math.Round(steps))), nil}, r.CheckMemory(2*descent.Bytes(net, headBatch), net.Size)
}

// fit trains the head, and joins it to an autoencoder.
func (h *headPlan) fit(run *driver.Run, p *Plan, data *method.Data, base *network.Network, params []float32, test []int) (final, standIn fitted, err error) {
	all := data.Rows.Len()
	ensemble := descent.Ensemble{Trainers: []*descent.Trainer{h.trainer(run, p, data.Rows, rows.AllBut(all, test))}}
	// Where the tested rows are a good part of all, a second head learns from them too.
	if 20*len(test) > all && h.images == nil {
		ensemble.Trainers = append(ensemble.Trainers, h.trainer(run, p, data.Rows, rows.Range(0, all)))
	}
	phase := driver.Phase{Name: "classifier", LossName: "cross-entropy", Share: headShare, Limit: driver.Limit{Steps: h.steps, Reason: "steps"}, Aside: true}
	filled, stopped := descent.Latest(run, phase, ensemble)
	if !filled {
		return final, standIn, stopped
	}
	if standIn, err = h.join(p, base, params, ensemble.Trainers[0].Params); err != nil {
		return final, standIn, err
	}
	final, _ = h.join(p, base, params, ensemble.Trainers[len(ensemble.Trainers)-1].Params) // It has the same layers.
	return final, standIn, stopped
}

func (h *headPlan) trainer(run *driver.Run, p *Plan, set *rows.Set, list []int) *descent.Trainer {
	// Weights that no gradient holds up shrink by at most e to this power over a run.
	const usualRate, steadyInputs, shrinkage = 5e-3, 200, 8
	rate := usualRate * min(1, math.Sqrt(steadyInputs/float64(h.net.Inputs)))
	// Large weights on a few rows would jolt the steps, so part of a weight is spent on drawing its rows more often.
	times, weights := slices.Repeat([]int{1}, len(p.counts)), p.classWeights()
	for class, weight := range weights {
		times[class] = int(max(math.Sqrt(float64(weight)), 1))
		weights[class] /= float32(times[class])
	}
	var drawn []int
	for _, row := range list {
		if label := set.Labels[row]; label >= 0 {
			drawn = append(drawn, slices.Repeat([]int{row}, times[label])...)
		}
	}
	key, params := run.Key.With(headStream), kernel.Floats(h.net.Size)
	placeBins(h.net, params, set)
	t := &descent.Trainer{
		Net: h.net, Params: params, Key: key, Rate: rate, Decay: min(1, shrinkage/rate/float64(h.steps)),
		Source: rows.Shifted{Source: set, Image: p.image, Share: rows.UsefulShift(p.image)}, Sampler: descent.Epochs(key, headBatch, drawn),
		Objective: network.Objective{ClassScale: 1, CrossEntropy: network.CrossEntropy{ClassWeights: weights}},
	}
	if h.net.Initialise(t.Params, key); h.images != nil {
		h.images.adapt(t, p, set, drawn)
	}
	return t
}

// join returns an autoencoder with a trained head.
func (h *headPlan) join(p *Plan, base *network.Network, params, head []float32) (fitted, error) {
	layers := slices.Clone(h.net.Encoder)
	if h.images != nil && h.images.moved.Flip {
		layers, head = withMirrorImage(h.net, head)
	}
	layers[0].From = []string{network.FromInput}
	joined, err := p.withClassifier(base, params, layers)
	if err == nil {
		copy(joined.params[base.Size:], head)
	}
	return joined, err
}
