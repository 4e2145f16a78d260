package minibatch

import (
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/stack"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pruning"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
)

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
		net.Initialise(t.Params, key)
		kindOf(net).start(net, t.Params, split.Source)
	}
	return t
}

// Phase returns the phase of training the whole network.
func (p Plan) Phase() driver.Phase {
	return driver.Phase{Name: "training", LossName: p.Loss.String(), Share: 1 - p.Closing, Limit: p.Limit}
}

// Selection returns how to choose among trainers on a split.
func (p Plan) Selection(run *driver.Run, split Split, trainers []*descent.Trainer) descent.Selection {
	how := descent.Selection{Validation: split.Validation, Batch: p.Batch, Patience: p.Patience, Rollback: kindOf(p.Net).needsRollback()}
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
