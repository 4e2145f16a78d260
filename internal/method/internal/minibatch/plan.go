// Package minibatch resolves the settings that the presets of package descent
// share, and builds their trainers.
package minibatch

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/convnet"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/method/internal/shape"
	"github.com/evoae/evoae/internal/method/internal/stack"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pruning"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/optimize"
)

// The settings of a Plan.
var (
	Decay    = optimize.Setting{Name: "decay", Help: "weight decay", Default: 0.1, Max: 1e6}
	Batch    = optimize.Setting{Name: "batch", Help: "rows in each step; doubled by default for many rows", Default: 128, Min: 1, Max: 1e9, Whole: true}
	Noise    = optimize.Setting{Name: "noise", Help: "standard deviation of the noise added to each scaled input, for denoising; auto chooses it for small networks", Max: 1e6}
	Shift    = optimize.Setting{Name: "shift", Help: "share of the training images that are moved by one pixel; auto chooses it", Max: 1}
	Holdout  = optimize.Setting{Name: "holdout", Help: "share of the rows that are held out for validation; lowered by default for many rows", Default: 0.15, Max: 0.5}
	Patience = optimize.Setting{Name: "patience", Help: "share of the budget after which a network that only overfits is stopped", Default: 0.5, Max: 1}
)

// Rate is the usual largest learning rate of auto, for every task.
const Rate = 1e-2

// Large reports whether a network gains from whitening and from larger batches.
func Large(net *network.Network) bool { return net.Size > 100_000 }

// ChooseShift moves more images where a dense network sees each often enough to memorise it.
func ChooseShift(r *method.Request, epochs float64) float64 {
	const manyEpochs, heavyShift = 24, 0.75
	useful := rows.UsefulShift(r.Schema.Image)
	if useful > 0 && epochs >= manyEpochs && r.Config.Sparsity == 0 {
		return heavyShift
	}
	return useful
}

func rateSetting(rate float64) optimize.Setting {
	return optimize.Setting{Name: "rate", Help: "largest learning rate; lowered by default for wide layers and after `from`", Default: rate, Max: 1e6}
}

// Settings lists those that [Resolve] reads, for a method's usual rate.
func Settings(rate float64) []optimize.Setting {
	return []optimize.Setting{rateSetting(rate), Decay, Batch, Noise, Shift, Holdout, Patience, shape.EvolveWiring}
}

// ResolveShape chooses a network that suits the amount of data.
// lone is the default activation of a code that is the encoder's only layer.
func ResolveShape(r *method.Request, lone network.Activation) (shape.Shape, error) {
	return resolveShape(r, lone, r.Config.Network == convnet.Conv)
}

// ResolveBestShape is ResolveShape that takes a convolutional network wherever that is better.
func ResolveBestShape(r *method.Request, lone network.Activation) (shape.Shape, error) {
	return resolveShape(r, lone, r.From == nil && convnet.Suits(r, r.Config.Code))
}

// ResolveConvolutional is ResolveShape for a convolutional network.
func ResolveConvolutional(r *method.Request) (shape.Shape, error) {
	return resolveShape(r, network.Linear, true)
}

func resolveShape(r *method.Request, lone network.Activation, convolutional bool) (shape.Shape, error) {
	defaults := shape.Defaults{Activation: network.SiLU, LinearCode: true, Hidden: func(inputs, code int) (_ []int, err error) {
		if code == 0 {
			code, err = linear.ChooseCode(r)
		}
		return chooseWidths(r, inputs, code), err
	}}
	if len(r.Config.Hidden) == 1 {
		defaults.Activation = lone
	}
	if convolutional {
		defaults.Convolutional = new(imageStyle(r))
	}
	s, err := shape.Resolve(r, defaults)
	if !s.Stacked {
		r.Resolved.Layerwise = nil
	}
	return s, err
}

// A Recipe holds what a method decides for itself. Rate, Noise and Shift yield to the user's settings.
type Recipe struct {
	Rate, Noise, Shift float64
	// Whitening is the power of the inputs' covariance that gradients are divided by; 0 is plain AdamW.
	Whitening float64
	// Population is the number of networks that are trained side by side.
	Population int
	// WorkShare, if not zero, scales the default budget.
	WorkShare float64
}

