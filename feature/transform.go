package feature

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/memory"
	"github.com/evoae/evoae/internal/opaque"
)

// A Matrix is scaled rows.
type Matrix struct {
	Rows, Width int
	// Values holds the rows one after another. Every value is finite.
	Values []float32
	// Gaps lists the cells that had no usable value, by row and then by input.
	Gaps []Gap
}

// Row returns one row of Values.
func (m *Matrix) Row(i int) []float32 { return m.Values[i*m.Width : (i+1)*m.Width] }

// Known returns, in the shape of m.Values, 0 for the features of a gap and 1 for
// all others. It returns nil if there are no gaps.
func (s *Schema) Known(m *Matrix) []float32 {
	if len(m.Gaps) == 0 {
		return nil
	}
	return s.KnownInto(nil, m)
}

// KnownInto is Known in the memory of room, and also for rows without gaps.
func (s *Schema) KnownInto(room []float32, m *Matrix) []float32 {
	known := kernel.Resize(&room, len(m.Values))
	kernel.Clamp(known, 1, 1)
	for _, gap := range m.Gaps {
		clear(s.Features(known, gap))
	}
	return known
}

// Features returns a gap's part of values, which are rows of s.Width.
func (s *Schema) Features(values []float32, gap Gap) []float32 {
	c := &s.inputs[gap.Input]
	return values[int(gap.Row)*s.width+c.Start:][:c.Width]
}

// A Gap is a cell that was missing, or a category never seen in training.
type Gap struct {
	Row    int32
	Input  int32 // an index into Schema.Inputs
	Unseen bool
}

// Transform scales a table's input columns. A row's result depends on that row
// alone. Columns are matched by name where both the table and the training table
// had names, and otherwise by position.
func (s *Schema) Transform(t *Table) (*Matrix, error) {
	if err := s.CheckPixels(t); err != nil {
		return nil, err
	}
	// The raw cells stay in memory beside the scaled ones.
	if err := memory.Check(4*int64(t.Len())*int64(s.width) + t.bytes()); err != nil {
		return nil, fmt.Errorf("scaling %s to %s each %w; use fewer rows or columns", cells.Counted(t.Len(), "row"), cells.Counted(s.width, "value"), err)
	}
	m := &Matrix{}
	if err := s.TransformInto(m, t); err != nil {
		return nil, err
	}
	return m, nil
}

// TransformInto is Transform into m, whose memory it reuses. It is meant for the
// parts of a table, and leaves CheckPixels to the caller.
func (s *Schema) TransformInto(m *Matrix, t *Table) error {
	at, err := s.bindInputs(t)
	if err != nil {
		return err
	}
	return s.transformBound(m, t.grid(), at, 0, t.Len())
}

// Ranges returns TransformInto for any range of a table's rows, once it has
// found the columns and checked the pixels.
func (s *Schema) Ranges(t *Table) (func(m *Matrix, from, to int) error, error) {
	at, err := s.bindInputs(t)
	if err != nil {
		return nil, err
	}
	return func(m *Matrix, from, to int) error { return s.transformBound(m, t.grid(), at, from, to) }, s.checkBoundPixels(t, at)
}

// Gatherer returns TransformInto for any list of a table's rows. It finds the
// columns once, which for a few wide rows takes longer than scaling them.
func (s *Schema) Gatherer(t *Table) (func(m *Matrix, rows []int) error, error) {
	at, err := s.bindInputs(t)
	return func(m *Matrix, rows []int) error { return s.transformBound(m, t.Select(rows).grid(), at, 0, len(rows)) }, err
}

// reset gives m a shape, and no gaps.
func (m *Matrix) reset(rows, width int) {
	m.Rows, m.Width, m.Gaps = rows, width, m.Gaps[:0]
	kernel.Resize(&m.Values, rows*width)
}

// transformBound scales a range of g's rows, whose inputs are in the columns at.
func (s *Schema) transformBound(m *Matrix, g *cells.Grid, at []int, from, to int) (err error) {
	const mostRows = 256 // that are scaled in vain if one has a gap
	m.reset(to-from, s.width)
	var buffer []float64
	width, adjacent := len(g.Header), slices.IsSorted(at) && at[len(at)-1]-at[0] == len(at)-1
	for row := from; row < to; {
		b, r, count := g.Run(row, min(row+mostRows, to))
		if adjacent && len(at) == width && count > 1 && s.scaleCells(m.Values[(row-from)*s.width:][:count*s.width], b, r*width) {
			row += count
			continue
		}
		for end := row + count; row < end; row, r = row+1, r+1 {
			out := m.Row(row - from)
			if adjacent && s.scaleCells(out, b, r*width+at[0]) {
				continue
			}
			if buffer == nil {
				buffer = make([]float64, width)
			}
			raw := b.Row(r, buffer)
			for i := range s.inputs {
				c, cell := &s.inputs[i], raw[at[i]]
				if x, ok := s.plain(c, cell); ok {
					out[c.Start] = x
				} else if m.Gaps, err = s.scaleValue(out, i, valueOf(b, cell), row-from, m.Gaps); err != nil {
					return fmt.Errorf("%s: %w", g.WhereCell(row, at[i]), err)
				}
			}
		}
	}
	return nil
}

