package feature

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/opaque"
)

// Raw returns an input's value in a scaled row: a number in its own units, or
// the index in Categories of the likeliest category or boolean.
func (c *Column) Raw(row []float32) float64 {
	switch features := row[c.Start : c.Start+c.Width]; {
	case c.Kind == Category:
		return float64(max(slices.Index(features, slices.Max(features)), 0))
	case c.Kind == Number:
		return max(c.Unscaled(float64(features[0])), c.floor())
	case features[0] >= 0.5:
		return 1
	}
	return 0
}

// floor is the least that a number is rebuilt as.
func (c *Column) floor() float64 {
	if c.NonNegative {
		return 0
	}
	return math.Inf(-1)
}

// Format spells an input's value in a scaled row, as Inverse would.
func (c *Column) Format(row []float32) string {
	if c.Kind == Number {
		return cells.FormatNumber(c.round(c.Raw(row)))
	}
	return c.Categories[int(c.Raw(row))]
}

// Unit returns how much a number near raw changes as its feature changes by one.
func (c *Column) Unit(raw float64) float64 {
	if c.Log > 0 {
		return c.Scale * (math.Abs(raw) + c.Log)
	}
	return c.Scale
}

// round drops the digits of a rebuilt number that are the noise of float32.
func (c *Column) round(raw float64) float64 {
	times, over, inverse := resolution(c.Unit(raw))
	return kernel.Round(raw, times, over, inverse)
}

// resolution is the power of ten, times/over, below which the digits of a number with
// the given unit are noise. Both parts are exact, so that a rounded number prints short.
func resolution(unit float64) (times, over, inverse float64) {
	exponent := int(math.Floor(math.Log10(unit))) - 6
	return math.Pow10(max(exponent, 0)), math.Pow10(max(-exponent, 0)), math.Pow10(-exponent)
}

// Inverse turns scaled rows back into a table of the input columns, in their
// own units and category names.
func (s *Schema) Inverse(values []float32) (*Table, error) {
	if len(values)%s.width != 0 {
		return nil, fmt.Errorf("%d values do not make rows of %d", len(values), s.width)
	}
	block := &cells.Block{Rows: len(values) / s.width}
	t := opaque.New[Table](cells.Grid{Header: s.inputNames, HasNames: true, Picture: (*cells.Image)(s.Image)})
	switch n := s.numbers; {
	case n == nil || n.logs != nil:
		s.inverseMixed(block, values)
	case n.single:
		block.Singles = slices.Clone(values)
		s.UnscaleRows(block.Singles)
	default:
		block.Doubles = make([]float64, len(values))
		kernel.Restore(block.Doubles, values, &n.Units)
	}
	t.grid().Append(block)
	return t, nil
}

func (s *Schema) inverseMixed(block *cells.Block, values []float32) {
	block.Doubles = make([]float64, block.Rows*len(s.inputs))
	for i := range s.inputs {
		c, firstWord := &s.inputs[i], len(block.Words)
		times, over, inverse := resolution(cmp.Or(c.Scale, 1))
		block.Words = append(block.Words, c.Categories...)
		for row := range block.Rows {
			cell := c.Raw(values[row*s.width:])
			switch {
			case c.Kind != Number:
				cell = cells.WordCell(firstWord + int(cell))
			case c.Log > 0:
				cell = c.round(cell)
			default:
				cell = kernel.Round(cell, times, over, inverse)
			}
			block.Doubles[row*len(s.inputs)+i] = cell
		}
	}
}
