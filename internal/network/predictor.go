package network

import (
	"sync"

	"github.com/evoae/evoae/internal/kernel"
)

// Predictor runs a trained network in float32. It is safe for concurrent use,
// allocates nothing once warm, and works on its caller's goroutine. A row's
// result does not depend on the other rows.
//
// Its methods take row-major rows without gaps, one or many, and fill dst, which lies apart from them, with as many.
type Predictor struct {
	net                                   *Network
	params                                []float32
	encode, decode, reconstruct, classify path
	workers                               sync.Pool
}

// A path takes the outputs of one layer to those of another.
type path struct {
	from, to int
	route    []int
	// pruned says that most weights on the way are in pruned matrices.
	pruned    bool
	blockRows int
}

type predictorWorker struct {
	workspace
	list  nonZeros
	input []float32
}

// NewPredictor returns a predictor for params, which must not change afterwards.
func NewPredictor(net *Network, params []float32) *Predictor {
	net, params = untie(net, params)
	pruned, balance := make([]*kernel.Pruned, len(net.Layers)), make([]int, len(net.Layers))
	if net.allDense() {
		for i, layer := range net.Layers {
			weights := layer.Param(Weight)
			if pruned[i], balance[i] = kernel.NewPruned(weights.Matrix(params)), weights.Len; pruned[i] == nil {
				balance[i] *= -1
			}
		}
	}
	between := func(from, to int) path {
		route, sum, rows := net.Route(from, to), 0, largeBlockRows
		for _, i := range route {
			sum += balance[i]
			if _, ok := net.Layers[i].Operation.(Convolution); ok {
				rows = net.BlockRows(rows)
			}
		}
		return path{from, to, route, sum > 0, rows}
	}
	p := &Predictor{
		net: net, params: params, encode: between(Input, net.CodeLayer), decode: between(net.CodeLayer, net.OutputLayer),
		reconstruct: between(Input, net.OutputLayer), classify: between(Input, net.ClassifierLayer),
	}
	p.workers.New = func() any {
		w := &predictorWorker{workspace: newWorkspace(net, kernel.NewEngine(nil, kernel.Float32))}
		for i := range w.layers {
			w.layers[i].pruned, w.layers[i].filters = pruned[i], new(kernel.Filters)
		}
		return w
	}
	return p
}

// untie gives a tied decoder weights of its own, which saves transposing them for every call.
func untie(net *Network, params []float32) (*Network, []float32) {
	architecture := net.Architecture
	if architecture.Tied = false; !net.Tied {
		return net, params
	}
	untied, err := New(architecture)
	if err != nil { // It would be over the size limit.
		return net, params
	}
	own := kernel.Floats(untied.Size)
	for i, layer := range untied.Layers {
		for k, from := range net.Layers[i].Op.Params() {
			if to := layer.Op.Params()[k]; from.Borrowed {
				kernel.Copy(to.Matrix(own), from.Matrix(params))
			} else {
				copy(to.Of(own), from.Of(params))
			}
		}
	}
	return untied, own
}

// Encode turns rows into codes.
func (p *Predictor) Encode(dst, rows []float32) { p.apply(dst, rows, &p.encode) }

// Decode turns codes into rows. The decoder must read nothing before the code.
func (p *Predictor) Decode(dst, codes []float32) { p.apply(dst, codes, &p.decode) }

// Reconstruct encodes and decodes rows.
func (p *Predictor) Reconstruct(dst, rows []float32) { p.apply(dst, rows, &p.reconstruct) }

// Classify turns rows into class probabilities.
func (p *Predictor) Classify(dst, rows []float32) {
	p.apply(dst, rows, &p.classify)
	softmax(dst, p.net.Classes)
}

func (p *Predictor) apply(dst, src []float32, path *path) {
	width := p.net.ShapeOf(path.from).Size()
	inputs := kernel.View(src, len(src)/width, width)
	outputs := kernel.View(dst, inputs.Rows, p.net.Layers[path.to].Width())
	if len(inputs.Data) != len(src) || len(outputs.Data) != len(dst) {
		panic("network: the slices do not hold the same number of whole rows")
	}
	w := p.workers.Get().(*predictorWorker)
	defer p.workers.Put(w)
	for lo := 0; lo < inputs.Rows; {
		rows := min(path.blockRows, inputs.Rows-lo)
		if path.pruned {
			rows = kernel.PrunedRows(rows)
		}
		w.shape(rows, path.pruned && rows > 1)
		ownInput, ownOutput, output := *w.at(path.from), w.at(path.to).Matrix, outputs.RowRange(lo, lo+rows)
		w.take(path.from, inputs.RowRange(lo, lo+rows))
		inPlace := !w.byColumn && path.from != path.to
		if inPlace {
			w.at(path.to).Matrix = output
		}
		if w.run(path.route, p.params); !inPlace {
			kernel.Copy(output, w.at(path.to).Matrix)
		}
		*w.at(path.from), w.at(path.to).Matrix = ownInput, ownOutput
		lo += rows
	}
}

// take makes rows the output of a layer, or the input, in the workspace's layout.
func (w *predictorWorker) take(layer int, rows kernel.Matrix) {
	t := w.at(layer)
	*t = Tensor{Matrix: rows}
	if w.byColumn {
		t.Matrix = layout(kernel.Resize(&w.input, len(rows.Data)), rows.Rows, rows.Cols, true)
		kernel.Copy(t.Matrix, rows)
	} else if layer == Input && rows.Rows > 1 {
		t.sparse = w.listNonZeros(&w.list, rows, false)
	}
}
