// Package fill trains masked autoencoders that fill gaps. They learn what the
// linear estimates of a model.Filler miss by, so that exact relations between
// columns stay exact, and a table too small to learn from loses nothing.
package fill

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

var (
	rate  = optimize.Setting{Name: "rate", Help: "largest learning rate; lowered by default for many columns", Default: 0.01, Max: 1e6}
	decay = optimize.Setting{Name: "decay", Help: "weight decay; by default the fewer the rows, the more", Max: 1e6}
)

// Task fills gaps. The model's codes and scores are those of PCA.
func Task() method.Task {
	auto := training.Method{
		Name: "auto", Gradient: true, Settings: []optimize.Setting{rate, decay, minibatch.Batch},
		Refuses: []string{"network", "activation", "loss", "tied", "layerwise", "sparsity", "from"},
	}
	return method.Task{Name: "fill", Auto: method.Method{Method: auto, Resolve: resolve}, OnlyAuto: true, CodeApart: true}
}

type plan struct {
	schema            *feature.Schema
	net, pca          *network.Network
	population, batch int
	rate, decay       float64
	limit             driver.Limit
}

func resolve(r *method.Request) (_ method.Plan, err error) {
	// More inputs than these need smaller steps.
	const steadyInputs = 400
	// Weight decay is this much, divided by the number of rows.
	const decayRows = 150
	c, count, width := r.Config, r.Table.Len(), r.Schema.Width()
	if len(r.Schema.Inputs()) < 2 {
		return nil, configure.Errorf("task", "a gap is filled from the other columns of its row, and there is only one")
	}
	p := plan{schema: r.Schema, population: cmp.Or(c.Population, 2)}
	notes := r.Notes
	if p.pca, err = linear.Network(r, c.Code); err != nil {
		return nil, err
	}
	r.Notes = notes // The code has no part in filling.
	hidden := c.Hidden
	if len(hidden) == 0 {
		hidden = chooseWidths(count)
	}
	if p.net, err = network.New(architecture(width, hidden)); err != nil {
		return nil, configure.Errorf("hidden", "%v", err)
	}
	p.rate = r.ValueOr(rate, rate.Default*min(1, steadyInputs/float64(p.net.Inputs)))
	p.decay, p.batch = r.ValueOr(decay, min(decayRows/float64(count), 2)), min(int(r.Value(minibatch.Batch)), count)
	r.Resolved.Population = p.population

	budget := r.Budget(driver.Budget{Epochs: chooseEpochs(count, width)})
	if p.limit, err = budget.Limit(driver.Pace{Evaluations: p.population, StepsPerEpoch: kernel.CeilDiv(count, p.batch)}); err != nil {
		return nil, err
	}
	r.Note("training masked autoencoders to fill gaps: %d of %d parameters each, with %s of up to %d units",
		p.population, p.net.Size, cells.Counted(len(hidden), "layer"), slices.Max(hidden))
	return p, r.CheckMemory(8*float64(count*width)+float64(p.population)*descent.Bytes(p.net, p.batch), p.population*p.net.Size)
}

// Up to smallTable rows get the narrowest networks and the least work.
const smallTable = 1500

// chooseWidths returns layers that grow slowly with the rows.
func chooseWidths(count int) []int {
	const layers, narrowest, widest, unit = 3, 96, 192, 32
	units := min(narrowest*math.Pow(max(float64(count)/smallTable, 1), 1.0/8), widest)
	return slices.Repeat([]int{unit * int(math.Round(units/unit))}, layers)
}

// chooseEpochs gives many rows, and wide ones, fewer passes.
func chooseEpochs(count, width int) int {
	const seen, narrow, wide, fewest, most = 300e3, 48, 512, 2, 250
	rows := seen * math.Cbrt(max(float64(count)/smallTable, 1)) * math.Sqrt(min(narrow/float64(width), 1)*min(wide/float64(width), 1))
	return int(min(max(math.Ceil(rows/float64(count)), fewest), most))
}

