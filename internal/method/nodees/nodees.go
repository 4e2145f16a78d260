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
	"math"
	"runtime"
	"slices"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/method/internal/shape"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

var (
	sigma     = optimize.Setting{Name: "sigma", Help: "standard deviation of a unit's mutation; tripled by default for step units or a Go function as the loss", Default: 0.1, Min: 1e-4, Max: 1e6}
	rate      = optimize.Setting{Name: "rate", Help: "largest learning rate; by default lowered for more than 64 inputs, and doubled for sigmoid units", Default: 0.045, Max: 1e6}
	whitening = optimize.Setting{Name: "whitening", Help: "how far each layer's step is whitened, up to 1", Default: 0.65, Max: 1}
	shift     = optimize.Setting{Name: "shift", Help: "share of the training images that are moved by one pixel; chosen by default", Max: 1}
)

// Method is node-es.
func Method() method.Method {
	return method.Method{Resolve: resolve, CustomLoss: true, Method: training.Method{
		Name: "node-es", Summary: "evolution strategy on the units' activities, for deep networks; sees a loss for each row or value",
		Settings: []optimize.Setting{sigma, rate, minibatch.Decay, minibatch.Batch, whitening, shift},
		Refuses:  []string{"layerwise", "sparsity"},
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
	p.Rate, p.Decay, p.Whitening = r.ValueOr(rate, chooseRate(p.Shape)), r.Value(minibatch.Decay), r.Value(whitening)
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
	return p, r.CheckMemory(descent.Bytes(p.Net, p.Batch)+estimatorBytes(p.Net, p.Batch, cmp.Or(c.Threads, runtime.GOMAXPROCS(0))), p.Net.Size)
}

// resolveShape takes ReLU units, which are often off and then add no noise. A
// lone layer is sigmoid, as in the other gradient-free methods.
func resolveShape(r *method.Request) (_ shape.Shape, err error) {
	hidden := r.Config.Hidden
	if len(hidden) == 0 && r.From == nil {
		if hidden, err = chooseWidths(r); err != nil {
			return shape.Shape{}, err
		}
	}
	defaults := shape.Defaults{Activation: network.ReLU, LinearCode: true, Hidden: func(int, int) ([]int, error) { return hidden, nil }}
	if len(hidden) == 1 {
		defaults.Activation = network.Sigmoid
	}
	return shape.Resolve(r, defaults)
}

// chooseWidths puts one layer before the code, since each further one needs mutants
// of its own. It is about as wide as the root of the number of rows, and is left
// out if that is no wider than the code, as it would only overfit.
func chooseWidths(r *method.Request) (_ []int, err error) {
	const unit, widest = 64, 256
	code, width := r.Config.Code, int(math.Sqrt(float64(r.Table.Len())))
	if code == 0 {
		code, err = linear.ChooseCode(r)
	}
	if width <= code {
		return []int{code}, err
	}
	width = max(min(width, 16*r.Schema.Width(), widest), 3*code/2)
	return []int{kernel.CeilDiv(width, unit) * unit, code}, err
}

func resolveMutation(r *method.Request, net *network.Network) mutation {
	const unitsForEachMutant, fewest, most = 16, 4, 16
	m, deviation := mutation{rowLoss: r.Config.RowLoss}, sigma.Default
	widest := 0
	for _, i := range m.layers(net) {
		widest = max(widest, net.Layers[i].Width())
	}
	m.mutants = min(max(widest/unitsForEachMutant, fewest), most)
	if m.rowLoss != nil || r.Binary() { // A small mutation would seldom change such a loss.
		deviation *= 3
	}
	m.mutants, m.sigma = cmp.Or(r.Config.Population, m.mutants), float32(r.ValueOr(sigma, deviation))
	r.Resolved.Population = m.mutants
	return m
}

// chooseRate keeps the change of a unit's sum in one step about the same for any number of inputs.
func chooseRate(s shape.Shape) float64 {
	const usualInputs = 64
	inputs := slices.Max(append([]int{usualInputs, s.Net.Inputs}, s.Net.Hidden...))
	chosen := rate.Default * math.Sqrt(usualInputs/float64(inputs))
	if s.Net.Activation == network.Sigmoid { // whose activities vary less
		chosen *= 2
	}
	if s.Start != nil {
		chosen /= 4
	}
	return chosen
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
