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
	workers sync.Pool
}

type predictorWorker struct {
	workspace
	list kernel.Sparse
}

// NewPredictor returns a predictor for params, which must not change afterwards.
func NewPredictor(net *Network, params []float32) *Predictor {
	p := &Predictor{net: net, params: params}
	p.workers.New = func() any {
		return &predictorWorker{workspace: newWorkspace(net, kernel.NewEngine(nil, kernel.Float32))}
	}
	return p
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
	for row := dst; len(row) > 0; row = row[p.net.Classes:] {
		softmax(row[:p.net.Classes])
	}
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
	for lo := 0; lo < inputs.Rows; lo += largeBlockRows {
		hi := min(lo+largeBlockRows, inputs.Rows)
		w.shape(hi-lo, false)
		own := *w.at(from)
		*w.at(from) = inputs.RowRange(lo, hi)
		if from == Input {
			w.sparseInput = w.listNonZeros(&w.list, *w.at(Input))
		}
		w.run(first, to, p.params)
		*w.at(from) = own
		copy(outputs.RowRange(lo, hi).Data, w.at(to).Data)
	}
}
