package feature

import (
	"math"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// Estimate is Raw for a cell to be filled: a number is whole if the column's
// were, has the sign that they all had, and has no digits that are only noise.
func (c *Column) Estimate(row []float32) float64 {
	raw := c.Raw(row)
	switch {
	case c.Kind != Number:
		return raw
	case c.Constant:
		return c.Fill
	case c.NonPositive:
		raw = min(raw, 0)
	}
	if c.Whole {
		return math.RoundToEven(raw) + 0 // adding turns -0 into 0
	}
	return c.round(raw)
}

// A Filling is a value for one gap, from [Column.Estimate].
type Filling struct {
	Gap
	Value float64
}

// Filled returns a copy of t, all of its columns included, with the fillings in their cells.
func (s *Schema) Filled(t *Table, fillings []Filling) (*Table, error) {
	at, err := s.bindInputs(t)
	if err != nil {
		return nil, err
	}
	g := t.grid().Copy()
	g.OmitHeader = !g.HasNames
	for _, f := range fillings {
		switch c, row, column := &s.inputs[f.Input], int(f.Row), at[f.Input]; {
		case c.Kind != Number:
			g.SetText(row, column, c.Categories[int(f.Value)])
		case g.Type(column).Kind == cells.Int || g.Type(column).Kind == cells.Uint:
			g.SetNumber(row, column, math.RoundToEven(f.Value))
		default:
			g.SetNumber(row, column, f.Value)
		}
	}
	return opaque.New[Table](*g), nil
}
