package network

import (
	"sync"

	"github.com/evoae/evoae/internal/kernel"
)

// workspace carries a block of rows forward through the layers.
type workspace struct {
	net    *Network
	engine *kernel.Engine
	sweep  *sweep
	// outputs holds the rows' input and then each layer's output; see at.
	outputs []Tensor
	layers  []layerSpace
	// rows and byColumn describe the layout of the outputs.
	rows     int
	byColumn bool
	target   []float32
}

type layerSpace struct {
	Context
	in     []*Tensor
	values []float32
}

func newWorkspace(net *Network, engine *kernel.Engine) workspace {
	w := workspace{net: net, engine: engine, outputs: make([]Tensor, 1+len(net.Layers)), layers: make([]layerSpace, len(net.Layers))}
	shared := NewContext(engine, nil)
	w.sweep = shared.sweep
	for i, layer := range net.Layers {
		w.layers[i].Context = *shared
		for _, from := range layer.From {
			w.layers[i].in = append(w.layers[i].in, w.at(from))
		}
	}
	return w
}

// at returns the output of a layer, or the input.
func (w *workspace) at(layer int) *Tensor { return &w.outputs[layer-Input] }

// shape makes room for rows rows. By column, the same unit of neighbouring rows
// is adjacent in memory, so that vectors are full however narrow the layers.
func (w *workspace) shape(rows int, byColumn bool) {
	if w.rows == rows && w.byColumn == byColumn {
		return
	}
	w.rows, w.byColumn = rows, byColumn
	for i := range w.net.Layers {
		width := w.net.Layers[i].Width()
		w.at(i).Matrix = layout(kernel.Resize(&w.layers[i].values, rows*width), rows, width, byColumn)
	}
}

func layout(data []float32, rows, cols int, byColumn bool) kernel.Matrix {
	if byColumn {
		return kernel.View(data, cols, rows).T()
	}
	return kernel.View(data, rows, cols)
}

// forward sets a layer's output as it is before the activation, and returns it.
func (w *workspace) forward(index int, params []float32) []float32 {
	space, out := &w.layers[index], w.at(index)
	w.net.Layers[index].Op.Forward(&space.Context, params, space.in, out)
	return out.Data
}

// run computes the layers of a route.
func (w *workspace) run(route []int, params []float32) {
	for _, i := range route {
		z := w.forward(i, params)
		if activation := w.net.Layers[i].Activation; activation != Linear {
			activation.Apply(z, z)
		}
	}
}

// maskedTarget gives each value that does not count the network's own answer as
// its target, which leaves it no gradient. It follows forward on the output layer.
func (w *workspace) maskedTarget(target, known []float32) []float32 {
	if len(known) == 0 {
		return target
	}
	own := kernel.Resize(&w.target, len(target))
	w.net.Output().Activation.Apply(own, w.at(w.net.OutputLayer).Data)
	kernel.MulAdd(own, own, -1, own, known)
	kernel.MulAdd(own, own, 1, target, known)
	return own
}

// sparseWorthWidth is the narrowest first layer that repays listing its input's non-zeros.
const sparseWorthWidth = 48

// listNonZeros fills list from input, and returns it if that makes the first layer faster.
func (w *workspace) listNonZeros(list *nonZeros, input kernel.Matrix, reused bool) *nonZeros {
	if first, ok := w.net.Layers[0].Operation.(Dense); ok && first.Units >= sparseWorthWidth && list.rows.Fill(input, w.engine.SparseDensity(reused)) {
		list.transposed = sync.Once{}
		return list
	}
	return nil
}
