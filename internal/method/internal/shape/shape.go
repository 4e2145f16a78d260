// Package shape resolves the settings that describe a mirrored network: its
// widths, activations, loss and sparsity, or the earlier model that it continues.
package shape

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/convnet"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pruning"
	"github.com/evoae/evoae/optimize"
)

// Defaults are a method's idea of a network, for what the user leaves open.
type Defaults struct {
	// Hidden gives the encoder's widths. code is 0 if the user has not set it.
	Hidden          func(inputs, code int) ([]int, error)
	Activation      network.Activation
	Loss            network.Loss
	Tied, Layerwise bool
	// LinearCode leaves the code of a deep encoder without an activation.
	LinearCode bool
	// Convolutional, if not nil, is the convolutional network to take even if the user asks for none.
	Convolutional *convnet.Style
}

// A Shape is a network to train. It has no classifier.
type Shape struct {
	Net *network.Network
	// Loss is MSE beside a Go function as the loss.
	Loss network.Loss
	// Stacked says that it is trained one layer at a time.
	Stacked bool
	// Start is nil, or the earlier model's parameters.
	Start []float32
}

// OneLayer is an encoder that halves its inputs, unless the code is set.
func OneLayer(inputs, code int) ([]int, error) { return []int{cmp.Or(code, max(inputs/2, 1))}, nil }

// Resolve chooses and records the network and its loss.
func Resolve(r *method.Request, defaults Defaults) (s Shape, err error) {
	c, choose := r.Config, newArchitecture
	if r.From != nil {
		// Greedy layers would undo a network that was trained as a whole.
		choose, defaults.Layerwise = inherit, defaults.Layerwise && r.FromSetting("layerwise") == "true"
	} else if c.Network == convnet.Conv || defaults.Convolutional != nil {
		choose, defaults.Layerwise = newConvolutional, false
	}
	a, err := choose(r, defaults)
	if err != nil {
		return s, err
	}
	if s.Net, err = network.New(a); err != nil {
		return s, configure.Errorf("hidden", "%v", err)
	}
	layerwise := *cmp.Or(c.Layerwise, &defaults.Layerwise)
	s.Stacked = layerwise && len(a.Hidden) > 1
	r.Resolved.Hidden, r.Resolved.Code, r.Resolved.Tied, r.Resolved.Layerwise = a.Hidden, s.Net.Code(), new(a.Tied), &layerwise
	if s.Net.Convolutional() {
		if given := configure.FirstSet(c, convnet.DenseOnly); given != "" {
			return s, configure.Errorf(given, "describes a dense network, and this one is convolutional")
		}
		r.Resolved.Tied, r.Resolved.Layerwise = nil, nil
	}
	if !configure.CustomLoss(c) {
		s.Loss = parsed(c.Loss, defaults.Loss)
		r.Resolved.Loss = s.Loss.String()
	}
	if r.From != nil {
		s.Start = r.From.Members[0].Parameters[:s.Net.Size]
	} else if s.Net.Code() > a.Inputs && a.CodeActivation != network.Step {
		r.Note("the code has %d values and a row only %d, so the model compresses nothing", s.Net.Code(), a.Inputs)
	}
	switch {
	case s.Loss == network.BCE && s.Net.Output().Activation != network.Sigmoid:
		return s, configure.Errorf("loss", "bce needs scaled values within [0, 1]; use `scale=minmax`, or another loss")
	case s.Stacked && configure.CustomLoss(c):
		return s, configure.Errorf("layerwise", "a Go function as the loss sees the whole network, so it cannot train one layer at a time")
	case s.Stacked && a.Bypass:
		return s, configure.Errorf("layerwise", "the earlier model has a linear path around its layers, so they cannot be trained one at a time")
	}
	return s, nil
}

// Activation returns the user's activation, or the fallback.
func Activation(r *method.Request, fallback network.Activation) network.Activation {
	return parsed(r.Config.Activation, fallback)
}

// parsed reads a name that configure.Check has seen.
func parsed[T any, P interface {
	*T
	UnmarshalText([]byte) error
}](name string, value T) T {
	if name != "" {
		_ = P(&value).UnmarshalText([]byte(name))
	}
	return value
}

