package dataset

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// transpose makes a row of each column of g. If g has a header, as written, that
// becomes the first column; its first column becomes the header if it holds names.
func transpose(g *cells.Grid, written []string, request format.Request) (*cells.Grid, error) {
	if g.Picture != nil {
		return nil, fmt.Errorf("%s holds images, which `transpose` does not apply to", g.Name)
	}
	if !g.HasNames {
		written = nil
	} else if written == nil {
		written = g.Header
	}
	named, err := hasNameColumn(g, written, request)
	if err != nil {
		return nil, err
	}
	t := &cells.Grid{Name: g.Name, IsArray: g.IsArray, HasNames: named || written != nil, DecimalComma: g.DecimalComma, Remarks: g.Remarks}
	if err := format.CheckColumns(g.Name+", transposed,", g.Len()+min(len(written), 1)); err != nil {
		return nil, err
	}
	names, first := cells.Numbered("x", g.Len()), 0
	if named {
		for row := range names {
			names[row] = g.Text(row, 0)
		}
		// Notes on each name, such as a gene's description, would be rows without a number.
		for first = 1; first < len(g.Header)-1 && !hasNumbers(g, first) && hasNumbers(g, len(g.Header)-1); first++ {
			t.Note("passed over column %d, which holds no numbers", first+1)
		}
	}
	if written != nil {
		corner := ""
		if named {
			corner = written[0]
		}
		names = slices.Insert(names, 0, corner)
	}
	if t.Header = cells.UniqueNames(names); written != nil && slices.Equal(cells.UniqueNames(written[first:]), written[first:]) {
		t.RowNames = t.Header[:1:1]
	}
	var size int64
	for _, b := range g.Blocks {
		size += b.Size()
	}
	if err := format.CheckMemory(g.Name, 2*size); err != nil {
		return nil, err
	}
	for step := max(16, format.ChunkRows(len(t.Header))); first < len(g.Header); first += step {
		t.Append(columnsAsRows(g, written, first, min(first+step, len(g.Header))))
	}
	return t, nil
}

// hasNameColumn reports whether the first column names the rows, which become columns.
func hasNameColumn(g *cells.Grid, written []string, request format.Request) (bool, error) {
	switch {
	case request.Header != format.Auto:
		return request.Header == format.Yes, nil
	case g.IsArray || len(g.Header) == 1:
		return false, nil
	case !hasNumbers(g, 0) || written != nil && written[0] == "":
		return true, nil
	}
	seen, whole, rising, last := map[string]bool{}, true, true, math.Inf(-1)
	for row := range g.Len() {
		_, v := g.Cell(row, 0)
		seen[g.Text(row, 0)] = true
		whole, rising, last = whole && v == math.Trunc(v), rising && v > last, v
	}
	if written != nil && len(seen) == g.Len() && (whole || rising) {
		return false, fmt.Errorf("%s: column 1 (%s) may hold names or values; with `transpose`, pass `header=yes` for names or `header=no` for values",
			g.Name, cells.Quote(written[0]))
	}
	return false, nil
}

// hasNumbers reports whether most of a column's filled cells are numbers, or all are gaps.
func hasNumbers(g *cells.Grid, column int) bool {
	lead := 0
	for row := range g.Len() {
		if b, cell := g.Cell(row, column); !math.IsNaN(cell) {
			lead++
		} else if !cells.IsMissingWord(b.Word(cell)) {
			lead--
		}
	}
	return lead >= 0
}

// columnsAsRows returns a block of the columns from up to to, each after its name if there are names.
func columnsAsRows(g *cells.Grid, names []string, from, to int) *cells.Block {
	at, width := min(len(names), 1), len(g.Header)
	length := at + g.Len()
	t := &cells.Block{Rows: to - from, Doubles: make([]float64, (to-from)*length), File: g.Name, Unit: "column", FirstLine: from + 1}
	for i := 0; names != nil && i < t.Rows; i++ {
		if t.Doubles[i*length] = t.AddText(names[from+i]); t.Text(t.Doubles[i*length]) != names[from+i] {
			t.Doubles[i*length] = t.AddWord(names[from+i])
		}
	}
	single := names == nil
	for _, b := range g.Blocks {
		single = single && b.Singles != nil
		for row := range b.Rows {
			for i := range t.Rows {
				cell := b.Cell(row*width + from + i)
				if math.IsNaN(cell) {
					cell = t.AddWord(b.Word(cell))
				}
				t.Doubles[i*length+at] = cell
			}
			at++
		}
	}
	if single {
		t.Singles = make([]float32, len(t.Doubles))
		for i, v := range t.Doubles {
			t.Singles[i] = float32(v)
		}
		t.Doubles = nil
	}
	t.Compact()
	return t
}

// replay returns a source of the rows of a table that has been read whole.
func replay(g *cells.Grid) source {
	blocks := g.Blocks
	s := &format.Source{Table: g.WithoutRows(), Rows: g.Len(), Next: func() (b *cells.Block, _ error) {
		if len(blocks) == 0 {
			return nil, io.EOF
		}
		b, blocks = blocks[0], blocks[1:]
		return b, nil
	}}
	return source{Source: s}
}
