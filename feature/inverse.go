package feature

import (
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
		return kernel.Unscale(features[0], c.Offset, c.Scale)
	case features[0] >= 0.5:
		return 1
	}
	return 0
}

// Format spells an input's value in a scaled row, as Inverse would.
func (c *Column) Format(row []float32) string {
	if c.Kind == Number {
		times, over, inverse := c.resolution()
		return cells.FormatNumber(kernel.Round(c.Raw(row), times, over, inverse))
	}
	return c.Categories[int(c.Raw(row))]
}

// resolution is the power of ten, times/over, below which a number's digits are
// the noise of float32. Both parts are exact, so that a rounded number prints short.
func (c *Column) resolution() (times, over, inverse float64) {
	exponent := int(math.Floor(math.Log10(c.Scale))) - 6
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
	case n == nil:
		s.inverseMixed(block, values)
	case slices.Max(n.Scales) > 1e6 || slices.ContainsFunc(n.Offsets, func(offset float64) bool { return offset != 0 }):
		block.Doubles = make([]float64, len(values))
		for from := 0; from < len(values); from += s.width {
			kernel.Restore(block.Doubles[from:][:s.width], values[from:], &n.Units)
		}
	default: // float32 holds all that is known of values that were only divided
		block.Singles = slices.Clone(values)
		s.UnscaleRows(block.Singles)
	}
	t.grid().Append(block)
	return t, nil
}

func (s *Schema) inverseMixed(block *cells.Block, values []float32) {
	block.Doubles = make([]float64, block.Rows*len(s.inputs))
	for i := range s.inputs {
		c, firstWord := &s.inputs[i], len(block.Words)
		var times, over, inverse float64
		if c.Kind == Number {
			times, over, inverse = c.resolution()
		}
		block.Words = append(block.Words, c.Categories...)
		for row := range block.Rows {
			cell := c.Raw(values[row*s.width:])
			if c.Kind == Number {
				cell = kernel.Round(cell, times, over, inverse)
			} else {
				cell = cells.WordCell(firstWord + int(cell))
			}
			block.Doubles[row*len(s.inputs)+i] = cell
		}
	}
}
