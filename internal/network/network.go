// Package network describes autoencoders as views of one flat parameter vector,
// and runs them: Scorer for many candidates on the same rows, Pass for
// gradients, and Predictor for a trained network on new rows.
//
// The vector holds, layer after layer, the row-major Inputs × Outputs weights,
// the biases and the bypass weights, without padding.
package network

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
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

// Limits far above any autoencoder that a CPU can train. They keep sizes from overflowing.
const (
	maxWidth      = 1 << 24
	maxDepth      = 256
	maxParameters = 1<<31 - 1
)

// Architecture is the shape of an autoencoder.
type Architecture struct {
	Inputs int `json:"inputs"`
	// Hidden lists the encoder's widths; the last is the code. The decoder mirrors it.
	Hidden []int `json:"hidden"`
	// Activation is that of every layer but the code and the output.
	Activation       Activation `json:"activation"`
	CodeActivation   Activation `json:"code_activation"`
	OutputActivation Activation `json:"output_activation"`
	// Tied makes each decoder layer use the transpose of its encoder layer's weights.
	Tied bool `json:"tied,omitempty"`
	// Bypass adds linear paths from the input to the code and from the code to
	// the output, which join before those layers' activations.
	Bypass bool `json:"bypass,omitempty"`
	// Classes, if above zero, adds a softmax classifier on the code.
	Classes int `json:"classes,omitempty"`
}

// Code returns the width of the code.
func (a Architecture) Code() int { return a.Hidden[len(a.Hidden)-1] }

// Input stands for the network's input where a layer's index is expected.
const Input = -1

// Span is a range of the parameter vector.
type Span struct{ Start, Len int }

// Of returns the span's part of params.
func (s Span) Of(params []float32) []float32 { return params[s.Start : s.Start+s.Len] }

// Connection is a weight matrix into a layer.
type Connection struct {
	Span
	From            int // the layer whose output it reads, or Input
	Inputs, Outputs int
	// Shared marks a tied decoder's weights: the span belongs to an encoder
	// layer, and holds the transpose.
	Shared bool
}

// Matrix returns the weights within params as an Inputs × Outputs matrix.
func (c *Connection) Matrix(params []float32) kernel.Matrix {
	var m kernel.Matrix
	c.view(&m, params)
	return m
}

// view is Matrix without the copy, which would show in a small network's time.
func (c *Connection) view(m *kernel.Matrix, params []float32) {
	m.Data, m.Rows, m.Cols, m.RowStride, m.ColStride = c.Of(params), c.Inputs, c.Outputs, c.Outputs, 1
	if c.Shared {
		m.RowStride, m.ColStride = 1, c.Inputs
	}
}

// Layer computes Activation(Σ input·weights + bias) over its connections.
type Layer struct {
	Name       string // encoder.0, ..., decoder.0, ..., classifier
	Width      int
	Activation Activation
	Bias       Span
	// Connections holds the weights from the layer before, then the bypass if there is one.
	Connections []Connection
}

// Network is an architecture laid out in a parameter vector. It holds no parameters.
type Network struct {
	Architecture
	// Layers holds the encoder, the decoder, and the classifier if there is one.
	// So a classifier's parameters follow those of the network without it.
	Layers []Layer
	// Size is the length of the parameter vector.
	Size int
}

// New lays out a.
func New(a Architecture) (*Network, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	a.Hidden = slices.Clone(a.Hidden)
	n := layOut(a)
	if n.Size > maxParameters {
		return nil, fmt.Errorf("the network would have %d parameters; the limit is %d", n.Size, maxParameters)
	}
	return n, nil
}

func layOut(a Architecture) *Network {
	n := &Network{Architecture: a}
	depth := len(a.Hidden)
	for i, width := range a.Hidden {
		n.addLayer(fmt.Sprint("encoder.", i), a.Activation, n.connect(i-1, width))
	}
	n.finishHalf(a.CodeActivation, Input)
	for i := range depth {
		mirror := n.Layers[depth-1-i].Connections[0]
		weights := Connection{mirror.Span, depth + i - 1, mirror.Outputs, mirror.Inputs, true}
		if !a.Tied {
			weights = n.connect(weights.From, weights.Outputs)
		}
		n.addLayer(fmt.Sprint("decoder.", i), a.Activation, weights)
	}
	n.finishHalf(a.OutputActivation, n.CodeLayer())
	if a.Classes > 0 {
		n.addLayer("classifier", Linear, n.connect(n.CodeLayer(), a.Classes))
	}
	return n
}

func (a Architecture) check() error {
	if len(a.Hidden) == 0 || len(a.Hidden) > maxDepth {
		return fmt.Errorf("an encoder needs 1 to %d layers, not %d", maxDepth, len(a.Hidden))
	}
	for _, width := range append([]int{a.Inputs}, a.Hidden...) {
		if width < 1 || width > maxWidth {
			return fmt.Errorf("a layer needs 1 to %d units, not %d", maxWidth, width)
		}
	}
	if a.Classes < 0 || a.Classes > maxWidth {
		return errors.New("the number of classes is out of range")
	}
	return nil
}

func (n *Network) reserve(length int) Span {
	n.Size += length
	return Span{n.Size - length, length}
}

func (n *Network) connect(from, outputs int) Connection {
	inputs := n.Inputs
	if from != Input {
		inputs = n.Layers[from].Width
	}
	return Connection{Span: n.reserve(inputs * outputs), From: from, Inputs: inputs, Outputs: outputs}
}

func (n *Network) addLayer(name string, activation Activation, weights Connection) {
	n.Layers = append(n.Layers, Layer{name, weights.Outputs, activation, n.reserve(weights.Outputs), []Connection{weights}})
}

// finishHalf completes the last layer of the encoder or the decoder.
func (n *Network) finishHalf(activation Activation, bypassFrom int) {
	last := &n.Layers[len(n.Layers)-1]
	last.Activation = activation
	if n.Bypass {
		last.Connections = append(last.Connections, n.connect(bypassFrom, last.Width))
	}
}

// CodeLayer returns the index of the layer that gives the code.
func (n *Network) CodeLayer() int { return len(n.Hidden) - 1 }

// OutputLayer returns the index of the layer that gives the reconstruction.
func (n *Network) OutputLayer() int { return 2*len(n.Hidden) - 1 }

// ClassifierLayer returns the index of the classifier, which exists if Classes is above zero.
func (n *Network) ClassifierLayer() int { return 2 * len(n.Hidden) }

// Weights returns the span of every weight matrix once: all parameters but the biases.
func (n *Network) Weights() []Span {
	var spans []Span
	for _, layer := range n.Layers {
		for _, c := range layer.Connections {
			if !c.Shared {
				spans = append(spans, c.Span)
			}
		}
	}
	return spans
}

// units returns the number of values that all layers give for one row.
func (n *Network) units() (total int) {
	for _, layer := range n.Layers {
		total += layer.Width
	}
	return total
}
