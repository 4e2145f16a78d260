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
	own    []kernel.Matrix
	input  network.Tensor

	change, changes kernel.Matrix // hᵢ − h₀, and its sum over the mutants
	// By row: a mutant's loss, the sum of Lᵢ − L₀, and the worst finite loss.
	losses, gains, worst [blockRows]float64
}

func newWorker(e *estimator, engine *kernel.Engine) *worker {
	count := len(e.net.Layers)
	w := &worker{e: e, engine: engine, in: make([][]*network.Tensor, count), values: make([]network.Tensor, count), own: make([]kernel.Matrix, count)}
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
func (w *worker) part(t *network.Tensor) kernel.Matrix { return t.RowRange(w.lo, w.hi) }

// estimate sets δ of every layer for the rows from lo up to hi.
func (w *worker) estimate(lo, hi int) {
	e := w.e
	w.lo, w.hi = lo, hi
	w.input.Matrix = w.part(&e.input)
	for _, i := range e.route {
		w.values[i].Matrix = w.part(&e.sums[i])
		w.forward(i)
		w.activate(i, w.part(&e.activities[i]))
	}
	w.score(e.losses[lo:hi])
	if e.rowLoss == nil {
		objective, delta := e.step.Objective, w.part(&e.deltas[e.net.OutputLayer])
		copy(delta.Data, w.values[e.net.OutputLayer].Data)
		objective.Loss.Change(e.net.Output().Activation, delta.Data, e.step.Batch.Target.RowRange(lo, hi).Data, e.sigma, objective.Scale/(2*e.sigma))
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
func (w *worker) activate(layer int, dst kernel.Matrix) {
	if net := w.e.net; layer != net.OutputLayer || w.e.rowLoss != nil {
		net.Layers[layer].Activation.Apply(dst.Data, w.values[layer].Data)
		w.values[layer].Matrix = dst
	}
}

// score sets each row's loss in the present pass.
func (w *worker) score(losses []float64) {
	e := w.e
	targets, codes, outputs := &e.step.Batch.Target, &w.values[e.net.CodeLayer], &w.values[e.net.OutputLayer]
	loss, activation := e.step.Objective.Loss, e.net.Output().Activation
	for r := range losses {
		if target := targets.Row(w.lo + r); e.rowLoss != nil {
			losses[r] = e.lossOfRow(target, codes.Row(r), outputs.Row(r))
		} else {
			losses[r] = loss.Sum(activation, outputs.Row(r), target)
		}
	}
}

// runMutant adds uniform noise to a layer's sums, sets change, and runs the layers after it.
func (w *worker) runMutant(layer, mutant int) {
	e, own := w.e, w.room(layer)
	key, reach := e.step.Key.With(mutationStream, layer, w.lo, mutant), e.deviation(e.net, layer)*float32(math.Sqrt(3))
	sums := w.part(&e.sums[layer]).Data
	kernel.Jitter(own.Data, sums, key, reach, -math.MaxFloat32, math.MaxFloat32)
	if layer == e.net.OutputLayer { // Credit by activity would strand the outputs that are saturated and wrong.
		kernel.Combine(w.change.Data, 1, own.Data, -1, sums)
		w.activate(layer, own)
		return
	}
	w.activate(layer, own)
	kernel.Combine(w.change.Data, 1, own.Data, -1, w.part(&e.activities[layer]).Data)
	for _, i := range e.route[slices.Index(e.route, layer)+1:] {
		own = w.room(i)
		w.forward(i)
		w.activate(i, own)
	}
}

// room gives a layer the worker's own memory for a mutant's values.
func (w *worker) room(layer int) kernel.Matrix {
	resize(&w.own[layer], w.hi-w.lo, w.e.net.Layers[layer].Width())
	w.values[layer].Matrix = w.own[layer]
	return w.own[layer]
}

// mutationStream is the random stream of the mutations, under a step's key.
const mutationStream = -100

// mutate sets a layer's δ. A mutant whose loss is not finite counts as the worst so far.
func (w *worker) mutate(layer int) {
	e, count := w.e, w.hi-w.lo
	parentLosses, delta, sigma := e.losses[w.lo:w.hi], w.part(&e.deltas[layer]), e.deviation(e.net, layer)
	scale := float64(e.step.Objective.Scale / (float32(e.mutants) * sigma * sigma))
	resize(&w.change, count, delta.Cols)
	resize(&w.changes, count, delta.Cols)
	clear(w.changes.Data)
	clear(delta.Data)
	clear(w.gains[:])
	copy(w.worst[:], parentLosses)
	for mutant := range e.mutants {
		w.runMutant(layer, mutant)
		w.score(w.losses[:count])
		kernel.Axpy(w.changes.Data, 1, w.change.Data)
		for r, loss := range w.losses[:count] {
			if !kernel.Finite(loss) {
				loss = w.worst[r]
			}
			if gain := loss - parentLosses[r]; kernel.Finite(gain) {
				w.worst[r], w.gains[r] = max(w.worst[r], loss), w.gains[r]+gain
				kernel.Axpy(delta.Row(r), float32(scale*gain), w.change.Row(r))
			}
		}
	}
	for r, sum := range w.gains[:count] { // The parent counts towards the mean loss.
		kernel.Axpy(delta.Row(r), float32(-scale*sum/float64(e.mutants+1)), w.changes.Row(r))
	}
}