// A Plan is the resolved settings of mini-batch training with early stopping.
type Plan struct {
	shape.Shape
	Recipe
	Decay, Patience float64
	Batch           int
	Sparsity        pruning.Goal
	Budget          driver.Budget
	Limit           driver.Limit
	Image           *feature.Image
	// Moved, if it has an Image, is how a convolutional network sees the images.
	Moved rows.Cropped

	// HeldOut is the number of rows to hold out.
	HeldOut int
	// Closing is the part of a time budget that is left for after training.
	Closing float64
}

// BatchRows returns and records the number of rows in a step.
func BatchRows(r *method.Request, net *network.Network) int {
	// So many rows fill larger batches, which run faster.
	const manyRows = 20_000
	batch := Batch.Default
	if net.Convolutional() {
		batch = float64(ImageBatch(r.Schema.Image))
	} else if r.Table.Len() >= manyRows && Large(net) {
		batch *= 2
	}
	return min(int(r.ValueOr(Batch, batch)), r.Table.Len())
}

// Resolve fills in the settings and the budget, once the network is known.
func Resolve(r *method.Request, s shape.Shape, how Recipe) (p Plan, err error) {
	// Wider layers and more inputs than these need smaller steps.
	const steadyWidth, steadyInputs = 400, 800
	count, widest := r.Table.Len(), 1
	for _, layer := range s.Net.Layers[:s.Net.CodeLayer+1] {
		widest = max(widest, layer.Shape.Channels)
	}
	if s.Net.Convolutional() {
		how.Rate *= imageRate
	} else {
		how.Rate *= min(1, math.Sqrt(steadyWidth/float64(widest)), steadyInputs/float64(s.Net.Inputs))
	}
	if s.Start != nil {
		how.Rate /= 4
	}
	how.Rate, how.Noise, how.Shift = r.Value(rateSetting(how.Rate)), r.ValueOr(Noise, how.Noise), r.ValueOr(Shift, how.Shift)
	p = Plan{
		Shape: s, Recipe: how, Decay: r.Value(Decay), Patience: r.Value(Patience), Batch: BatchRows(r, s.Net),
		Image: r.Schema.Image, HeldOut: HeldOutRows(r), Closing: ClosingShare(r, s.Net),
	}
	if s.Net.Convolutional() && !r.Given(Shift) {
		p.Moved = Moved(r)
	}
	if p.Shift > 0 && p.Image == nil {
		return p, configure.Errorf("set", "shift needs images, and these rows are not")
	}
	if p.Sparsity, err = shape.Sparsity(r, s.Net); err != nil {
		return p, err
	}
	p.Budget = r.Budget(driver.Budget{Epochs: chooseEpochs(r, &p)})
	pace := driver.Pace{Evaluations: p.Population, Phases: len(stack.Parts(s)), StepsPerEpoch: kernel.CeilDiv(count-p.HeldOut, p.Batch)}
	if p.Limit, err = p.Budget.Limit(pace); err != nil {
		return p, err
	}
	return p, r.CheckMemory(float64(p.Population)*descent.Bytes(s.Net, p.Batch), s.Net.Size)
}

// Trainer returns one of net on the trained rows of a split. It starts from
// the earlier model, or else from random weights and about the mean row.
func (p Plan) Trainer(run *driver.Run, net *network.Network, split Split, key random.Key) *descent.Trainer {
	var moved rows.Source = rows.Shifted{Source: split.Source, Image: p.Image, Share: p.Shift}
	if p.Moved.Image != nil {
		p.Moved.Source = split.Source
		moved = p.Moved
	}
	t := &descent.Trainer{
		Net: net, Params: kernel.Floats(net.Size), Key: key, Rate: p.Rate, Decay: p.Decay, Objective: network.Objective{Loss: p.Loss, Scale: 1},
		Source:  rows.Noisy{Source: moved, Deviation: p.Noise},
		Sampler: descent.Epochs(key, p.Batch, split.Trained),
	}
	power := func() float64 { return p.Whitening }
	if wiring := pruning.NewWiring(net, p.Sparsity); wiring != nil {
		t.Plugins, t.KeepZeros = []descent.Plugin{&descent.Pruning{Wiring: wiring}}, true
		// Whitening counts on the missing connections to move along with the rest, so it fades as they go.
		power = func() float64 { return p.Whitening * wiring.Excess() }
	}
	if p.Whitening > 0 {
		t.Plugins = append(t.Plugins, descent.NewWhitening(net, key, power))
	}
	if copy(t.Params, p.Start) == 0 {
		if p.Sparsity.Evolves && !p.Stacked {
			key = run.Key.With(0) // Crossover needs units that mean the same in all parents.
		}
		if net.Initialise(t.Params, key); net.Convolutional() {
			convnet.Start(net, t.Params)
		} else {
			startAtMean(net, t.Params, split.Source)
		}
	}
	return t
}

