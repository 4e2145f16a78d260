package descent

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/snapshot"
)

// Whitening is a Plugin that shrinks each weight matrix's gradient along the few
// directions in which its inputs vary most. Those directions limit the learning
// rate, so the many others learn faster without them. It follows the inputs'
// leading eigenvectors by one power iteration every few steps, as in the online
// natural gradient of Povey, Zhang and Khudanpur (2015).
type Whitening struct {
	power     func() float64
	whiteners []*whitener
	// strips cuts the matrices' columns, which are whitened independently, into tasks.
	strips  []strip
	workers []*whiteningWorker

	step *Step
	from Estimator
	// operands guards from, which serves one caller at a time.
	operands sync.Mutex
	// The tasks are bound once, because binding allocates.
	trackTask, whitenTask func(worker, i int)
}

type strip struct {
	*whitener
	lo, hi int
}

// A whiteningWorker is one thread's memory.
type whiteningWorker struct {
	engine            *kernel.Engine
	inputs, projected []float32
	product           kernel.Product
}

// A whitener serves one weight matrix.
type whitener struct {
	// The matrix is parameter index of a layer.
	layer, index int
	param        network.Param

	// basis has an orthonormal row for each direction. An affine matrix's
	// biases count as the weights of one more input that is 1.
	basis kernel.Matrix
	// shares holds each direction's share of the inputs' squared length.
	shares []float64
	// correction is basis with each row scaled by its direction's gain, less 1.
	correction kernel.Matrix
}

const (
	// The directions are followed at growing intervals, of up to trackEvery steps.
	trackEvery = 8
	// trackMemory is the weight of the earlier batches in the covariance.
	trackMemory = 0.8
)

// UsualWhitening is the power that suits most networks.
const UsualWhitening = 0.65

// NewWhitening divides gradients by the inputs' covariance to a power, which
// may change from step to step. 0 leaves them alone.
func NewWhitening(net *network.Network, key random.Key, power func() float64) *Whitening {
	const fewest, most, stripWidth = 16, 64, 256
	all := &Whitening{power: power}
	all.trackTask, all.whitenTask = all.track, all.whiten
	for i, layer := range net.Layers {
		if _, ok := layer.Op.(network.Multiplier); !ok {
			continue
		}
		for k, p := range layer.Op.Params() {
			if p.Borrowed || p.Role == network.Bias {
				continue
			}
			inputs := p.Shape[0]
			if p.Affine {
				inputs++
			}
			rank := min(inputs, max(fewest, min(inputs/64*16, most)))
			w := &whitener{
				layer: i, index: k, param: p,
				basis: kernel.NewMatrix(rank, inputs), correction: kernel.NewMatrix(rank, inputs), shares: make([]float64, rank),
			}
			kernel.Normal(w.basis.Data, key.With(whiteningStream, len(all.whiteners)))
			pca.Orthonormalise(w.basis)
			all.whiteners = append(all.whiteners, w)
			for lo := 0; lo < p.Shape[1]; lo += stripWidth {
				all.strips = append(all.strips, strip{w, lo, min(lo+stripWidth, p.Shape[1])})
			}
		}
	}
	return all
}

// Apply implements [Plugin].
func (all *Whitening) Apply(s *Step, from Estimator) {
	if all.power() <= 0 {
		return
	}
	pool := s.Engine.Pool()
	for len(all.workers) < pool.Threads() {
		all.workers = append(all.workers, &whiteningWorker{engine: s.Engine.Serial()})
	}
	if all.step, all.from = s, from; bits.OnesCount(uint(s.Number)) == 1 || s.Number%trackEvery == 0 {
		pool.Run(len(all.whiteners), all.trackTask)
	}
	pool.Run(len(all.strips), all.whitenTask)
}

// State implements [Plugin].
func (all *Whitening) State() (state snapshot.State) {
	for i, w := range all.whiteners {
		own := snapshot.State{}.With("basis", w.basis.Data).With("shares", w.shares).With("correction", w.correction.Data)
		state = state.Nest(fmt.Sprint("whitening.", i), own)
	}
	return state
}

func (all *Whitening) whiten(worker, i int) {
	w, own := all.strips[i], all.workers[worker]
	g := kernel.View(all.step.Gradient[w.param.Start:], w.basis.Cols, w.param.Shape[1]).ColRange(w.lo, w.hi)
	along := kernel.Reshape(&own.projected, w.basis.Rows, g.Cols)
	own.multiply(kernel.Product{C: along, A: w.basis, B: g})
	own.multiply(kernel.Product{C: g, A: w.correction.T(), B: along, Accumulate: true})
}

// operand returns a copy of the rows that w's matrix multiplied, with the biases' input.
func (all *Whitening) operand(w *whitener, room *[]float32) kernel.Matrix {
	all.operands.Lock()
	defer all.operands.Unlock()
	batch := all.from.Operand(all.step, w.layer, w.index)
	x := kernel.Reshape(room, batch.Rows, w.basis.Cols)
	for i := range x.Rows {
		x.Row(i)[x.Cols-1] = 1
		copy(x.Row(i), batch.Row(i))
	}
	return x
}

// track multiplies a basis by a running covariance, of which it remembers only the part within the basis.
func (all *Whitening) track(worker, i int) {
	w, own, power := all.whiteners[i], all.workers[worker], all.power()
	x := all.operand(w, &own.inputs)
	total := kernel.Dot(x.Data, x.Data)
	if !(total > 1e-20 && total < 1e30) {
		return
	}
	along, image := kernel.Reshape(&own.projected, x.Rows, w.basis.Rows), w.correction
	own.multiply(kernel.Product{C: along, A: x, B: w.basis.T()})
	own.multiply(kernel.Product{C: image, A: along.T(), B: x})
	// The floor keeps directions in which the inputs never vary from being amplified without bound.
	floor := 1e-3 / float64(x.Cols)
	for i, share := range w.shares {
		kernel.Combine(image.Row(i), float32((1-trackMemory)/total), image.Row(i), float32(trackMemory*share+(1-trackMemory)*floor), w.basis.Row(i))
	}
	copy(w.basis.Data, image.Data)
	pca.Orthonormalise(w.basis)
	for i := range w.shares {
		w.shares[i] = max(kernel.Dot(image.Row(i), w.basis.Row(i)), (1-trackMemory)*floor)
	}
	least := slices.Min(w.shares)
	for i, share := range w.shares {
		kernel.Combine(w.correction.Row(i), float32(math.Pow(least/share, power)-1), w.basis.Row(i), 0, w.basis.Row(i))
	}
}

// multiply keeps p off the heap.
func (w *whiteningWorker) multiply(p kernel.Product) {
	w.product = p
	w.engine.Multiply(&w.product)
}
