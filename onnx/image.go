package onnx

import (
	"github.com/evoae/evoae/internal/network"
)

// ONNX's image operators take planes: for each row, one image for each channel.

func (g *graph) planes(rows value, s network.Shape) value {
	return g.op("Transpose", g.op("Reshape", rows, g.integers(0, s.Height, s.Width, s.Channels)), intsAttribute("perm", 0, 3, 1, 2))
}

func (g *graph) rows(planes value) value {
	return g.op("Flatten", g.op("Transpose", planes, intsAttribute("perm", 0, 2, 3, 1)))
}

// imageOperation adds a layer that reads planes of the given shape, without its
// activation. It returns false for one that reads rows.
func (g *graph) imageOperation(layer *network.Layer, parameters []float32, in []value, shapes []network.Shape) (planes value, ok bool) {
	out := layer.Shape
	switch op := layer.Operation.(type) {
	case network.Convolution:
		weights := layer.Param(network.Weight).Of(parameters)
		if _, ok := g.stored[&weights[0]]; !ok {
			stored := constant(g, float32Type, weights, op.Size, op.Size, shapes[0].Channels, op.Filters)
			g.stored[&weights[0]] = g.op("Transpose", stored, intsAttribute("perm", 3, 2, 0, 1))
		}
		before := op.Window(shapes[0]).Margin()
		after := func(stops, length int) int { return (stops-1)*op.Stride + op.Size - before - length }
		return g.op("Conv", in[0], g.stored[&weights[0]], constant(g, float32Type, layer.Param(network.Bias).Of(parameters), op.Filters),
			intsAttribute("strides", op.Stride, op.Stride), intsAttribute("pads", before, before, after(out.Height, shapes[0].Height), after(out.Width, shapes[0].Width))), true
	case network.Shuffle:
		whole := g.op("DepthToSpace", in[0], intAttribute("blocksize", op.Factor))
		return g.op("Slice", whole, g.integers(0, 0), g.integers(out.Height, out.Width), g.integers(2, 3)), true
	case network.Reshape:
		padded := g.op("Pad", g.op("Flatten", in[0]), g.integers(0, 0, 0, max(out.Size()-shapes[0].Size(), 0)))
		return g.op("Reshape", g.columnRange(padded, 0, out.Size()), g.integers(0, out.Channels, out.Height, out.Width)), true
	case network.Average:
		return g.op("GlobalAveragePool", in[0]), true
	case network.Sum:
		if shapes[0] == shapes[1] && out.Channels < out.Size() {
			return g.op("Add", in[0], in[1]), true
		}
	}
	return planes, false
}
