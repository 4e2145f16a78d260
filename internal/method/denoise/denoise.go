// Package denoise is the task of removing noise from images. It learns from
// clean ones, to small crops of which it adds noise of many strengths.
package denoise

import (
	"math"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/convnet"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

var (
	noise = optimize.Setting{Name: "noise", Help: "standard deviation of the strongest noise to learn, in scaled units", Default: 0.25, Min: 1e-6, Max: 1e6}
	rate  = optimize.Setting{Name: "rate", Help: "largest learning rate; lowered by default after `from`", Default: 4e-3, Max: 1e6}
)

const cropSide, decay = 32, 0.05

// Task removes noise of unknown strength.
func Task() method.Task {
	auto := training.Method{
		Name: "auto", Gradient: true, Settings: []optimize.Setting{noise, rate, minibatch.Holdout},
		Refuses: []string{"code", "network", "hidden", "activation", "loss", "tied", "layerwise", "sparsity", "population", "scale"},
	}
	return method.Task{Name: model.Denoise, Auto: method.Method{Method: auto, Resolve: resolve}, OnlyAuto: true}
}

type plan struct {
	// net takes a crop, and whole an image. They have the same parameters.
	net, whole *network.Network
	start      []float32 // or nil
	crops      rows.Cropped
	batch      int // images in a step
	noise      rows.Corrupted
	rate       float64
	heldOut    int
	limit      driver.Limit
}

func resolve(r *method.Request) (_ method.Plan, err error) {
	const workShare = 0.7
	image := r.Schema.Image
	if image == nil {
		return nil, configure.Errorf("task", "denoise needs images, and these rows are not; a table's model learns to remove noise with `set=noise=N`")
	}
	style := convnet.Style{Width: 48, Blocks: 4, Activation: network.SiLU}
	if r.Schema.Unit {
		style.Output = network.Clip
	}
	p := plan{rate: r.Value(rate), noise: rows.Corrupted{Strongest: r.Value(noise), Clip: r.Schema.Unit}, heldOut: minibatch.HeldOutRows(r)}
	a := convnet.Denoiser(convnet.ShapeOf(image), style)
	if r.From != nil {
		if r.From.Training.Task != model.Denoise {
			return nil, configure.Errorf("from", "`task=denoise` goes on only from a model of that task")
		}
		a, p.start, p.rate = r.From.Members[0].Architecture, r.From.Members[0].Parameters, r.ValueOr(rate, rate.Default/4)
	}
	p.crops, p.batch = minibatch.Crops(image, cropSide)
	if p.whole, err = network.New(a); err != nil {
		return nil, err
	}
	if p.net, err = network.New(a.Resized(p.crops.Height, p.crops.Width)); err != nil {
		return nil, err
	}
	steps := int(math.Ceil(workShare * minibatch.ImageWork(r) / minibatch.StepWork(p.net, float64(p.batch*p.crops.Each))))
	pace := driver.Pace{Evaluations: 1, StepsPerEpoch: kernel.CeilDiv(r.Table.Len()-p.heldOut, p.batch)}
	if p.limit, err = r.Budget(driver.Budget{Generations: steps}).Limit(pace); err != nil {
		return nil, err
	}
	r.Note("training a network of %s to remove noise of any strength up to %.2g", convnet.Describe(p.net), p.noise.Strongest)
	return p, r.CheckMemory(descent.Bytes(p.net, p.batch*p.crops.Each), p.net.Size)
}

func (p plan) source(images rows.Source, each int) rows.Source {
	p.crops.Source, p.crops.Each = images, each
	p.noise.Source = p.crops
	return p.noise
}

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	const closing = 0.05 // of a time budget, for calibration
	split, key := minibatch.NewSplit(run, data, p.heldOut), run.Key.With(0)
	t := &descent.Trainer{
		Net: p.net, Params: kernel.Floats(p.net.Size), Key: key, Rate: p.rate, Decay: decay, Objective: network.Objective{Scale: 1},
		Source: p.source(split.Source, p.crops.Each), Sampler: descent.Epochs(key, p.batch, split.Trained),
		Plugins: []descent.Plugin{descent.NewWhitening(p.net, key, func() float64 { return descent.UsualWhitening })},
	}
	if copy(t.Params, p.start) == 0 {
		p.net.Initialise(t.Params, key)
		convnet.StartDenoiser(p.net, t.Params)
	}
	// Fresh noise in every step leaves nothing to learn by heart, so the last state is the best.
	phase := driver.Phase{Name: "training", LossName: network.MSE.String(), Share: 1 - closing, Limit: p.limit}
	filled, err := descent.Latest(run, phase, descent.Ensemble{Trainers: []*descent.Trainer{t}})
	if !filled {
		return nil, err
	}
	const enough = 512
	evaluator := descent.NewEvaluator(run.Pool, p.net, network.MSE)
	result := method.NewResult(p.whole, t.Params, evaluator.Mean(p.source(data.Rows.Subset(rows.Thinned(split.Trained, enough)), 1), t.Params))
	if result.HeldOut = split.HeldOut; split.Validation != nil {
		run.Note("mse on %s with such noise: %.4g", split.Describe(), evaluator.Mean(p.source(split.Validation, 1), t.Params))
	}
	return result, err
}