// scaleCells is scaleQuickly for the cells of a block from first on.
func (s *Schema) scaleCells(out []float32, b *cells.Block, first int) bool {
	pixels := s.byteValues
	switch {
	case b.Singles != nil:
		return scaleQuickly(s, out, b.Singles[first:])
	case b.Bytes == nil:
		return scaleQuickly(s, out, b.Doubles[first:])
	case pixels == nil:
		return scaleQuickly(s, out, b.Bytes[first:])
	}
	for i, v := range b.Bytes[first:][:len(out)] {
		out[i] = pixels[v]
	}
	return true
}

// bindInputs returns the position in t of each input. The caller must not change them.
func (s *Schema) bindInputs(t *Table) ([]int, error) {
	if t != nil && s.isJustInputs(t.grid()) {
		return s.inOrder, s.checkImageShape(t)
	}
	at, err := s.bind(t)
	if err != nil {
		return nil, err
	}
	inputs := at[:0]
	for i := range s.Columns {
		if s.Columns[i].Role == Input {
			inputs = append(inputs, at[i])
		}
	}
	return inputs, nil
}

// byteTable returns the scaled value of each byte, if the inputs are all scaled alike.
func (s *Schema) byteTable() *[256]float32 {
	if len(s.inputs) == 0 {
		return nil
	}
	first := &s.inputs[0]
	for i := range s.inputs {
		if c := &s.inputs[i]; c.Kind != Number || c.Offset != first.Offset || c.Scale != first.Scale || c.Log != first.Log {
			return nil
		}
	}
	var table [256]float32
	for v := range table {
		var ok bool
		if table[v], ok = s.plain(first, float64(v)); !ok {
			return nil
		}
	}
	return &table
}

// plain is the fast path: an ordinary number in a number column.
func (s *Schema) plain(c *Column, v float64) (float32, bool) {
	x := c.Scaled(v)
	return float32(x), x >= -MaxScaled && x <= MaxScaled && c.Categories == nil && !s.markers.number(v)
}

// scaleValue writes the features of one input into the row out.
func (s *Schema) scaleValue(out []float32, input int, v value, row int, gaps []Gap) ([]Gap, error) {
	c := &s.inputs[input]
	gap, missing := Gap{Row: int32(row), Input: int32(input)}, s.isGap(c, v)
	number := c.Fill
	if c.Kind == Category {
		clear(out[c.Start : c.Start+c.Width])
	}
	switch {
	case missing:
		gaps = append(gaps, gap)
	case c.Kind != Number:
		if i, seen := c.find(v); !seen {
			gap.Unseen = true
			gaps = append(gaps, gap)
		} else if number = float64(i); c.Kind == Category {
			out[c.Start+i] = 1
		}
	default:
		var ok bool
		if number, ok = v.asNumber(); !ok {
			return gaps, fmt.Errorf("%s is not a number", cells.Quote(v.word))
		}
		if math.IsInf(number, 0) {
			return gaps, errors.New("the value is infinite")
		}
	}
	if c.Kind != Category {
		out[c.Start] = float32(max(-MaxScaled, min(c.Scaled(number), MaxScaled)))
	}
	return gaps, nil
}

// isGap reports whether a cell of an input is missing. Python's None reaches
// a file or an exported graph as that word, so it is a gap unless it is a category.
func (s *Schema) isGap(c *Column, v value) bool {
	if v.word == "None" && c.Kind != Number {
		_, seen := c.find(v)
		return !seen || s.markers.gap(v)
	}
	return s.markers.gap(v)
}

// find returns the index in Categories of a category's or a boolean's value.
func (c *Column) find(v value) (int, bool) {
	if c.Kind == Category {
		return c.lookup.find(v)
	}
	if number, ok := v.asNumber(); ok {
		v = value{number: number}
	}
	truth, _, ok := parseBoolean(v.text())
	return truth, ok
}

// IDs returns the columns of t that are carried to every output: the schema's
// ids, and the paths of images. It returns nil if there are none.
func (s *Schema) IDs(t *Table) (*Table, error) {
	if t != nil && !s.hasIDs && t.grid().SidePaths == nil {
		_, err := s.bindInputs(t)
		return nil, err
	}
	at, err := s.bind(t)
	if err != nil {
		return nil, err
	}
	ids := opaque.New[Table](cells.Grid{HasNames: true, AreIDs: true})
	var from []int
	if t.grid().SidePaths != nil {
		ids.grid().Header, from = []string{pathName}, []int{sidePaths}
	}
	for i, c := range s.Columns {
		switch {
		case c.Role != ID || at[i] == sidePaths || at[i] == absent && c.Attached:
		case at[i] == absent:
			return nil, fmt.Errorf("%s lacks the id column %s", t.grid().Source(), cells.Quote(c.Name))
		default:
			ids.grid().Header, from = append(ids.grid().Header, c.Name), append(from, at[i])
		}
	}
	if from == nil {
		return nil, nil
	}
	for _, at := range from {
		ids.grid().Types = append(ids.grid().Types, t.grid().Type(at))
	}
	block := &cells.Block{Rows: t.Len()}
	for row := range t.Len() {
		for _, at := range from {
			block.Doubles = append(block.Doubles, cells.WordCell(len(block.Words)))
			block.Words = append(block.Words, t.text(row, at))
		}
	}
	ids.grid().Append(block)
	return ids, nil
}

// Seen returns the text of the cell in a row of t that feeds an input.
func (s *Schema) Seen(t *Table) (func(row, input int) string, error) {
	at, err := s.bindInputs(t)
	if err != nil {
		return nil, err
	}
	return func(row, input int) string { return t.Text(row, at[input]) }, nil
}
