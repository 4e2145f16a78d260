// Package minibatch resolves the settings that the presets of package descent
// share, and builds their trainers.
package minibatch

import (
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
	return min(int(r.ValueOr(Batch, float64(kindOf(net).batch(r, net)))), r.Table.Len())
}

// Resolve fills in the settings and the budget, once the network is known.
func Resolve(r *method.Request, s shape.Shape, how Recipe) (p Plan, err error) {
	how.Rate *= kindOf(s.Net).rateShare(s.Net)
	if s.Start != nil {
		how.Rate /= 4
	}
	how.Rate, how.Noise, how.Shift = r.Value(rateSetting(how.Rate)), r.ValueOr(Noise, how.Noise), r.ValueOr(Shift, how.Shift)
	p = Plan{
		Shape: s, Recipe: how, Decay: r.Value(Decay), Patience: r.Value(Patience), Batch: BatchRows(r, s.Net),
		Image: r.Schema.Image, HeldOut: HeldOutRows(r), Closing: ClosingShare(r, s.Net),
	}
	if !r.Given(Shift) {
		p.Moved = kindOf(s.Net).moved(r)
	}
	if p.Shift > 0 && p.Image == nil {
		return p, configure.Errorf("set", "shift needs images, and these rows are not")
	}
	if p.Sparsity, err = shape.Sparsity(r, s.Net); err != nil {
		return p, err
	}
	p.Budget = r.Budget(driver.Budget{Epochs: chooseEpochs(r, &p)})
	pace := driver.Pace{Evaluations: p.Population, Phases: len(stack.Parts(s)), StepsPerEpoch: kernel.CeilDiv(r.Table.Len()-p.HeldOut, p.Batch)}
	if p.Limit, err = p.Budget.Limit(pace); err != nil {
		return p, err
	}
	return p, r.CheckMemory(float64(p.Population)*descent.Bytes(s.Net, p.Batch), s.Net.Size)
}
