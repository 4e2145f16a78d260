package nodees

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// An estimator finds the direction in which each unit's sum should move for each
// row, from mutants that are run forward. For one layer and one row:
//
//	h₀ = f(z), the parent's activities, with the loss L₀
//	hᵢ = f(z + σ·εᵢ), a mutant's, with the loss Lᵢ
//	δ  = Σ (Lᵢ − mean L)·(hᵢ − h₀) / (mutants·σ²)
//
// So a hidden unit is credited only where its activity changed. Output units take
// σ·εᵢ for hᵢ − h₀ or, where the loss is a sum over values, need just one mirrored
// pair and their own loss l:
//
//	δ = (l(z + σ) − l(z − σ)) / 2σ
//
// The estimate for a layer's weights is the product of its inputs and δ.
type estimator struct {
	mutation
	net *network.Network
	// route lists the layers that the output needs, and mutated is mutation.layers.
	route, mutated []int

	step *descent.Step
	// By layer, for the whole batch: the parent's sums and activities, and δ.
	sums, activities, deltas []network.Tensor
	input                    network.Tensor
	losses                   []float64 // the parent's, by row

	packed   []kernel.Packed // by layer
	workers  []*worker
	context  *network.Context
	in, none []*network.Tensor
	// The tasks are bound once, because binding allocates.
	packTask, blockTask func(worker, i int)
}

// blockRows is the most rows that one thread mutates together, so that their outputs stay in its cache.
const blockRows = 32

// estimatorBytes is about the memory of an estimator.
func estimatorBytes(net *network.Network, batch, mutants, threads int) float64 {
	return 4*float64(net.Size) + 3*float64(network.PassBytes(net, batch)) + (2+float64(mutants))*float64(threads)*float64(network.PassBytes(net, blockRows))
}

func newEstimator(m mutation, net *network.Network) *estimator {
	count := len(net.Layers)
	e := &estimator{
		mutation: m, net: net, route: net.Route(network.Input, net.OutputLayer), mutated: m.layers(net), packed: make([]kernel.Packed, count),
		sums: make([]network.Tensor, count), activities: make([]network.Tensor, count), deltas: make([]network.Tensor, count),
	}
	e.packTask, e.blockTask = e.pack, e.block
	return e
}

// Cost implements [descent.Estimator].
func (e *estimator) Cost() (evaluations, gradients int) { return e.evaluations(e.net), 0 }

// Estimate implements [descent.Estimator].
func (e *estimator) Estimate(s *descent.Step) network.Totals {
	e.prepare(s)
	pool := s.Engine.Pool()
	if len(e.losses) <= blockRows { // One thread then uses all that is packed.
		pool = nil
	}
	pool.Run(len(e.route), e.packTask)
	pool.Run(kernel.CeilDiv(len(e.losses), blockRows), e.blockTask)
	// Without tensors to hand anything on to, Backward only multiplies a layer's inputs by δ.
	for _, i := range slices.Backward(e.route) {
		in := e.inputs(i)
		e.net.Layers[i].Op.Backward(e.context, s.Params, s.Gradient, in, e.none[:len(in)], &e.deltas[i])
	}
	return network.Totals{Reconstruction: e.total()}
}

// Operand implements [descent.Estimator].
func (e *estimator) Operand(_ *descent.Step, layer, i int) kernel.Matrix {
	return e.net.Layers[layer].Op.(network.Multiplier).Operand(e.context, e.inputs(layer), i)
}

func (e *estimator) prepare(s *descent.Step) {
	count := s.Batch.Input.Rows
	e.step, e.input.Matrix, e.losses = s, s.Batch.Input, slices.Grow(e.losses[:0], count)[:count]
	for _, i := range e.route {
		for _, t := range []*network.Tensor{&e.sums[i], &e.activities[i], &e.deltas[i]} {
			t.Matrix = kernel.Reshape(&t.Data, count, e.net.Layers[i].Width())
		}
	}
	if e.workers == nil {
		e.context = network.NewContext(s.Engine, nil)
		for range s.Engine.Pool().Threads() {
			e.workers = append(e.workers, newWorker(e, s.Engine.Serial()))
		}
	}
}

func (e *estimator) pack(worker, place int) {
	i := e.route[place]
	if weight := e.net.Layers[i].Param(network.Weight); weight != nil {
		e.workers[worker].engine.Pack(&e.packed[i], weight.Matrix(e.step.Params))
	}
}

func (e *estimator) block(worker, i int) {
	count := len(e.losses)
	blocks := kernel.CeilDiv(count, blockRows)
	e.workers[worker].estimate(i*count/blocks, (i+1)*count/blocks)
}

// activity returns the parent's values of a layer, or the input.
func (e *estimator) activity(layer int) *network.Tensor {
	if layer == network.Input {
		return &e.input
	}
	return &e.activities[layer]
}

func (e *estimator) inputs(layer int) []*network.Tensor {
	e.in = e.in[:0]
	for _, from := range e.net.Layers[layer].From {
		if e.in = append(e.in, e.activity(from)); len(e.none) < len(e.in) {
			e.none = append(e.none, nil)
		}
	}
	return e.in
}

// total is the batch's loss, which the trainer divides by the number of values.
func (e *estimator) total() float64 {
	if e.rowLoss == nil {
		return floats.Sum(e.losses)
	}
	return finiteMean(e.losses) * e.step.Batch.Values()
}
