package format

import (
	"slices"

	"github.com/evoae/evoae/internal/cells"
)

// A Chunk is tables of equal length, side by side.
type Chunk struct {
	Parts  []*cells.Grid
	Header []string
	Rows   int
}

// A Column is one column of a Chunk.
type Column struct{ Part, Index int }

// Columns lists the columns in the order of the header.
func (c *Chunk) Columns() []Column {
	columns := make([]Column, 0, len(c.Header))
	for i, part := range c.Parts {
		for index := range part.Header {
			columns = append(columns, Column{i, index})
		}
	}
	return columns
}

// Cell returns one cell and the block that can spell it.
func (c *Chunk) Cell(row int, at Column) (*cells.Block, float64) {
	return c.Parts[at.Part].Cell(row, at.Index)
}

// HasWords reports whether a column holds any text.
func (c *Chunk) HasWords(at Column) bool { return c.Parts[at.Part].HasWords(at.Index) }

// IsSingle reports whether float32 holds all the numbers of a column's table.
func (c *Chunk) IsSingle(at Column) bool {
	return !slices.ContainsFunc(c.Parts[at.Part].Blocks, func(b *cells.Block) bool { return b.Doubles != nil })
}
