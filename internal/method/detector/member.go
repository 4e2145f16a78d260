package detector

import (
	"math"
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
func (b recipe) network(r *method.Request, inputs int, hidden []int) (*network.Network, error) {
	a := network.Architecture{Inputs: inputs, Hidden: slices.Clone(hidden), Activation: shape.Activation(r, b.activation)}
	if b.roomy {
		code := hidden[len(hidden)-1]
		for i := range a.Hidden {
			a.Hidden[i] *= 2
		}
		a.Hidden[len(a.Hidden)-1] = max(code, min(2*code, r.Schema.Width()))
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
		Net: net, Params: initialParameters(net, net.OutputLayer, key), Key: key, Source: rows.Noisy{Source: source, Deviation: b.noise}, Sampler: rows.Bootstrap(key, list, memberBatch),
		Objective: network.Objective{Scale: memberBatch / 2}, Rate: memberRate, Epsilon: 1e-6, Schedule: coolDown,
		Estimator: descent.Backpropagation{Adjust: descent.Trim(b.trimmed)}, Plugins: []descent.Plugin{hiddenInputs(hidden)},
	}
	hiddenInputs(hidden).cut(net, t.Params)
	return t
}

// initialParameters start the last layer small, so that a network begins near the centre row, or undecided.
func initialParameters(net *network.Network, last int, key random.Key) []float32 {
	params := kernel.Floats(net.Size)
	for i, layer := range net.Layers {
		weights := layer.Param(network.Weight)
		reach := float32(math.Sqrt(3 / float64(weights.Shape[0])))
		if i == last {
			reach /= 10
		}
		kernel.Uniform(weights.Of(params), key.With(-1, i), -reach, reach)
	}
	return params
}

// coolDown lowers the rate over the second half of the budget.
func coolDown(_ int, spent float64) float64 { return min(1, 2*(1-spent)) }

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
	order := rows.Shuffled(len(inputs), key.With(wiringStream, index%len(recipes), sibling/2))
	if sibling%2 == 1 {
		slices.Reverse(order)
	}
	for _, i := range order[:len(order)/2] {
		hidden = append(hidden, rows.Range(inputs[i].Start, inputs[i].Start+inputs[i].Width)...)
	}
	return hidden
}
