package network

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// Objective is what a Pass differentiates:
//
//	Scale · Σ Loss over all values + ClassScale · Σ cross-entropy over labelled rows
//
// A part whose scale is zero is not computed.
type Objective struct {
	Loss       Loss
	Scale      float32
	ClassScale float32
	CrossEntropy
}

// Totals holds the two sums of an Objective, without their scales.
type Totals struct{ Reconstruction, Classification float64 }

// Pass is one forward and backward pass. It keeps what the backward half needs,
// so several passes can wait for their Backward side by side. Its results do
// not depend on the engine's threads, and it allocates only to grow.
type Pass struct {
	workspace
	// routes lists the layers that the reconstruction, the classes and both need.
	routes [3][]int
	route  []int
	// objective is that of the last Forward, whose losses start the gradients.
	objective Objective
	gradients []layerGradient
}

type layerGradient struct {
	delta Tensor
	dIn   []*Tensor
	// slopes holds those of the activation, where they do not follow from the outputs.
	room, slopes []float32
}

// NewPass returns a pass through net. Passes that share an engine must take turns.
func NewPass(net *Network, engine *kernel.Engine) *Pass {
	p := &Pass{workspace: newWorkspace(net, engine), gradients: make([]layerGradient, len(net.Layers))}
	p.routes = [3][]int{net.Route(Input, net.OutputLayer), net.Route(Input, net.ClassifierLayer), net.Route(Input, net.OutputLayer, net.ClassifierLayer)}
	for i, layer := range net.Layers {
		p.gradients[i].dIn = make([]*Tensor, len(layer.From))
		for k, from := range layer.From {
			if from != Input {
				p.gradients[i].dIn[k] = &p.gradients[from].delta
			}
		}
	}
	return p
}

// PassBytes returns the memory that a Pass of rows rows needs.
func PassBytes(net *Network, rows int) int {
	copies, units := 2, 0
	for i, layer := range net.Layers {
		if layer.Activation.KeepsSlopes() {
			copies = 3
		}
		if i != net.OutputLayer {
			units += layer.Width()
		}
	}
	return 4 * rows * (net.Output().Width() + copies*units)
}

// Forward computes the objective's sums on b, and prepares for Backward.
func (p *Pass) Forward(params []float32, b *Batch, objective Objective) (totals Totals) {
	p.objective, p.route = objective, p.routes[0]
	if objective.ClassScale != 0 {
		if p.route = p.routes[1]; objective.Scale != 0 {
			p.route = p.routes[2]
		}
	}
	p.take(b)
	for _, i := range p.route {
		switch {
		case !p.hasLoss(i):
			p.advance(i, params)
		case i == p.net.OutputLayer:
			p.forward(i, params)
			totals.Reconstruction = p.reconstructionLoss(b)
		default:
			p.forward(i, params)
			totals.Classification = objective.SumAndDelta(p.at(i).Matrix, b.Labels, objective.ClassScale)
		}
	}
	return totals
}

// hasLoss reports whether Forward replaces a layer's output by the gradient of a loss.
func (p *Pass) hasLoss(layer int) bool {
	return layer == p.net.OutputLayer && p.objective.Scale != 0 || layer == p.net.ClassifierLayer && p.objective.ClassScale != 0
}

func (p *Pass) reconstructionLoss(b *Batch) (sum float64) {
	z, activation, target := p.at(p.net.OutputLayer), p.net.Output().Activation, b.Target
	target.Data = p.maskedTarget(target.Data, b.Known)
	for i, weight := range b.Weights {
		if weight != 1 {
			sum += float64(weight-1) * p.objective.Loss.Sum(activation, z.Row(i), target.Row(i))
		}
	}
	sum += p.sweep.loss(activation, p.objective, z.Data, target.Data)
	for i, weight := range b.Weights {
		if weight != 1 {
			kernel.Combine(z.Row(i), weight, z.Row(i), 0, z.Row(i))
		}
	}
	return sum
}

// OutputDelta returns, after Forward, the objective's gradient for each value of
// the output layer. Changing it changes Backward.
func (p *Pass) OutputDelta() kernel.Matrix { return p.at(p.net.OutputLayer).Matrix }

// Operand returns, after Forward, the rows that parameter i of a layer
// multiplied. The layer's Op must be a [Multiplier].
func (p *Pass) Operand(layer, i int) kernel.Matrix {
	return p.net.Layers[layer].Op.(Multiplier).Operand(&p.layers[layer].Context, p.layers[layer].in, i)
}

// Outputs runs b through the network instead of Forward, and returns matrices
// that last until the pass is next used.
func (p *Pass) Outputs(params []float32, b *Batch) (code, reconstruction kernel.Matrix) {
	p.take(b)
	for _, i := range p.routes[0] {
		p.advance(i, params)
	}
	return p.at(p.net.CodeLayer).Matrix, p.at(p.net.OutputLayer).Matrix
}

func (p *Pass) take(b *Batch) {
	p.shape(b.Input.Rows, false)
	*p.at(Input) = Tensor{Matrix: b.Input, sparse: b.nonZeros(&p.workspace)}
}

// advance computes a layer with its activation.
func (p *Pass) advance(i int, params []float32) {
	output, activation := p.at(i), p.net.Layers[i].Activation
	y := output.Data
	if activation.KeepsSlopes() {
		output.Data = kernel.Resize(&p.gradients[i].slopes, len(y))
	}
	z := p.forward(i, params)
	output.Data = y
	p.sweep.activate(activation, y, z)
}

// Backward sets gradient to that of the last Forward's objective, or adds to it
// if accumulate is true. params and the batch must be as they were in Forward.
func (p *Pass) Backward(params, gradient []float32, accumulate bool) {
	if !accumulate && len(p.route) < len(p.net.Layers) {
		clear(gradient)
	}
	for _, i := range p.route {
		g := &p.gradients[i]
		if g.delta = (Tensor{Matrix: p.at(i).Matrix}); !p.hasLoss(i) {
			g.delta.Data = kernel.Resize(&g.room, len(g.delta.Data))
		}
	}
	for _, i := range slices.Backward(p.route) {
		layer, space, g := &p.net.Layers[i], &p.layers[i], &p.gradients[i]
		if at := p.at(i).Data; !p.hasLoss(i) {
			if layer.Activation.KeepsSlopes() {
				at = g.slopes[:len(at)]
			}
			p.sweep.backward(layer.Activation, g.delta.Data, at)
		}
		space.accumulate = accumulate
		layer.Op.Backward(&space.Context, params, gradient, space.in, g.dIn, &g.delta)
	}
}
