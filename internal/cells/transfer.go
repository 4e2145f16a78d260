package cells

import (
	"encoding/gob"
	"errors"
)

// Encode writes the rows that the grid shows, and no others, exactly as they are stored.
func (g *Grid) Encode(to *gob.Encoder) error {
	head := *g
	head.Blocks, head.Chosen, head.Places = nil, nil, make([]int, g.Len())
	for row := range head.Places {
		head.Places[row] = g.Place(row)
	}
	head.SideLabels, head.SidePaths = g.shown(g.SideLabels), g.shown(g.SidePaths)
	if err := errors.Join(to.Encode(&head), to.Encode(g.Len())); err != nil {
		return err
	}
	for row := 0; row < g.Len(); {
		block := g.copyRows(row)
		if err := to.Encode(block); err != nil {
			return err
		}
		row += block.Rows
	}
	return nil
}

// Decode reads what Encode wrote.
func Decode(from *gob.Decoder) (*Grid, error) {
	var g Grid
	var rows int
	if err := errors.Join(from.Decode(&g), from.Decode(&rows)); err != nil {
		return nil, err
	}
	for g.Stored() < rows {
		var block Block
		if err := from.Decode(&block); err != nil {
			return nil, err
		}
		if len(block.Bytes)+len(block.Singles)+len(block.Doubles) != block.Rows*len(g.Header) {
			return nil, errors.New("a block of rows has the wrong number of cells")
		}
		g.Append(&block)
	}
	return &g, nil
}

func (g *Grid) shown(side []string) (shown []string) {
	for row := 0; side != nil && row < g.Len(); row++ {
		shown = append(shown, side[g.StoredRow(row)])
	}
	return shown
}

// copyRows copies the rows from first on, as far as they share a block and are few enough for one message.
func (g *Grid) copyRows(first int) *Block {
	const mostCells = 1 << 20
	source, _ := g.Locate(first)
	copied := &Block{File: source.File, Unit: source.Unit, FirstLine: source.FirstLine}
	for width := len(g.Header); first+copied.Rows < g.Len() && copied.Rows*width < mostCells; copied.Rows++ {
		block, r := g.Locate(first + copied.Rows)
		if block != source {
			break
		}
		row := source.Slice(r, r+1, width)
		copied.Bytes, copied.Singles = append(copied.Bytes, row.Bytes...), append(copied.Singles, row.Singles...)
		for _, cell := range row.Doubles {
			if word := source.Word(cell); word != "" {
				cell = copied.AddWord(word)
			}
			copied.Doubles = append(copied.Doubles, cell)
		}
		copied.Lines = append(copied.Lines, int32(source.Line(r)-max(source.FirstLine, 1)))
	}
	return copied
}
