package feature

import (
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/cells"
)

// Raw returns an input's value in a scaled row: a number in its own units, or
// the index in Categories of the likeliest category or boolean.
func (c *Column) Raw(row []float32) float64 {
	switch features := row[c.Start : c.Start+c.Width]; {
	case c.Kind == Category:
		return float64(max(slices.Index(features, slices.Max(features)), 0))
	case c.Kind == Number:
		return unscale(features[0], c.Scale, c.Offset)
	case features[0] >= 0.5:
		return 1
	}
	return 0
}

// Format spells an input's value in a scaled row, as Inverse would.
func (c *Column) Format(row []float32) string {
	if c.Kind == Number {
		return cells.FormatNumber(c.resolution().round(c.Raw(row)))
	}
	return c.Categories[int(c.Raw(row))]
}

// A resolution is the power of ten, times/over, below which a number's digits are
// the noise of float32. Both parts are exact, so that a rounded number prints short.
type resolution struct{ times, over, inverse float64 }

func (c *Column) resolution() resolution {
	exponent := int(math.Floor(math.Log10(c.Scale))) - 6
	return resolution{math.Pow10(max(exponent, 0)), math.Pow10(max(-exponent, 0)), math.Pow10(-exponent)}
}

func resolutions(inputs []Column) []resolution {
	all := make([]resolution, len(inputs))
	for i := range inputs {
		if inputs[i].Kind == Number {
			all[i] = inputs[i].resolution()
		}
	}
	return all
}

func (r resolution) round(v float64) float64 {
	// Adding rounder leaves no bits for a fraction. math.RoundToEven would cost a loop its registers.
	const rounder, largest = 3 << 51, 1 << 51
	if steps := float64(v * r.inverse); math.Abs(steps) < largest {
		return (steps + rounder - rounder) * r.times / r.over
	}
	return v
}

// Inverse turns scaled rows back into a table of the input columns, in their
// own units and category names.
func (s *Schema) Inverse(values []float32) (*Table, error) {
	if len(values)%s.width != 0 {
		return nil, fmt.Errorf("%d values do not make rows of %d", len(values), s.width)
	}
	block := &cells.Block{Rows: len(values) / s.width}
	t := &Table{Header: s.Names(Input), HasNames: true, Picture: (*cells.Image)(s.Image)}
	switch n := s.numbers; {
	case n == nil:
		s.inverseMixed(block, values)
	case slices.Max(n.scales) > 1e6 || slices.ContainsFunc(n.offsets, func(offset float64) bool { return offset != 0 }):
		s.inverseNumbers(block, values)
	default: // float32 holds all that is known of values that were only divided
		block.Singles = slices.Clone(values)
		s.UnscaleRows(block.Singles)
	}
	t.grid().Append(block)
	return t, nil
}

func (s *Schema) inverseNumbers(block *cells.Block, values []float32) {
	block.Doubles = make([]float64, len(values))
	offsets, scales, resolutions := s.numbers.offsets[:s.width], s.numbers.scales[:s.width], s.resolutions[:s.width]
	for from := 0; from < len(values); from += s.width {
		row, raw := values[from:][:len(scales)], block.Doubles[from:][:len(scales)]
		for i, x := range row {
			raw[i] = resolutions[i].round(unscale(x, scales[i], offsets[i]))
		}
	}
}

func (s *Schema) inverseMixed(block *cells.Block, values []float32) {
	block.Doubles = make([]float64, 0, block.Rows*len(s.inputs))
	for i := range s.inputs {
		block.Words = append(block.Words, s.inputs[i].Categories...)
	}
	for row := range slices.Chunk(values, s.width) {
		firstWord := 0
		for i := range s.inputs {
			c := &s.inputs[i]
			if cell := c.Raw(row); c.Kind == Number {
				block.Doubles = append(block.Doubles, s.resolutions[i].round(cell))
			} else {
				block.Doubles = append(block.Doubles, cells.WordCell(firstWord+int(cell)))
			}
			firstWord += len(c.Categories)
		}
	}
}
