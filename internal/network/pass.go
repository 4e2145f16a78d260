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
	// Smoothing is the share of each label's weight that is spread over all classes.
	Smoothing float32
}

// Totals holds the two sums of an Objective, without their scales.
type Totals struct{ Reconstruction, Classification float64 }

// Pass is one forward and backward pass. It keeps what the backward half needs,
// so several passes can wait for their Backward side by side. Its results do
// not depend on the engine's threads, and it allocates only to grow.
type Pass struct {
	workspace
	batch     *Batch
	objective Objective
	// slopes holds those of the layers' activations, where they do not follow from the outputs.
	slopes [][]float32
	deltas [][]float32
	// reached marks the layers whose delta has been started in this Backward.
	reached []bool
	sweep   sweep
}

// NewPass returns a pass through net. Passes that share an engine must take turns.
func NewPass(net *Network, engine *kernel.Engine) *Pass {
	layers := len(net.Layers)
	p := &Pass{workspace: newWorkspace(net, engine), slopes: make([][]float32, layers), deltas: make([][]float32, layers), reached: make([]bool, layers)}
	p.sweep.attach(engine.Pool())
	return p
}

// PassBytes returns the memory that a Pass of rows rows needs.
func (n *Network) PassBytes(rows int) int {
	copies := 2
	if n.Activation.KeepsSlopes() || n.CodeActivation.KeepsSlopes() {
		copies = 3
	}
	return 4 * rows * (n.Inputs + copies*(n.units()-n.Inputs))
}

// Forward computes the objective's sums on b, and prepares for Backward.
func (p *Pass) Forward(params []float32, b *Batch, objective Objective) (totals Totals) {
	p.objective = objective
	p.encode(params, b)
	if objective.ClassScale != 0 {
		logits := p.weigh(p.net.ClassifierLayer(), params)
		totals.Classification = CrossEntropy(kernel.View(logits, b.input.Rows, p.net.Classes), b.labels, objective.ClassScale, objective.Smoothing)
	}
	if objective.Scale != 0 {
		last := p.net.OutputLayer()
		p.advance(p.net.CodeLayer()+1, last-1, params)
		totals.Reconstruction = p.sweep.loss(p.net.OutputActivation, objective, p.weigh(last, params), b.target.Data[:b.target.Rows*b.target.Cols])
	}
	return totals
}

// OutputDelta returns, after Forward, the objective's gradient for each value of
// the output layer. Scaling a row of it weighs that row in Backward.
func (p *Pass) OutputDelta() kernel.Matrix { return *p.at(p.net.OutputLayer()) }

// Input returns, after Forward, the values that a connection reads.
func (p *Pass) Input(c *Connection) kernel.Matrix { return *p.at(c.From) }

// Outputs runs b through the network instead of Forward, and returns matrices
// that last until the pass is next used.
func (p *Pass) Outputs(params []float32, b *Batch) (code, reconstruction kernel.Matrix) {
	p.encode(params, b)
	p.advance(p.net.CodeLayer()+1, p.net.OutputLayer(), params)
	return *p.at(p.net.CodeLayer()), *p.at(p.net.OutputLayer())
}

func (p *Pass) encode(params []float32, b *Batch) {
	p.batch = b
	p.shape(b.input.Rows, false)
	*p.at(Input), p.sparseInput = b.input, b.nonZeros(&p.workspace)
	p.advance(0, p.net.CodeLayer(), params)
}

func (p *Pass) advance(first, last int, params []float32) {
	for i := first; i <= last; i++ {
		output, activation := p.at(i), p.net.Layers[i].Activation
		y := output.Data
		if activation.KeepsSlopes() {
			output.Data = kernel.Resize(&p.slopes[i], len(y))
		}
		z := p.weigh(i, params)
		output.Data = y
		p.sweep.activate(activation, y, z)
	}
}

// Backward sets gradient to that of the last Forward's objective, or adds to it
// if accumulate is true. params and the batch must be as they were in Forward.
func (p *Pass) Backward(params, gradient []float32, accumulate bool) {
	clear(p.reached)
	p.reached[p.net.OutputLayer()] = p.objective.Scale != 0
	if p.net.Classes > 0 {
		p.reached[p.net.ClassifierLayer()] = p.objective.ClassScale != 0
	}
	for i := range slices.Backward(p.net.Layers) {
		layer := &p.net.Layers[i]
		if !p.reached[i] {
			if !accumulate {
				layer.clear(gradient)
			}
			continue
		}
		delta := p.finishDelta(i)
		ones := kernel.Matrix{Data: one, Rows: 1, Cols: delta.Rows}
		p.multiply(kernel.Product{C: kernel.View(layer.Bias.Of(gradient), 1, layer.Width), A: ones, B: delta, Accumulate: accumulate})
		for j := range layer.Connections {
			// A tied encoder layer adds to what its decoder layer has written.
			tied := p.net.Tied && j == 0 && i <= p.net.CodeLayer()
			p.propagate(&layer.Connections[j], delta, params, gradient, accumulate || tied)
		}
	}
}

var one = []float32{1}

func (l *Layer) clear(gradient []float32) {
	clear(l.Bias.Of(gradient))
	for _, c := range l.Connections {
		clear(c.Of(gradient))
	}
}

// finishDelta returns the gradient for a layer's values before their activation.
func (p *Pass) finishDelta(index int) kernel.Matrix {
	if index >= p.net.OutputLayer() {
		return *p.at(index) // Forward has left it there
	}
	delta, activation, at := p.delta(index), p.net.Layers[index].Activation, p.at(index).Data
	if activation.KeepsSlopes() {
		at = p.slopes[index][:len(at)]
	}
	p.sweep.backward(activation, delta.Data, at)
	return delta
}

func (p *Pass) delta(index int) kernel.Matrix {
	delta := *p.at(index)
	delta.Data = kernel.Resize(&p.deltas[index], len(delta.Data))
	return delta
}

// propagate finds a connection's gradient, and hands delta on to the layer that it reads.
func (p *Pass) propagate(c *Connection, delta kernel.Matrix, params, gradient []float32, accumulate bool) {
	weights := kernel.Product{C: c.Matrix(gradient), A: p.at(c.From).T(), B: delta, Accumulate: accumulate}
	if c.From == Input {
		weights.SparseA = p.batch.nonZerosTransposed()
	} else {
		p.multiply(kernel.Product{C: p.delta(c.From), A: delta, B: c.Matrix(params).T(), Accumulate: p.reached[c.From]})
		p.reached[c.From] = true
	}
	p.multiply(weights)
}

func (p *Pass) multiply(product kernel.Product) { p.engine.Multiply(&product) }
