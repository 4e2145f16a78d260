package nodees

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// A worker runs the parent and the mutants of a block of rows, on one thread.
type worker struct {
	e        *estimator
	engine   *kernel.Engine
	contexts []*network.Context  // by layer
	in       [][]*network.Tensor // by layer, among values

	lo, hi int // the block
	// values holds each layer's activities in the present pass: the parent's, or a mutant's in own.
	values []network.Tensor
	own    [][]float32
	input  network.Tensor

	// By mutant, then by row: hᵢ − h₀, and Lᵢ.
	changes []float32
	losses  []float64
	weights []float32 // of one row's mutants
}

func newWorker(e *estimator, engine *kernel.Engine) *worker {
	count := len(e.net.Layers)
	w := &worker{e: e, engine: engine, in: make([][]*network.Tensor, count), values: make([]network.Tensor, count), own: make([][]float32, count)}
	w.losses, w.weights = make([]float64, e.mutants*blockRows), make([]float32, e.mutants)
	for i, layer := range e.net.Layers {
		w.contexts = append(w.contexts, network.NewContext(engine, &e.packed[i]))
		for _, from := range layer.From {
			source := &w.input
			if from != network.Input {
				source = &w.values[from]
			}
			w.in[i] = append(w.in[i], source)
		}
	}
	return w
}

// part returns the block's rows of one of the estimator's matrices.
func (w *worker) part(m *kernel.Matrix) []float32 { return m.Data[w.lo*m.Cols : w.hi*m.Cols] }

// estimate sets δ of every layer for the rows from lo up to hi.
func (w *worker) estimate(lo, hi int) {
	e := w.e
	w.lo, w.hi = lo, hi
	w.input.Matrix = e.input.RowRange(lo, hi)
	for _, i := range e.route {
		w.values[i].Matrix = e.sums[i].RowRange(lo, hi)
		w.forward(i)
		w.activate(i, w.part(&e.activities[i].Matrix))
	}
	w.score(e.losses[lo:hi])
	if e.rowLoss == nil {
		objective, delta := e.step.Objective, w.part(&e.deltas[e.net.OutputLayer].Matrix)
		copy(delta, w.values[e.net.OutputLayer].Data)
		objective.Loss.Change(e.net.Output().Activation, delta, w.part(&e.step.Batch.Target), e.sigma, objective.Scale/(2*e.sigma))
	}
	// Going backwards leaves the parent's values in the layers before the mutated one.
	for _, i := range slices.Backward(e.mutated) {
		w.mutate(i)
	}
}

func (w *worker) forward(layer int) {
	w.e.net.Layers[layer].Op.Forward(w.contexts[layer], w.e.step.Params, w.in[layer], &w.values[layer])
}

// activate turns a layer's sums into activities, in dst. A built-in loss does that itself for the outputs.
func (w *worker) activate(layer int, dst []float32) {
	if net := w.e.net; layer != net.OutputLayer || w.e.rowLoss != nil {
		net.Layers[layer].Activation.Apply(dst, w.values[layer].Data)
		w.values[layer].Data = dst
	}
}

// score sets each row's loss in the present pass.
func (w *worker) score(losses []float64) {
	e := w.e
	targets, codes, outputs := &e.step.Batch.Target, &w.values[e.net.CodeLayer], &w.values[e.net.OutputLayer]
	if e.rowLoss == nil {
		e.step.Objective.Loss.SumRows(losses, e.net.Output().Activation, outputs.Data, w.part(targets))
		return
	}
	for r := range losses {
		losses[r] = e.lossOfRow(targets.Row(w.lo+r), codes.Row(r), outputs.Row(r))
	}
}

// runMutant adds uniform noise to a layer's sums, sets change, and runs the layers after it.
func (w *worker) runMutant(layer, mutant int, change []float32) {
	e, own := w.e, w.room(layer)
	key, reach := e.step.Key.With(mutationStream, layer, w.lo, mutant), e.deviation(e.net, layer)*float32(math.Sqrt(3))
	sums := w.part(&e.sums[layer].Matrix)
	kernel.Jitter(own, sums, key, reach, -math.MaxFloat32, math.MaxFloat32)
	if layer == e.net.OutputLayer { // Credit by activity would strand the outputs that are saturated and wrong.
		kernel.Combine(change, 1, own, -1, sums)
		w.activate(layer, own)
		return
	}
	w.activate(layer, own)
	kernel.Combine(change, 1, own, -1, w.part(&e.activities[layer].Matrix))
	for _, i := range e.route[slices.Index(e.route, layer)+1:] {
		own = w.room(i)
		w.forward(i)
		w.activate(i, own)
	}
}

// room gives a layer the worker's own memory for a mutant's values.
func (w *worker) room(layer int) []float32 {
	values := &w.values[layer]
	values.Data = kernel.Resize(&w.own[layer], len(values.Data))
	return values.Data
}

// mutationStream is the random stream of the mutations, under a step's key.
const mutationStream = -100

// mutate sets a layer's δ.
func (w *worker) mutate(layer int) {
	e, count, delta := w.e, w.hi-w.lo, w.part(&w.e.deltas[layer].Matrix)
	size, width, sigma := len(delta), len(delta)/count, e.deviation(e.net, layer)
	changes := kernel.Resize(&w.changes, e.mutants*size)
	for mutant := range e.mutants {
		w.runMutant(layer, mutant, changes[mutant*size:][:size])
		w.score(w.losses[mutant*blockRows:][:count])
	}
	clear(delta)
	scale := float64(e.step.Objective.Scale / (float32(e.mutants) * sigma * sigma))
	for r := range count {
		w.weigh(r, scale)
		kernel.AddWeighted(delta[r*width:][:width], w.weights, changes[r*width:], size)
	}
}

// weigh sets the weights of a row's mutants to scale·(Lᵢ − mean L). The parent counts towards the mean.
func (w *worker) weigh(row int, scale float64) {
	parent := w.e.losses[w.lo+row]
	if !kernel.Finite(parent) {
		clear(w.weights)
		return
	}
	sum := parent
	for i := row; i < len(w.losses); i += blockRows {
		sum += w.losses[i]
	}
	if !kernel.Finite(sum) {
		sum = w.mend(row, parent)
	}
	mean := sum / float64(len(w.weights)+1)
	for mutant := range w.weights {
		w.weights[mutant] = float32(scale * (w.losses[mutant*blockRows+row] - mean))
	}
}

// mend replaces each loss of a row that is not finite by the worst so far, and returns their sum with the parent's.
func (w *worker) mend(row int, parent float64) (sum float64) {
	worst := parent
	for i := row; i < len(w.losses); i += blockRows {
		if !kernel.Finite(w.losses[i]) {
			w.losses[i] = worst
		}
		worst, sum = max(worst, w.losses[i]), sum+w.losses[i]
	}
	return sum + parent
}
