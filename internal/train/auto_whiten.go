package train

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/random"
)

// A whitener shrinks one weight matrix's gradient along the few directions in
// which its inputs vary most. Those directions limit the learning rate, so the
// many others learn faster without them. It follows the inputs' leading
// eigenvectors by one power iteration every few steps, as in the online
// natural gradient of Povey, Zhang and Khudanpur (2015).
type whitener struct {
	connection *network.Connection
	engine     *kernel.Engine

	// basis has an orthonormal row for each direction. If the layer's biases
	// follow the weights, they count as the weights of one more input that is 1.
	basis kernel.Matrix
	// shares holds each direction's share of the inputs' squared length.
	shares []float64
	// correction is basis with each row scaled by its direction's gain, less 1.
	correction kernel.Matrix

	inputs, projected []float32
	product           kernel.Product
}

const (
	// The directions are followed in each of the first trackEvery steps, and then once in so many.
	trackEvery = 8
	// trackMemory is the weight of the earlier batches in the covariance.
	trackMemory = 0.8
)

func newWhiteners(net *network.Network, pool *parallel.Pool, key random.Key) (all []*whitener) {
	const fewest, most = 16, 64
	engine := kernel.NewEngine(pool, kernel.Float32)
	for _, layer := range net.Layers {
		for i := range layer.Connections {
			c := &layer.Connections[i]
			if c.Shared {
				continue
			}
			inputs := c.Inputs
			if c.Start+c.Len == layer.Bias.Start {
				inputs++
			}
			rank := min(inputs, max(fewest, min(inputs/64*16, most)))
			w := &whitener{
				connection: c, engine: engine,
				basis: kernel.NewMatrix(rank, inputs), correction: kernel.NewMatrix(rank, inputs), shares: make([]float64, rank),
			}
			kernel.Normal(w.basis.Data, key.With(len(all)))
			pca.Orthonormalise(w.basis)
			all = append(all, w)
		}
	}
	return all
}

// whiten changes its part of the gradient that pass has just computed.
func (w *whitener) whiten(gradient []float32, pass *network.Pass, step int, power float64) {
	if step < trackEvery || step%trackEvery == 0 {
		w.track(pass.Input(w.connection), power)
	}
	g := kernel.View(gradient[w.connection.Start:], w.basis.Cols, w.connection.Outputs)
	along := reshape(&w.projected, w.basis.Rows, g.Cols)
	w.multiply(kernel.Product{C: along, A: w.basis, B: g})
	w.multiply(kernel.Product{C: g, A: w.correction.T(), B: along, Accumulate: true})
}

// track multiplies the basis by a running covariance, of which it remembers only the part within the basis.
func (w *whitener) track(batch kernel.Matrix, power float64) {
	x := reshape(&w.inputs, batch.Rows, w.basis.Cols)
	for i := range x.Rows {
		x.Row(i)[x.Cols-1] = 1
		copy(x.Row(i), batch.Row(i))
	}
	total := kernel.Dot(x.Data, x.Data)
	if !(total > 1e-20 && total < 1e30) {
		return
	}
	along, image := reshape(&w.projected, x.Rows, w.basis.Rows), w.correction
	w.multiply(kernel.Product{C: along, A: x, B: w.basis.T()})
	w.multiply(kernel.Product{C: image, A: along.T(), B: x})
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
func (w *whitener) multiply(p kernel.Product) {
	w.product = p
	w.engine.Multiply(&w.product)
}

func (w *whitener) state() []any { return []any{w.basis.Data, w.shares, w.correction.Data} }

// reshape returns a matrix in room, which it grows if need be.
func reshape(room *[]float32, rows, cols int) kernel.Matrix {
	return kernel.View(kernel.Resize(room, rows*cols), rows, cols)
}
