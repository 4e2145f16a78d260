package network

import "github.com/evoae/evoae/internal/kernel"

// workspace carries a block of rows forward through the layers.
type workspace struct {
	net    *Network
	engine *kernel.Engine
	// outputs holds the rows' input and then each layer's output; see at.
	outputs []kernel.Matrix
	room    [][]float32
	// sparseInput, if not nil, lists the input's non-zeros.
	sparseInput *kernel.Sparse
	// pruned, if not nil, holds the layers' main weights where they are mostly zero.
	pruned  []*kernel.Pruned
	product kernel.Product
}

func newWorkspace(net *Network, engine *kernel.Engine) workspace {
	return workspace{net: net, engine: engine, outputs: make([]kernel.Matrix, 1+len(net.Layers)), room: make([][]float32, len(net.Layers))}
}

// at returns the output of a layer, or the input.
func (w *workspace) at(layer int) *kernel.Matrix { return &w.outputs[layer-Input] }

// shape makes room for rows rows. By column, the same unit of neighbouring rows
// is adjacent in memory, so that vectors are full however narrow the layers.
func (w *workspace) shape(rows int, byColumn bool) {
	if first := w.at(0); first.Rows == rows && (first.ColStride != 1) == byColumn {
		return
	}
	for i := range w.net.Layers {
		width := w.net.Layers[i].Width
		*w.at(i) = layout(kernel.Resize(&w.room[i], rows*width), rows, width, byColumn)
	}
}

func layout(data []float32, rows, cols int, byColumn bool) kernel.Matrix {
	if byColumn {
		return kernel.View(data, cols, rows).T()
	}
	return kernel.View(data, rows, cols)
}

// weigh sets a layer's output to its weighted inputs plus its bias, before the activation.
func (w *workspace) weigh(index int, params []float32) []float32 {
	layer, p := &w.net.Layers[index], &w.product
	p.C = *w.at(index)
	p.Bias = layer.Bias.Of(params)
	for i := range layer.Connections {
		c := &layer.Connections[i]
		p.A = *w.at(c.From)
		c.view(&p.B, params)
		p.Accumulate, p.SparseA, p.PrunedB = i > 0, nil, nil
		if i == 0 && w.pruned != nil {
			p.PrunedB = w.pruned[index]
		}
		if c.From == Input {
			p.SparseA = w.sparseInput
		}
		w.engine.Multiply(p)
	}
	return p.C.Data
}

// run computes the layers from first to last.
func (w *workspace) run(first, last int, params []float32) {
	for i := first; i <= last; i++ {
		z := w.weigh(i, params)
		if activation := w.net.Layers[i].Activation; activation != Linear {
			activation.Apply(z, z)
		}
	}
}

// sparseWorthWidth is the narrowest first layer that repays listing its input's non-zeros.
const sparseWorthWidth = 48

// listNonZeros fills list from input, and returns it if that makes the first layer faster.
func (w *workspace) listNonZeros(list *kernel.Sparse, input kernel.Matrix) *kernel.Sparse {
	if w.net.Hidden[0] >= sparseWorthWidth && list.Fill(input, w.engine.SparseDensity()) {
		return list
	}
	return nil
}