// architecture is a stack of layers, residual where they are equally wide.
func architecture(width int, hidden []int) network.Architecture {
	a := network.Architecture{Inputs: model.InputsPerFeature * width}
	name := func(back int) string { return fmt.Sprint("encoder.", len(a.Encoder)-back) }
	for i, units := range hidden {
		a.Encoder = append(a.Encoder, network.Spec{Operation: network.Dense{Units: units}, Activation: network.SiLU})
		if i > 0 && units == hidden[i-1] {
			a.Encoder = append(a.Encoder, network.Spec{Operation: network.Sum{}, From: []string{name(2), name(1)}})
		}
	}
	a.Decoder = []network.Spec{{Operation: network.Dense{Units: width}}}
	return a
}

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	filler := data.Filler
	if filler == nil {
		filler = model.FitLinearFiller(run.Pool, p.schema, data.Rows.Sample(nil))
	}
	refiner := &model.Refiner{
		Architecture: p.net.Architecture, Members: p.population, Size: p.net.Size, Parameters: kernel.Floats(p.population * p.net.Size),
		Quantiles: quantiles(p.schema, filler.Spread, data.Rows.Sample(nil)),
	}
	folds, source := p.folds(run, data), newMasked(run.Pool, data.Rows, p.schema, filler, refiner)
	trainers := make([]*descent.Trainer, p.population)
	for i := range trainers {
		key, params := run.Key.With(i), refiner.Parameters[i*p.net.Size:][:p.net.Size:p.net.Size]
		p.net.Initialise(params, key)
		scaleOutput(p.net, params, 0)
		trainers[i] = &descent.Trainer{
			Net: p.net, Params: params, Key: key, Rate: p.rate, Decay: p.decay, Objective: network.Objective{Loss: network.MSE, Scale: 1},
			Source: source, Sampler: descent.Epochs(key, p.batch, folds[i].Trained),
			Estimator: descent.Backpropagation{Adjust: huber},
		}
	}
	phase := driver.Phase{Name: "training", LossName: network.MSE.String(), Share: 1, Limit: p.limit}
	filled, stopped := descent.Latest(run, phase, descent.Ensemble{Trainers: trainers})
	if !filled {
		return nil, stopped
	}
	result, err := linear.PCA(run, data, p.pca, p.pca.Code())
	if err != nil {
		return nil, err
	}
	hidden := p.hideCells(run, data, folds, filler, refiner)
	strength := hidden.strength()
	for _, t := range trainers {
		scaleOutput(p.net, t.Params, strength)
	}
	result.Loss, result.Model.Filler = hidden.report(run, p.schema, strength), filler
	if strength > 0 {
		result.Model.Extensions = model.Extensions{refiner}
	} else {
		run.Note("the networks show no gain on held-out rows, so the model fills by linear estimates alone")
	}
	return result, stopped
}

// folds leaves other rows out for each network, to measure it on, so that together they learn from every row.
func (p plan) folds(run *driver.Run, data *method.Data) []rows.Fold {
	const splitStream, parts = -2, 10
	count := data.Rows.Len()
	order := rows.Shuffled(count, run.Key.With(splitStream))
	size := min(count/max(parts, 2*p.population), measuredRows/p.population)
	if data.Validation != nil {
		size = 0
	}
	folds := make([]rows.Fold, p.population)
	for i, part := range rows.Partition(order, data.Copies(), slices.Repeat([]int{size}, p.population)...)[:p.population] {
		folds[i] = rows.Fold{Trained: rows.AllBut(count, part), HeldOut: part}
	}
	return folds
}

// huber bounds the pull of a far-out cell, as Huber's loss does.
func huber(s *descent.Step, delta kernel.Matrix) {
	const reach = 2 // standard deviations
	kernel.Clamp(delta.Data, -2*reach*s.Objective.Scale, 2*reach*s.Objective.Scale)
}

func scaleOutput(net *network.Network, params []float32, factor float32) {
	for _, param := range net.Output().Op.Params() {
		kernel.Combine(param.Of(params), factor, param.Of(params), 0, param.Of(params))
	}
}
