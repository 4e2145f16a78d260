// Package network describes a network as a list of operations over one flat
// parameter vector, and runs it: Scorer for many candidates on the same rows,
// Pass for gradients, and Predictor for a trained network on new rows.
//
// The vector holds each layer's parameters in turn, without padding.
package network

import (
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

// Activation is a function applied to each output of a layer.
type Activation = kernel.Activation

// Loss is the error of one output value.
type Loss = kernel.Loss

// The activations and losses.
const (
	Linear  = kernel.Linear
	Sigmoid = kernel.Sigmoid
	Tanh    = kernel.Tanh
	ReLU    = kernel.ReLU
	SiLU    = kernel.SiLU
	Step    = kernel.Step
	Clip    = kernel.Clip

	MSE = kernel.MSE
	MAE = kernel.MAE
	BCE = kernel.BCE
)

// Input stands for the network's input where a layer's index is expected.
const Input = -1

// A Layer applies its Op to the outputs of earlier layers, and then its Activation.
type Layer struct {
	Name       string
	Operation  Operation
	Op         Op
	From       []int // indices of layers, or Input
	Shape      Shape
	Activation Activation
}

// Width returns the number of values that the layer gives for a row.
func (l *Layer) Width() int { return l.Shape.Size() }

// Param returns the layer's parameter of a role, or nil.
func (l *Layer) Param(role Role) *Param {
	params := l.Op.Params()
	if i := slices.IndexFunc(params, func(p Param) bool { return p.Role == role }); i >= 0 {
		return &params[i]
	}
	return nil
}

// Network is an architecture laid out in a parameter vector. It holds no parameters.
type Network struct {
	Architecture
	// Layers holds the encoder, the decoder, the head and the classifier. So a
	// classifier's parameters follow those of the network without it.
	Layers []Layer
	// CodeLayer gives the code and OutputLayer the reconstruction. ClassifierLayer
	// gives the logits, if Classes is above zero.
	CodeLayer, OutputLayer, ClassifierLayer int
	// Size is the length of the parameter vector.
	Size int
	// Work is about the multiply-adds that one row takes. It is Size, unless weights serve many pixels.
	Work int
}

// New lays out a.
func New(a Architecture) (*Network, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	a.Hidden = slices.Clone(a.Hidden)
	n := &Network{Architecture: a, CodeLayer: Input}
	encoder, decoder := a.halves()
	var err error
	if n.CodeLayer, err = n.addLayers("encoder.", encoder); err != nil {
		return nil, err
	}
	if n.OutputLayer, err = n.addLayers("decoder.", decoder); err != nil {
		return nil, err
	}
	if a.Classes > 0 {
		classifier := Spec{Operation: Dense{Units: a.Classes}}
		if n.ClassifierLayer, err = n.addLayers("head.", append(slices.Clip(a.Head), classifier)); err != nil {
			return nil, err
		}
		n.Layers[n.ClassifierLayer].Name = "classifier"
	}
	if n.Size > maxParameters {
		return nil, fmt.Errorf("the network would have %d parameters; the limit is %d", n.Size, maxParameters)
	}
	return n, nil
}

// addLayers appends a part that starts from the code, or from the input before there is one.
func (n *Network) addLayers(prefix string, specs []Spec) (last int, err error) {
	last = n.CodeLayer
	for i, spec := range specs {
		layer := Layer{Name: fmt.Sprint(prefix, i), Operation: spec.Operation, Activation: spec.Activation}
		for _, name := range spec.From {
			if layer.From = append(layer.From, n.find(name)); n.find(name) == Input && name != FromInput {
				return 0, fmt.Errorf("%s reads %q, which is no earlier layer", layer.Name, name)
			}
		}
		if layer.From == nil {
			layer.From = []int{last}
		}
		var in []Shape
		for _, from := range layer.From {
			in = append(in, n.ShapeOf(from))
		}
		if layer.Op, layer.Shape, err = spec.Operation.bind(n, in); err != nil {
			return 0, err
		}
		last, n.Layers = len(n.Layers), append(n.Layers, layer)
	}
	return last, nil
}

// find returns the index of a layer, or Input if none has the name.
func (n *Network) find(name string) int {
	if name == FromCode {
		return n.CodeLayer
	}
	return slices.IndexFunc(n.Layers, func(l Layer) bool { return l.Name == name })
}

func (n *Network) reserve(name string, role Role, shape ...int) Param {
	p := Param{Span: Span{n.Size, 1}, Name: name, Shape: shape, Role: role}
	for _, extent := range shape {
		p.Len *= extent
	}
	n.Size, n.Work = n.Size+p.Len, n.Work+p.Len
	return p
}

// ShapeOf returns the shape of a layer's output, or of the Input.
func (n *Network) ShapeOf(layer int) Shape {
	if layer == Input {
		return n.input()
	}
	return n.Layers[layer].Shape
}

// Code returns the width of the code.
func (n *Network) Code() int { return n.Layers[n.CodeLayer].Width() }

// Output returns the layer that gives the reconstruction.
func (n *Network) Output() *Layer { return &n.Layers[n.OutputLayer] }

// Params lists every part of the parameter vector once, under names such as encoder.0.weight.
func (n *Network) Params() (all []Param) {
	for _, layer := range n.Layers {
		for _, p := range layer.Op.Params() {
			if p.Name = layer.Name + "." + p.Name; !p.Borrowed {
				all = append(all, p)
			}
		}
	}
	return all
}

// Weights returns the span of every weight matrix once: all parameters but the biases.
func (n *Network) Weights() (spans []Span) {
	for _, p := range n.Params() {
		if p.Role != Bias {
			spans = append(spans, p.Span)
		}
	}
	return spans
}

// Initialise fills the weights of params uniformly within ±√(6/(inputs+outputs+1)),
// and leaves the biases alone.
func (n *Network) Initialise(params []float32, key random.Key) {
	for i, layer := range n.Layers {
		matrices := slices.DeleteFunc(slices.Clone(layer.Op.Params()), func(p Param) bool { return p.Role == Bias })
		for k, p := range matrices {
			if reach := float32(math.Sqrt(6 / float64(p.Shape[0]+p.Shape[1]+1))); !p.Borrowed {
				kernel.Uniform(p.Of(params), key.With(i, k), -reach, reach)
			}
		}
	}
}

// Route lists in order the layers that the layers in to depend on, themselves
// included, if the output of from is given.
func (n *Network) Route(from int, to ...int) (route []int) {
	needed := make([]bool, len(n.Layers))
	for i, layer := range slices.Backward(n.Layers) {
		if i == from || !needed[i] && !slices.Contains(to, i) {
			continue
		}
		route = append(route, i)
		for _, source := range layer.From {
			if source != Input {
				needed[source] = true
			}
		}
	}
	slices.Reverse(route)
	return route
}

// Convolutional reports whether the encoder starts with a convolution.
func (n *Network) Convolutional() bool {
	_, ok := n.Layers[0].Operation.(Convolution)
	return ok
}

// BlockRows returns how many rows, up to most, should go through the network at
// once. Convolutions fill their products with few rows, and give many values for each.
func (n *Network) BlockRows(most int) int {
	const cachedValues = 1 << 20
	if n.Work == n.Size {
		return most
	}
	values := 0
	for _, layer := range n.Layers {
		values += layer.Width()
	}
	return min(max(cachedValues/values, 1), most)
}

// allDense reports whether the layers can also run with their values stored by column.
func (n *Network) allDense() bool {
	return !slices.ContainsFunc(n.Layers, func(l Layer) bool { return OperationName(l.Operation) != "dense" })
}
