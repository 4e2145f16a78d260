package detector

import (
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/shape"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/internal/snapshot"
)

// A recipe is one way to train a member. Members that learn the data closely
// notice small departures from it, but also learn any anomalies among the
// training rows. Cautious ones do neither, and each is cautious in its own way.
type recipe struct {
	activation network.Activation
	// steps is the number of gradient steps in a generation.
	steps int
	// roomy members have layers twice as wide.
	roomy bool
	// halfWired members see half of the columns, and must infer the others.
	halfWired bool
	// central members never see the rows that lie farthest from the centre.
	central bool
	// trimmed is the share of each batch, the worst reconstructed, that is not learnt from.
	trimmed float64
	// noise is the deviation of the noise that is added to the input.
	noise float64
}

// The cautious recipes use tanh, which cannot follow a row out of the region that it has seen.
var recipes = []recipe{
	{activation: network.Tanh, steps: 8, central: true, trimmed: 0.1, noise: 0.3},
	{activation: network.ReLU, steps: 32, halfWired: true, trimmed: 0.02, noise: 0.1},
	{activation: network.Tanh, steps: 8, halfWired: true, trimmed: 0.4, noise: 0.3},
	{activation: network.ReLU, steps: 16, roomy: true, trimmed: 0.1, noise: 0.5},
	{activation: network.Tanh, steps: 1, trimmed: 0.15, noise: 0.3},
}

// network returns the recipe's variant of a network with the given widths.
func (b recipe) network(r *method.Request, hidden []int) (*network.Network, error) {
	a := network.Architecture{Inputs: r.Schema.Width(), Hidden: slices.Clone(hidden), Activation: shape.Activation(r, b.activation)}
	if b.roomy {
		code := hidden[len(hidden)-1]
		for i := range a.Hidden {
			a.Hidden[i] *= 2
		}
		a.Hidden[len(a.Hidden)-1] = max(code, min(2*code, a.Inputs))
	}
	return network.New(a)
}

const (
	memberBatch = 64
	memberRate  = 0.01
	// centralShare is the share of the rows that a central member sees.
	centralShare = 0.8
)

// trainer returns one of a member on the listed rows, which does not see the hidden features.
func (b recipe) trainer(net *network.Network, source rows.Source, list, hidden []int, key random.Key) *descent.Trainer {
	t := &descent.Trainer{
		Net: net, Params: kernel.Floats(net.Size), Key: key, Source: rows.Noisy{Source: source, Deviation: b.noise}, Sampler: rows.Bootstrap(key, list, memberBatch),
		Objective: network.Objective{Scale: memberBatch / 2}, Rate: memberRate, Epsilon: 1e-6, Schedule: func(_ int, spent float64) float64 { return min(1, 2*(1-spent)) },
		Estimator: descent.Backpropagation{Adjust: descent.Trim(b.trimmed)}, Plugins: []descent.Plugin{hiddenInputs(hidden)},
	}
	// The last layer starts small, so that a member begins near the centre row.
	net.Initialise(t.Params, key.With(-1))
	last := net.Output().Param(network.Weight).Of(t.Params)
	kernel.Combine(last, 0.1, last, 0, last)
	hiddenInputs(hidden).cut(net, t.Params)
	return t
}

// hiddenInputs is a plugin that keeps some features' weights at zero.
type hiddenInputs []int

func (h hiddenInputs) Apply(s *descent.Step, _ descent.Estimator) { h.cut(s.Net, s.Gradient) }
func (hiddenInputs) State() snapshot.State                        { return nil }

func (h hiddenInputs) cut(net *network.Network, params []float32) {
	first := net.Layers[0].Param(network.Weight).Matrix(params)
	for _, f := range h {
		clear(first.Row(f))
	}
}

// hiddenFeatures chooses half of the columns for member number index. Two members
// of a recipe share a shuffle and take one half each, so that every column is hidden from one.
func hiddenFeatures(schema *feature.Schema, key random.Key, index int) (hidden []int) {
	inputs, sibling := schema.Inputs(), index/len(recipes)
	order := rows.Shuffled(len(inputs), key.With(-2, index%len(recipes), sibling/2))
	if sibling%2 == 1 {
		slices.Reverse(order)
	}
	for _, i := range order[:len(order)/2] {
		hidden = append(hidden, rows.Range(inputs[i].Start, inputs[i].Start+inputs[i].Width)...)
	}
	return hidden
}
