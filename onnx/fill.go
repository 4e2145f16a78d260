package onnx

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
)

// gaps marks the features of the cells that have no usable value.
func (g *graph) gaps(in rows, schema *feature.Schema) value {
	return g.perFeature(g.op("Or", in.missing, in.unseen), schema)
}

// regress gives the rows with the estimates that [model.Regression] defines.
func (g *graph) regress(r *model.Regression, scaled, gaps value) value {
	width := len(r.Centre)
	centre := constant(g, float32Type, r.Centre, width)
	known := g.where(gaps, g.scalar(float32Type, 0), g.op("Sub", scaled, centre))
	return g.where(gaps, g.op("Gemm", known, constant(g, float32Type, r.Weights, width, width), centre), scaled)
}

// estimate gives the rows with the estimates that a filler and any refiner define. It
// runs only if there is a gap, and solves the equations of all rows side by side.
func (g *graph) estimate(f *model.Filler, refiner *model.Refiner, scaled, gaps value) value {
	width := len(f.Centre)
	centre, spread := constant(g, float64Type, f.Centre, width), constant(g, float64Type, f.Spread, width)
	basis := constant(g, float64Type, f.Basis, width, f.Rank)
	anyPositive := func(x value) value {
		return g.test("Greater", g.op("ReduceSum", g.op("Max", x, 0.0), intAttribute("keepdims", 0)), 0.0)
	}
	dot := func(x, y value) value { return g.op("ReduceSum", g.op("Mul", x, y), g.integers(1)) }
	ratio := func(x, y value) value { return g.op("Div", x, g.op("Max", y, 1e-300)) }

	return g.loop(1, anyPositive(g.cast(gaps, float32Type)), []value{scaled}, func([]value) (value, []value) {
		mask := g.cast(gaps, float64Type)
		project := func(x value) value {
			return g.op("Mul", g.op("Gemm", g.op("MatMul", x, basis), basis, intAttribute("transB", 1)), mask)
		}
		z := g.op("Div", g.op("Sub", g.cast(scaled, float64Type), centre), spread)
		residual := project(g.op("Sub", z, g.op("Mul", z, mask)))
		size := dot(residual, residual)
		goal := g.op("Mul", size, model.FillTolerance)
		start := []value{g.op("Mul", residual, 0.0), residual, residual, size}
		solution := g.loop(model.FillSteps, anyPositive(size), start, func(state []value) (value, []value) {
			estimate, residual, direction, before := state[0], state[1], state[2], state[3]
			product := g.op("Sub", direction, project(direction))
			length := ratio(before, dot(direction, product))
			estimate, residual = g.op("Add", estimate, g.op("Mul", direction, length)), g.op("Sub", residual, g.op("Mul", product, length))
			size := dot(residual, residual)
			direction = g.op("Add", residual, g.op("Mul", direction, ratio(size, before)))
			return anyPositive(g.op("Sub", size, goal)), []value{estimate, residual, direction, size}
		})[0]
		raw := g.cast(g.op("Add", g.op("Mul", solution, spread), centre), float32Type)
		fill := func(x value) value {
			return g.where(gaps, g.op("Clip", x, -feature.MaxScaled, feature.MaxScaled), scaled)
		}
		filled := fill(raw)
		if refiner != nil {
			filled = fill(g.op("Add", filled, g.correction(f, refiner, filled, gaps)))
		}
		return anyPositive(size), []value{filled}
	})[0]
}

// correction gives what a [model.Refiner] adds to linear estimates.
func (g *graph) correction(f *model.Filler, r *model.Refiner, estimated, gaps value) value {
	width := len(f.Centre)
	var starts, lengths []float32
	for quantiles := range slices.Chunk(r.Quantiles, model.Stretches+1) {
		for j, start := range quantiles[:model.Stretches] {
			starts, lengths = append(starts, start), append(lengths, quantiles[j+1]-start)
		}
	}
	spread := constant(g, float32Type, f.Spread, width)
	z := g.op("Div", g.op("Sub", estimated, constant(g, float32Type, f.Centre, width)), spread)
	past := g.op("Sub", g.op("Unsqueeze", estimated, g.integers(2)), constant(g, float32Type, starts, width, model.Stretches))
	covered := g.op("Clip", g.op("Div", past, constant(g, float32Type, lengths, width, model.Stretches)), 0.0, 1.0)
	share := g.op("ReduceMean", covered, g.integers(2), intAttribute("keepdims", 0))
	ranks := g.where(gaps, g.scalar(float32Type, 0), g.op("Mul", g.op("Sub", share, 0.5), 2.0*model.RankReach))
	inputs := g.join([]value{g.op("Clip", z, -1.0*model.LargestInput, 1.0*model.LargestInput), g.cast(gaps, float32Type), ranks})
	var outputs []value
	net := r.Network()
	for parameters := range slices.Chunk(r.Parameters, r.Size) {
		outputs = append(outputs, g.network(net, parameters, inputs)[net.OutputLayer])
	}
	return g.op("Div", g.op("Mul", g.fold("Add", outputs), spread), float64(len(outputs)))
}

// filled gives the raw rows with their missing cells taken from rebuilt, which
// has the same tensors, as [feature.Column.Estimate] rounds them.
func (g *graph) filled(in rows, rebuilt []result, columns []feature.Column) []result {
	for i := range rebuilt {
		r, own, missing := &rebuilt[i], columns, in.missing
		if r.column != "" {
			own, missing = columns[i:i+1], g.column(in.missing, i)
		}
		if own[0].Kind == feature.Number {
			r.value = g.conform(r.value, own)
		}
		r.name, r.value = "filled", g.where(missing, r.value, in.raw[i])
	}
	return rebuilt
}

func (g *graph) conform(x value, columns []feature.Column) value {
	var low, high, whole []float64
	for _, c := range columns {
		least, most := math.Inf(-1), math.Inf(1)
		if c.Constant {
			least, most = c.Fill, c.Fill
		} else if c.NonPositive {
			most = 0
		}
		low, high, whole = append(low, least), append(high, most), append(whole, map[bool]float64{true: 1}[c.Whole])
	}
	x = g.unless(math.Inf(1), "Min", g.unless(math.Inf(-1), "Max", x, low), high)
	if slices.Max(whole) == 0 {
		return x
	}
	return g.where(g.test("Greater", g.perColumn(x.of, whole), 0.0), g.op("Round", x), x)
}