func newArchitecture(r *method.Request, defaults Defaults) (a network.Architecture, err error) {
	c, activation := r.Config, Activation(r, defaults.Activation)
	a = network.Architecture{Inputs: r.Schema.Width(), Hidden: c.Hidden, Tied: *cmp.Or(c.Tied, &defaults.Tied), Activation: activation, CodeActivation: activation}
	if len(a.Hidden) == 0 {
		a.Hidden, err = defaults.Hidden(a.Inputs, c.Code)
	}
	if r.Schema.Unit { // Otherwise only linear outputs reach every scaled value.
		a.OutputActivation = network.Sigmoid
	}
	if activation == network.Step { // Only the code has to be binary.
		a.Activation = network.Sigmoid
	} else if defaults.LinearCode && len(a.Hidden) > 1 {
		a.CodeActivation = network.Linear
	}
	r.Resolved.Activation = activation.String()
	return a, err
}

// newConvolutional is small unless the method says otherwise, since a search pays for every weight.
func newConvolutional(r *method.Request, defaults Defaults) (a network.Architecture, err error) {
	image, style := r.Schema.Image, *cmp.Or(defaults.Convolutional, &convnet.Style{Width: 16})
	if image == nil {
		return a, configure.Errorf("network", "conv needs images, and these rows are not")
	}
	if style.Activation = Activation(r, network.SiLU); style.Activation == network.Step {
		return a, configure.Errorf("activation", "step needs a dense network")
	}
	if r.Schema.Unit {
		if style.Output = network.Clip; parsed(r.Config.Loss, defaults.Loss) == network.BCE || defaults.Convolutional == nil {
			style.Output = network.Sigmoid
		}
	}
	code := r.Config.Code
	if code == 0 {
		code = convnet.UsualCode(image)
		r.Note("the code has %d values for an image of %d; `code` sets another size", code, image.Size())
	}
	r.Resolved.Activation = style.Activation.String()
	return convnet.Autoencoder(image, code, style), nil
}

// inherit returns the earlier model's network without its classifier, and refuses settings that contradict it.
func inherit(r *method.Request, _ Defaults) (network.Architecture, error) {
	c, a := r.Config, r.From.Members[0].Architecture
	differs := func(name string, value any) (network.Architecture, error) {
		return a, configure.Errorf(name, "the model of `from` has %v, and its network cannot change; leave `%s` out", value, name)
	}
	net, err := network.New(a)
	switch {
	case err != nil:
		return a, err
	case c.Network == convnet.Conv && !net.Convolutional():
		return differs("network", "a dense network")
	case c.Network == convnet.Dense && net.Convolutional():
		return differs("network", "a convolutional network")
	case len(c.Hidden) > 0 && !slices.Equal(c.Hidden, a.Hidden):
		return differs("hidden", a.Hidden)
	case c.Code > 0 && c.Code != net.Code():
		return differs("code", net.Code())
	case c.Tied != nil && *c.Tied != a.Tied:
		return differs("tied", fmt.Sprint("tied=", a.Tied))
	case c.Activation != "" && c.Activation != a.Activation.String() && c.Activation != a.CodeActivation.String():
		return differs("activation", a.Activation)
	}
	if members := len(r.From.Members); members > 1 {
		r.Note("the earlier model has %d networks; training goes on from the first", members)
	}
	if a.Classes > 0 && r.Classes == 0 {
		r.Note("the earlier model's classifier is left out, because these rows have no labels to fit it to the new codes")
	}
	a.Classes, a.Head = 0, nil
	return a, nil
}

// EvolveWiring belongs to the methods that take a sparsity.
var EvolveWiring = optimize.Setting{
	Name: "evolve-wiring", Max: 1, Whole: true,
	Help: "with `sparsity`: 0 prunes gradually; 1 starts sparse, and drops and regrows connections",
}

// Sparsity returns how sparse to make net, and refuses a share that leaves it
// without a path. Its layers make up for a classifier, which stays dense.
func Sparsity(r *method.Request, net *network.Network) (pruning.Goal, error) {
	weights := pruning.CountWeights(net)
	goal := pruning.Goal{Share: r.Config.Sparsity * (1 + float64(net.Code()*r.Classes)/float64(weights)), Evolves: r.Value(EvolveWiring) != 0}
	if goal.Share == 0 && goal.Evolves {
		return goal, configure.Errorf("set", "%s needs `sparsity`", EvolveWiring.Name)
	}
	if kept := goal.Kept(net); kept < len(net.Weights()) {
		return goal, configure.Errorf("sparsity", "%v leaves %d of the network's %d weights, too few to connect its layers; lower it, or widen `hidden`",
			r.Config.Sparsity, max(kept, 0), weights)
	}
	return goal, nil
}
