package onnx

import (
	"fmt"

	"github.com/evoae/evoae/internal/network"
)

// Weights with fewer non-zeros than this share are stored as a list of them.
const sparseShare = 0.4

// network adds every layer of a network that reads rows, and returns their outputs.
func (g *graph) network(net *network.Network, parameters []float32, rows value) []value {
	return g.layersAfter(net, parameters, network.Input, rows)
}

// layersAfter is network where rows are the output of layer first. No later layer may read an earlier one.
func (g *graph) layersAfter(net *network.Network, parameters []float32, first int, rows value) []value {
	// The input and each layer come as rows and as planes. The graph drops the unused form.
	skipped := first - network.Input
	asRows, asPlanes := append(make([]value, skipped), rows), append(make([]value, skipped), g.planes(rows, net.ShapeOf(first)))
	for _, layer := range net.Layers[skipped:] {
		var inRows, inPlanes []value
		var shapes []network.Shape
		for _, from := range layer.From {
			inRows, inPlanes = append(inRows, asRows[from-network.Input]), append(inPlanes, asPlanes[from-network.Input])
			shapes = append(shapes, net.ShapeOf(from))
		}
		planes, ok := g.imageOperation(&layer, parameters, inPlanes, shapes)
		if ok {
			planes = g.activate(layer.Activation, planes)
			rows = g.rows(planes)
		} else {
			rows = g.activate(layer.Activation, g.operation(&layer, parameters, inRows))
			planes = g.planes(rows, layer.Shape)
		}
		asRows, asPlanes = append(asRows, rows), append(asPlanes, planes)
	}
	return asRows[1:]
}

// operation adds a layer without its activation.
func (g *graph) operation(layer *network.Layer, parameters []float32, in []value) value {
	switch op := layer.Operation.(type) {
	case network.Dense:
		sum := constant(g, float32Type, layer.Param(network.Bias).Of(parameters), layer.Width())
		for i, p := range []*network.Param{layer.Param(network.Weight), layer.Param(network.Bypass)}[:len(in)] {
			weights, transposed := p.Of(parameters), 0
			if p.Borrowed {
				transposed = 1
			}
			if _, ok := g.stored[&weights[0]]; !ok {
				g.stored[&weights[0]] = g.weights(weights, p.Shape[transposed], p.Shape[1-transposed])
			}
			sum = g.op("Gemm", in[i], g.stored[&weights[0]], sum, intAttribute("transB", transposed))
		}
		return sum
	case network.Bins:
		slopes, offsets := layer.Op.Params()[0].Of(parameters), layer.Op.Params()[1].Of(parameters)
		tiled := g.op("Tile", in[0], g.integers(1, op.Count))
		ramps := g.op("Add", g.op("Mul", tiled, constant(g, float32Type, slopes, len(slopes))), constant(g, float32Type, offsets, len(offsets)))
		return g.op("Concat", in[0], g.activate(network.Clip, ramps), intAttribute("axis", 1))
	case network.Sum:
		return g.op("Add", in[0], in[1])
	case network.Codebooks:
		return g.quantise(network.BooksOf(layer, parameters), in[0])
	}
	panic(fmt.Sprint("onnx: no operator for the operation ", network.OperationName(layer.Operation)))
}

// weights lists a sparse matrix's non-zeros, which a runtime spreads out once
// when it loads the graph. ONNX's own sparse tensors do not pass for Gemm's input.
func (g *graph) weights(weights []float32, rows, columns int) value {
	var at []int
	var kept []float32
	for i, w := range weights {
		if w == 0 {
			continue
		}
		if at, kept = append(at, i), append(kept, w); float64(len(at)) > sparseShare*float64(len(weights)) {
			return constant(g, float32Type, weights, rows, columns)
		}
	}
	flat := g.typed(float32Type, "ConstantOfShape", g.integers(len(weights)))
	if len(at) > 0 {
		flat = g.op("ScatterElements", flat, constant(g, int32Type, at, len(at)), constant(g, float32Type, kept, len(kept)))
	}
	return g.op("Reshape", flat, g.integers(rows, columns))
}

func (g *graph) activate(activation network.Activation, z value) value {
	switch activation {
	case network.Linear:
		return z
	case network.Sigmoid:
		return g.op("Sigmoid", z)
	case network.Tanh:
		return g.op("Tanh", z)
	case network.ReLU:
		return g.op("Relu", z)
	case network.SiLU:
		return g.op("Mul", z, g.op("Sigmoid", z))
	case network.Clip:
		return g.op("Clip", z, 0.0, 1.0)
	case network.Step:
		return g.cast(g.test("Greater", z, 0.0), float32Type)
	}
	panic(fmt.Sprint("onnx: no operator for the activation ", activation))
}