// startAtMean sets the output biases so that an untrained network answers about the mean row.
func startAtMean(net *network.Network, params []float32, source rows.Source) {
	const enough, atOnce = 4096, 256
	bias, list := net.Output().Param(network.Bias).Of(params), make([]int, min(source.Len(), enough))
	for i := range list {
		list[i] = i * source.Len() / len(list)
	}
	var batch rows.Batch
	for some := range slices.Chunk(list, atOnce) {
		source.Gather(&batch, some, rows.Draw{})
		for i := range some {
			kernel.Axpy(bias, 1/float32(len(list)), batch.Target.Row(i))
		}
	}
	if net.Output().Activation == network.Sigmoid {
		kernel.Clamp(bias, 1e-3, 1-1e-3)
		for i, p := range bias {
			bias[i] = float32(math.Log(float64(p / (1 - p))))
		}
	}
}

// Phase returns the phase of training the whole network.
func (p Plan) Phase() driver.Phase {
	return driver.Phase{Name: "training", LossName: p.Loss.String(), Share: 1 - p.Closing, Limit: p.Limit}
}

// Selection returns how to choose among trainers on a split.
func (p Plan) Selection(run *driver.Run, split Split, trainers []*descent.Trainer) descent.Selection {
	how := descent.Selection{Validation: split.Validation, Batch: p.Batch, Patience: p.Patience}
	// A deep stack of residual blocks can saturate its outputs in a few steps, and never recovers.
	how.Rollback = p.Net.Convolutional()
	if p.Sparsity.Evolves {
		how.AfterStep = descent.CrossWirings(trainers[0].Plugins[0].(*descent.Pruning), run.Key)
	}
	return how
}

// Result returns a trained network as the run's result.
func (p Plan) Result(run *driver.Run, data *method.Data, t *descent.Trainer, split Split) *method.Result {
	result := method.NewResult(t.Net, t.Params, descent.NewEvaluator(run.Pool, t.Net, p.Loss).Mean(data.Rows, t.Params))
	result.HeldOut, result.Masked = split.HeldOut, p.Sparsity.Share > 0
	return result
}

// FitAlone trains the whole network, with no rival but others of its kind.
func (p Plan) FitAlone(run *driver.Run, data *method.Data) (*method.Result, error) {
	split, trainers := NewSplit(run, data, p.HeldOut), make([]*descent.Trainer, p.Population)
	for i := range trainers {
		trainers[i] = p.Trainer(run, p.Net, split, run.Key.With(i))
	}
	winner, loss, err := descent.Best(run, p.Phase(), trainers, p.Selection(run, split, trainers))
	if winner < 0 {
		return nil, err
	}
	if split.Validation != nil {
		run.Note("%s on %s: %.4g", p.Loss, split.Describe(), loss)
	}
	return p.Result(run, data, trainers[winner], split), err
}

// FitStack trains one layer at a time. The same rows validate every layer.
func (p Plan) FitStack(run *driver.Run, data *method.Data) (*method.Result, error) {
	split, layer := NewSplit(run, data, p.HeldOut), p
	result, err := stack.Fit(run, p.Shape, data.Rows, func(part *stack.Part) (bool, error) {
		split.Source, layer.Loss, part.Phase.Limit = part.Rows, part.Loss, p.Limit
		if part.Warm {
			layer.Start = part.Params
		}
		trainers := []*descent.Trainer{layer.Trainer(run, part.Net, split, part.Key)}
		winner, _, err := descent.Best(run, part.Phase, trainers, layer.Selection(run, split, trainers))
		if copy(part.Params, trainers[0].Params); err == nil && split.Validation != nil {
			split.Validation = part.Encode(run, split.Validation)
		}
		layer.Shift = 0 // Codes are not images.
		return winner >= 0, err
	})
	if result != nil {
		result.HeldOut, result.Masked = split.HeldOut, p.Sparsity.Share > 0
	}
	return result, err
}
