package network

import (
	"sync"

	"github.com/evoae/evoae/internal/kernel"
)

// Predictor runs a trained network in float32. It is safe for concurrent use,
// allocates nothing once warm, and works on its caller's goroutine. A row's
// result does not depend on the other rows.
//
// Its methods take row-major rows without gaps, one or many, and fill dst with as many.
type Predictor struct {
	net     *Network
	params  []float32
	pruned  []*kernel.Pruned // by layer
	workers sync.Pool
}

type predictorWorker struct {
	workspace
	list  kernel.Sparse
	input []float32
}

// NewPredictor returns a predictor for params, which must not change afterwards.
func NewPredictor(net *Network, params []float32) *Predictor {
	net, params = untie(net, params)
	p := &Predictor{net: net, params: params}
	for _, layer := range net.Layers {
		p.pruned = append(p.pruned, kernel.NewPruned(layer.Connections[0].Matrix(params)))
	}
	p.workers.New = func() any {
		w := &predictorWorker{workspace: newWorkspace(net, kernel.NewEngine(nil, kernel.Float32))}
		w.pruned = p.pruned
		return w
	}
	return p
}

// untie gives a tied decoder weights of its own, which saves transposing them for every call.
func untie(net *Network, params []float32) (*Network, []float32) {
	if !net.Tied {
		return net, params
	}
	architecture := net.Architecture
	architecture.Tied = false
	untied := layOut(architecture)
	own := kernel.Floats(untied.Size)
	for i, layer := range untied.Layers {
		copy(layer.Bias.Of(own), net.Layers[i].Bias.Of(params))
		for j, c := range layer.Connections {
			kernel.Copy(c.Matrix(own), net.Layers[i].Connections[j].Matrix(params))
		}
	}
	return untied, own
}

// Encode turns rows into codes.
func (p *Predictor) Encode(dst, rows []float32) { p.apply(dst, rows, Input, p.net.CodeLayer()) }

// Decode turns codes into rows.
func (p *Predictor) Decode(dst, codes []float32) {
	p.apply(dst, codes, p.net.CodeLayer(), p.net.OutputLayer())
}

// Reconstruct encodes and decodes rows.
func (p *Predictor) Reconstruct(dst, rows []float32) { p.apply(dst, rows, Input, p.net.OutputLayer()) }

// Classify turns codes into class probabilities.
func (p *Predictor) Classify(dst, codes []float32) {
	p.apply(dst, codes, p.net.CodeLayer(), p.net.ClassifierLayer())
	softmax(dst, p.net.Classes)
}

// apply takes the outputs of layer from to those of layer to.
func (p *Predictor) apply(dst, src []float32, from, to int) {
	first := from + 1
	if to == p.net.ClassifierLayer() {
		first = to
	}
	width := p.net.Layers[first].Connections[0].Inputs
	inputs := kernel.View(src, len(src)/width, width)
	outputs := kernel.View(dst, inputs.Rows, p.net.Layers[to].Width)
	if len(inputs.Data) != len(src) || len(outputs.Data) != len(dst) {
		panic("network: the slices do not hold the same number of whole rows")
	}
	w := p.workers.Get().(*predictorWorker)
	defer p.workers.Put(w)
	pruned := p.prunedPays(first, to)
	for lo := 0; lo < inputs.Rows; {
		rows := min(largeBlockRows, inputs.Rows-lo)
		if pruned {
			rows = kernel.PrunedRows(rows)
		}
		w.shape(rows, pruned && rows > 1)
		own := *w.at(from)
		w.take(from, inputs.RowRange(lo, lo+rows))
		w.run(first, to, p.params)
		*w.at(from) = own
		kernel.Copy(outputs.RowRange(lo, lo+rows), *w.at(to))
		lo += rows
	}
}

// prunedPays reports whether most weights of these layers are in pruned matrices.
func (p *Predictor) prunedPays(first, last int) bool {
	balance := 0
	for i := first; i <= last; i++ {
		if weights := p.net.Layers[i].Connections[0].Len; p.pruned[i] != nil {
			balance += weights
		} else {
			balance -= weights
		}
	}
	return balance > 0
}

// take makes rows the output of a layer, or the input, in the workspace's layout.
func (w *predictorWorker) take(layer int, rows kernel.Matrix) {
	w.sparseInput = nil
	switch {
	case w.at(0).ColStride != 1:
		*w.at(layer) = layout(kernel.Resize(&w.input, len(rows.Data)), rows.Rows, rows.Cols, true)
		kernel.Copy(*w.at(layer), rows)
	case layer == Input && rows.Rows > 1:
		w.sparseInput = w.listNonZeros(&w.list, rows)
		fallthrough
	default:
		*w.at(layer) = rows
	}
}
