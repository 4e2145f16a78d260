package cells

import (
	"slices"
)

// Copy returns the rows that the grid shows, in storage that Set may change.
func (g *Grid) Copy() *Grid {
	copied := *g
	copied.Blocks, copied.ends, copied.Chosen, copied.Places = nil, nil, nil, nil
	copied.SideLabels, copied.SidePaths = g.shown(g.SideLabels), g.shown(g.SidePaths)
	for row := 0; row < g.Len(); {
		source, first, count := g.Run(row, g.Len())
		b := source.Slice(first, first+count, len(g.Header))
		b.Bytes, b.Singles, b.Doubles = slices.Clone(b.Bytes), slices.Clone(b.Singles), slices.Clone(b.Doubles)
		b.Words, b.known = slices.Clip(b.Words), nil
		copied.Append(b)
		row += count
	}
	return &copied
}

// SetNumber changes a cell of a Copy. A block of float32 stays one.
func (g *Grid) SetNumber(row, column int, v float64) {
	b, r := g.Locate(row)
	switch at := r*len(g.Header) + column; {
	case b.Singles != nil:
		b.Singles[at] = float32(v)
	case b.Bytes != nil && float64(uint8(v)) == v:
		b.Bytes[at] = uint8(v)
	default:
		b.widen(len(g.Header))
		b.Doubles[at] = v
	}
}

// SetText changes a cell of a Copy to a word, or to a number that is spelt just so.
func (g *Grid) SetText(row, column int, text string) {
	if v, ok := ParseNumber(text); ok && FormatNumber(v) == text {
		g.SetNumber(row, column, v)
		return
	}
	b, r := g.Locate(row)
	b.widen(len(g.Header))
	b.Doubles[r*len(g.Header)+column] = b.AddWord(text)
}

func (b *Block) widen(width int) {
	if b.Doubles == nil {
		b.Doubles = b.Row(0, make([]float64, b.Rows*width))
		b.Bytes, b.Singles = nil, nil
	}
}
