package network

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// A FixedScorer gives nearly the losses of a [Scorer], sooner: it rounds the
// factors of the products to 16-bit fixed point. It shares the Scorer's workers.
type FixedScorer struct {
	exact   *Scorer
	layers  []fixedLayer
	inputs  []kernel.Fixed // by block
	workers []*fixedWorker
}

type fixedLayer struct {
	index        int
	weight, bias *Param
	activation   Activation
}

type fixedWorker struct {
	weights, outputs []kernel.Fixed // by layer
	transposed       []float32
}

// With fewer rows, or multiply-adds for each layer, rounding takes longer than it saves.
const fewestFixedRows, leastFixedWork = 32, 1 << 15

// NewFixedScorer returns nil where fixed point would gain nothing.
func NewFixedScorer(exact *Scorer) *FixedScorer {
	s, rows := &FixedScorer{exact: exact, inputs: make([]kernel.Fixed, len(exact.blocks))}, 0
	for _, b := range exact.blocks {
		if b.byColumn {
			rows += b.rows.Rows
		}
	}
	net := exact.net
	if !kernel.HasFixed() || rows < fewestFixedRows || rows*net.Size < leastFixedWork*(len(exact.hidden)+1) {
		return nil
	}
	previous := Input
	for _, i := range append(slices.Clip(exact.hidden), net.OutputLayer) {
		layer := &net.Layers[i]
		if !slices.Equal(layer.From, []int{previous}) {
			return nil
		}
		s.layers, previous = append(s.layers, fixedLayer{i, layer.Param(Weight), layer.Param(Bias), layer.Activation}), i
	}
	for i, b := range exact.blocks {
		if b.byColumn {
			s.inputs[i].Fill(b.rows.Data, b.rows.Cols, b.rows.Rows, kernel.Largest(b.rows.Data))
		}
	}
	for range exact.workers {
		s.workers = append(s.workers, &fixedWorker{weights: make([]kernel.Fixed, len(s.layers)), outputs: make([]kernel.Fixed, len(s.layers))})
	}
	return s
}

// Loss is as [Scorer.Loss].
func (s *FixedScorer) Loss(worker int, params []float32) float64 {
	f := s.workers[worker]
	for k := range s.layers {
		weight := s.layers[k].weight
		values, inputs, units := weight.Of(params), weight.Shape[0], weight.Shape[1]
		if weight.Borrowed {
			values = kernel.Resize(&f.transposed, len(values))
			kernel.Copy(kernel.View(values, inputs, units), weight.Matrix(params))
		}
		f.weights[k].Fill(values, inputs, units, kernel.Largest(values))
	}
	var sum float64
	for i := range s.inputs {
		w := s.exact.load(worker, i)
		if w.byColumn {
			s.forward(w, f, params, &s.inputs[i])
		} else {
			s.exact.forward(w, params)
		}
		sum += s.exact.sum(w, i)
	}
	return sum / s.exact.values
}

func (s *FixedScorer) forward(w *workspace, f *fixedWorker, params []float32, input *kernel.Fixed) {
	for k := range s.layers {
		layer := &s.layers[k]
		out := w.at(layer.index)
		if kernel.MultiplyFixed(out.Data, &f.weights[k], input, layer.bias.Of(params)); k+1 < len(s.layers) {
			layer.activation.Apply(out.Data, out.Data)
			input = &f.outputs[k]
			input.Fill(out.Data, out.Cols, out.Rows, layer.activation.Bound(out.Data))
		}
	}
}
