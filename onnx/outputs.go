package onnx

import (
	"math"

	"github.com/evoae/evoae/feature"
)

// matrixOutput gives a reconstruction in the units and type of matrixInput.
func (g *graph) matrixOutput(scaled value, columns []feature.Column) []result {
	raw := g.cast(g.unscale(scaled, columns), floatType(columns, farForInput))
	return []result{{name: "reconstruction", value: raw, width: len(columns)}}
}

// namedOutputs gives a reconstruction in the columns of namedInputs.
func (g *graph) namedOutputs(scaled value, columns []feature.Column) (results []result) {
	for _, c := range columns {
		var raw value
		switch c.Kind {
		case feature.Number:
			raw = g.unscale(g.cast(g.column(scaled, c.Start), float64Type), []feature.Column{c})
		case feature.Boolean:
			truth := g.test("GreaterOrEqual", g.column(scaled, c.Start), 0.5)
			raw = g.op("Gather", g.texts(c.Categories), g.cast(truth, int64Type))
		default:
			raw = g.largest(g.columnRange(scaled, c.Start, c.Width), c.Categories)
		}
		results = append(results, result{name: "reconstruction", column: "." + c.Name, value: raw})
	}
	return results
}

func (g *graph) unscale(x value, columns []feature.Column) value {
	if floatType(columns, farForArithmetic) == float64Type {
		x = g.cast(x, float64Type)
	}
	x = g.unless(0, "Add", g.unless(1, "Mul", x, each(columns, scale)), each(columns, offset))
	raw := g.whereLog(x, columns, func(units value) value {
		size := g.op("Sub", g.op("Exp", g.op("Min", g.op("Abs", x), float64(feature.MaxLog))), 1.0)
		return g.op("Mul", g.op("Mul", g.op("Sign", x), size), units)
	})
	return g.unless(math.Inf(-1), "Max", raw, each(columns, floor))
}

func floor(c feature.Column) float64 {
	if c.NonNegative {
		return 0
	}
	return math.Inf(-1)
}

func (g *graph) classOutputs(logits value, classes []string) []result {
	probabilities := g.op("Softmax", logits)
	return []result{
		{name: "probabilities", value: probabilities, width: len(classes)},
		{name: "label", value: g.largest(probabilities, classes)},
	}
}
