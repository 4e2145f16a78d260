package onnx

import (
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
)

// patches gives the value of a [model.Patches], from the rows and their squared errors.
func (g *graph) patches(p *model.Patches, im *feature.Image, scaled, squares value) value {
	if p.Measure == model.Error {
		scaled = squares
	}
	measure := g.planes(scaled, network.Shape{Height: im.Height, Width: im.Width, Channels: im.Channels})
	if p.Measure == model.Contrast {
		from := func(y, x int) value {
			return g.op("Slice", measure, g.integers(y, x), g.integers(y+im.Height-1, x+im.Width-1), g.integers(2, 3))
		}
		right, below := g.op("Sub", from(0, 0), from(0, 1)), g.op("Sub", from(0, 0), from(1, 0))
		measure = g.op("Add", g.op("Mul", right, right), g.op("Mul", below, below))
	}
	measure = g.op("ReduceMean", measure, g.integers(1))
	highestLevel := func(means value) value {
		if p.Measure != model.Brightness {
			means = g.op("Log", g.op("Add", g.op("Min", means, largestTerm), model.PatchesFloor))
		}
		if p.Low {
			means = g.op("Neg", means)
		}
		return g.op("ReduceMax", means, g.integers(1, 2, 3), intAttribute("keepdims", 0))
	}
	whole := highestLevel(g.op("GlobalAveragePool", measure))
	if p.Side == 0 {
		return whole
	}
	return g.op("Sub", highestLevel(g.op("AveragePool", measure, intsAttribute("kernel_shape", p.Side, p.Side))), whole)
}
