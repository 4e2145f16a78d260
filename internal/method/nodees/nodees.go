// Package nodees is node-es, an evolution strategy that mutates the activities
// of a network's units instead of its weights. Each row of a batch is then an
// experiment of its own, in few dimensions. The method is also known as node
// perturbation (Werfel, Xie and Seung 2005).
//
// It uses forward passes and losses alone, but sees a loss for each row or each
// value, so it is no pure black box.
package nodees

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

var (
	sigma     = optimize.Setting{Name: "sigma", Help: "standard deviation of a unit's mutation; tripled by default for step units or a Go function as the loss", Default: 0.1, Min: 1e-4, Max: 1e6}
	rate      = optimize.Setting{Name: "rate", Help: "largest learning rate; by default lowered for more than 64 inputs or standardised ones, and doubled for sigmoid units", Default: 0.045, Max: 1e6}
	decay     = optimize.Setting{Name: "decay", Help: "weight decay; lowered by default for a code of few units that are not linear", Default: 0.1, Max: 1e6}
	whitening = optimize.Setting{Name: "whitening", Help: "how far each layer's step is whitened, up to 1", Default: descent.UsualWhitening, Max: 1}
	shift     = optimize.Setting{Name: "shift", Help: "share of the training images that are moved by one pixel; chosen by default", Max: 1}
)

// Method is node-es.
func Method() method.Method {
	return method.Method{Resolve: resolve, CustomLoss: true, Method: training.Method{
		Name: "node-es", Summary: "evolution strategy on the units' activities, for deep networks",
		Caveat:   "node-es sees a loss for each row or each value, so it is no pure black box like the methods that get one number for each network.",
		Settings: []optimize.Setting{sigma, rate, decay, minibatch.Batch, whitening, shift},
		Refuses:  []string{"network", "layerwise", "sparsity"},
	}}
}

type plan struct {
	minibatch.Plan
	mutation
	// lastPass is the number of batches in the pass that scores the finished network.
	lastPass int
}

func resolve(r *method.Request) (_ method.Plan, err error) {
	c := r.Config
	if c.LossFunc != nil {
		return nil, configure.Errorf("method", "node-es needs a loss for each row: use Config.RowLoss instead of LossFunc")
	}
	var p plan
	if p.Shape, err = resolveShape(r); err != nil {
		return nil, err
	}
	r.Resolved.Layerwise = nil
	p.mutation = resolveMutation(r, p.Net)
	p.Rate, p.Decay, p.Whitening = r.ValueOr(rate, chooseRate(r, p.Shape)), r.ValueOr(decay, chooseDecay(p.Net)), r.Value(whitening)
	p.Batch, p.Closing = minibatch.BatchRows(r, p.Net), minibatch.ClosingShare(r, p.Net)
	p.Image, p.Shift = r.Schema.Image, r.ValueOr(shift, rows.UsefulShift(r.Schema.Image))
	if p.Shift > 0 && p.Image == nil {
		return nil, configure.Errorf("set", "shift needs images, and these rows are not")
	}

	const fewestSteps, fewestEpochs = 2000, 10
	p.lastPass = kernel.CeilDiv(r.Table.Len(), p.Batch)
	budget := r.Budget(driver.Budget{Epochs: max(fewestEpochs, kernel.CeilDiv(fewestSteps, p.lastPass))})
	if p.Limit, err = budget.Limit(driver.Pace{Evaluations: p.evaluations(p.Net), Closing: p.lastPass, StepsPerEpoch: p.lastPass}); err != nil {
		return nil, err
	}
	return p, r.CheckMemory(descent.Bytes(p.Net, p.Batch)+estimatorBytes(p.Net, p.Batch, p.mutants, cmp.Or(c.Threads, runtime.GOMAXPROCS(0))), p.Net.Size)
}

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	split, phase := minibatch.NewSplit(run, data, 0), p.Phase()
	if p.rowLoss != nil {
		phase.LossName = configure.CustomLossName
	}
	t := p.Trainer(run, p.Net, split, run.Key.With(0))
	t.Estimator = newEstimator(p.mutation, p.Net)
	filled, err := descent.Latest(run, phase, descent.Ensemble{Trainers: []*descent.Trainer{t}, Report: func(work driver.Report) driver.Report {
		if run.Step() == 0 { // The last pass follows however training ends.
			work.Evaluations += p.lastPass
		}
		return work
	}})
	switch {
	case !filled:
		return nil, err
	case p.rowLoss != nil:
		return method.NewResult(p.Net, t.Params, p.meanRowLoss(run, data.Rows, t.Params)), err
	}
	return p.Result(run, data, t, split), err
}

// meanRowLoss scores a network on all rows by the user's function.
func (p plan) meanRowLoss(run *driver.Run, source rows.Source, params []float32) float64 {
	var (
		gathered rows.Batch
		batch    network.Batch
	)
	pass, losses := network.NewPass(p.Net, kernel.NewEngine(run.Pool, kernel.Float32)), make([]float64, 0, source.Len())
	for list := range slices.Chunk(rows.Range(0, source.Len()), p.Batch) {
		source.Gather(&gathered, list, rows.Draw{})
		batch.Set(network.Rows(gathered.Values))
		codes, outputs := pass.Outputs(params, &batch)
		for i := range list {
			losses = append(losses, p.lossOfRow(batch.Target.Row(i), codes.Row(i), outputs.Row(i)))
		}
	}
	return finiteMean(losses)
}
