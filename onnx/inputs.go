package onnx

import (
	"math"
	"slices"
	"strings"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
)

// rows is some columns of the raw rows, made ready for a network.
type rows struct {
	scaled value // rows × features
	// The cells that were missing, and those with a category that training never saw: rows × columns.
	missing, unseen value
	raw             []value // the graph's inputs
}

// needsNames reports whether the raw rows cannot be one matrix of numbers.
func needsNames(schema *feature.Schema) bool {
	return slices.ContainsFunc(schema.Inputs(), func(c feature.Column) bool { return c.Kind != feature.Number || c.Gaps > 0 })
}

// Rounding to float32 moves a number by up to 6e-8 of its size, which matters in
// a column that lies many times its scale away from zero.
const (
	farForArithmetic = 32  // the offset's rounding would show
	farForInput      = 800 // the roundings of input and output could add up to 1e-4 of the scale
)

// floatType is float64 if a column lies further than far scales from zero, or
// has a scale near the limits of float32. A logarithm's arithmetic is always float64.
func floatType(columns []feature.Column, far float64) element {
	for _, c := range columns {
		unit := c.Unit(0)
		if math.Abs(c.Offset) > far*c.Scale || unit < 1e-20 || unit > 1e20 || c.Log > 0 && far == farForArithmetic {
			return float64Type
		}
	}
	return float32Type
}

// matrixInput declares the one input of a model whose columns are all numbers.
func (g *graph) matrixInput(schema *feature.Schema) rows {
	columns := schema.Inputs()
	raw := g.input("input", floatType(columns, farForInput), len(columns))
	in := g.numbers(raw, columns, schema)
	in.raw = []value{raw}
	return in
}

// namedInputs declares an input for each column.
func (g *graph) namedInputs(schema *feature.Schema) rows {
	columns := schema.Inputs()
	// All inputs come first, so that no inner value takes a column's name.
	raw := make([]value, len(columns))
	for i, c := range columns {
		raw[i] = g.input(c.Name, rawType(c), 0)
	}
	var numbers []value
	var numberColumns []feature.Column
	var numbersAt, textsAt []int
	var parts []rows
	for i, c := range columns {
		if cell := g.asColumn(raw[i]); c.Kind == feature.Number {
			numbers, numberColumns, numbersAt = append(numbers, cell), append(numberColumns, c), append(numbersAt, i)
		} else {
			parts, textsAt = append(parts, g.words(cell, c, schema)), append(textsAt, i)
		}
	}
	if numbers != nil {
		parts = append(parts, g.numbers(g.join(numbers), numberColumns, schema))
	}
	in := g.arrange(parts, columns, append(textsAt, numbersAt...))
	in.raw = raw
	return in
}

func rawType(c feature.Column) element {
	if c.Kind == feature.Number {
		return float64Type
	}
	return stringType
}

// arrange joins parts, which hold the columns in the given order, in the schema's order.
func (g *graph) arrange(parts []rows, columns []feature.Column, order []int) rows {
	var scaled, missing, unseen []value
	for _, part := range parts {
		scaled, missing, unseen = append(scaled, part.scaled), append(missing, part.missing), append(unseen, part.unseen)
	}
	all := rows{scaled: g.join(scaled), missing: g.join(missing), unseen: g.join(unseen)}
	if slices.IsSorted(order) {
		return all
	}
	last := columns[len(columns)-1]
	columnAt, featureAt, next := make([]int, len(columns)), make([]int, last.Start+last.Width), 0
	for at, i := range order {
		columnAt[i] = at
		for f := range columns[i].Width {
			featureAt[columns[i].Start+f] = next
			next++
		}
	}
	return rows{scaled: g.columns(all.scaled, featureAt), missing: g.columns(all.missing, columnAt), unseen: g.columns(all.unseen, columnAt)}
}

// numbers fills and scales a matrix of number columns.
func (g *graph) numbers(raw value, columns []feature.Column, schema *feature.Schema) rows {
	missing := []value{g.test("IsNaN", raw)}
	for _, marker := range gapNumbers(schema) {
		missing = append(missing, g.test("Equal", raw, marker))
	}
	r := rows{missing: g.fold("Or", missing)}
	r.unseen = g.op("Xor", r.missing, r.missing)
	x := raw
	if floatType(columns, farForArithmetic) == float64Type {
		x = g.cast(raw, float64Type)
	}
	x = g.where(r.missing, g.perColumn(x.of, each(columns, fill)), x)
	x = g.whereLog(x, columns, func(units value) value {
		return g.op("Mul", g.op("Sign", x), g.op("Log", g.op("Add", g.op("Div", g.op("Abs", x), units), 1.0)))
	})
	x = g.unless(1, "Div", g.unless(0, "Sub", x, each(columns, offset)), each(columns, scale))
	r.scaled = g.op("Clip", g.cast(x, float32Type), -feature.MaxScaled, feature.MaxScaled)
	return r
}

// whereLog replaces the columns of x that are on a logarithmic scale by what convert makes of their units.
func (g *graph) whereLog(x value, columns []feature.Column, convert func(units value) value) value {
	units := each(columns, func(c feature.Column) float64 { return c.Log })
	if slices.Max(units) == 0 {
		return x
	}
	stored := g.perColumn(x.of, units)
	return g.where(g.test("Greater", stored, 0.0), convert(stored), x)
}

// words encodes one category or boolean column.
func (g *graph) words(texts value, c feature.Column, schema *feature.Schema) rows {
	r := rows{missing: g.matches(texts, gapPatterns(schema, c))}
	present := g.op("Not", r.missing)
	var known value
	if c.Kind == feature.Boolean {
		truth := g.matches(texts, truthPatterns(1))
		known = g.op("And", present, g.op("Or", truth, g.matches(texts, truthPatterns(0))))
		raw := g.where(known, g.cast(truth, float32Type), g.scalar(float32Type, c.Fill))
		r.scaled = g.unless(1, "Div", g.unless(0, "Sub", raw, []float64{c.Offset}), []float64{c.Scale})
	} else {
		position, positions := g.op("Mul", g.category(texts, c.Categories), g.cast(present, float32Type)), make([]int, c.Width)
		for i := range positions {
			positions[i] = i + 1
		}
		known = g.test("Greater", position, 0.0)
		r.scaled = g.cast(g.test("Equal", position, constant(g, float32Type, positions, c.Width)), float32Type)
	}
	r.unseen = g.op("Xor", present, known)
	return r
}

// gapNumbers lists the numbers that mean "missing", also as a float32 file holds them.
func gapNumbers(schema *feature.Schema) (numbers []float64) {
	for _, marker := range schema.Missing {
		if v, ok := cells.ParseNumber(strings.Replace(strings.TrimSpace(marker), ",", ".", 1)); ok {
			numbers = append(numbers, v, float64(float32(v)))
		}
	}
	return slices.Compact(numbers)
}

func fill(c feature.Column) float64   { return c.Fill }
func offset(c feature.Column) float64 { return c.Offset }
func scale(c feature.Column) float64  { return c.Scale }

func each(columns []feature.Column, get func(feature.Column) float64) []float64 {
	numbers := make([]float64, len(columns))
	for i, c := range columns {
		numbers[i] = get(c)
	}
	return numbers
}
