package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/evoae/evoae/dataset/internal/array"
	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

type writer struct {
	out     io.Writer
	values  *Values
	skipped []string
}

func (w *writer) Write(c *format.Chunk) (err error) {
	if w.values == nil {
		var numbers []format.Column
		for i, at := range c.Columns() {
			if c.Parts[at.Part].AreIDs {
				w.skipped = append(w.skipped, c.Header[i])
			} else {
				numbers = append(numbers, at)
			}
		}
		if w.values, err = NewValues(c, numbers); err != nil {
			return err
		}
	}
	return w.values.Add(c)
}

func (w *writer) Close() error {
	if w.values == nil {
		return errors.New("nothing was written")
	}
	defer w.values.Remove()
	return w.values.CopyTo(w.out)
}

func (w *writer) Notes() []string {
	if w.skipped == nil {
		return nil
	}
	return []string{fmt.Sprintf("npy holds only numbers, so it lacks the ids in %s; .npz, .csv and .parquet keep them", cells.QuoteList(w.skipped))}
}

// Values collects columns of numbers for one array. Its header comes first and
// holds the number of rows, so they wait in a temporary file.
type Values struct {
	*format.Spool
	columns []format.Column
	double  bool
	bytes   bool // every column is declared to be uint8
	shape   []int
	buffer  []byte
}

// NewValues starts an array of the given columns of chunks like c.
func NewValues(c *format.Chunk, columns []format.Column) (_ *Values, err error) {
	v := &Values{columns: columns, bytes: len(columns) > 0, shape: []int{0, len(columns)}}
	var picture *cells.Image
	for _, at := range columns {
		v.double, picture = v.double || !c.IsSingle(at) && !c.HasWords(at), c.Parts[at.Part].Picture
		v.bytes = v.bytes && c.Parts[at.Part].Type(at.Index) == cells.Type{Kind: cells.Uint, Bits: 8}
	}
	if picture != nil && picture.Size() == len(columns) {
		v.shape = []int{0, picture.Height, picture.Width, picture.Channels}[:min(4, picture.Channels+2)]
	}
	if v.Spool, err = format.NewSpool(); err != nil {
		return nil, err
	}
	return v, nil
}

// Add adds the rows of a chunk.
func (v *Values) Add(c *format.Chunk) error {
	v.shape[0] += c.Rows
	if blocks := v.asStored(c); blocks != nil {
		return v.writeBlocks(blocks)
	}
	for row := range c.Rows {
		if err := v.writeNumbers(c, row); err != nil {
			return err
		}
	}
	return nil
}

// asStored returns the chunk's blocks if their memory is just what the file holds, and otherwise nil.
func (v *Values) asStored(c *format.Chunk) []*cells.Block {
	part := c.Parts[len(c.Parts)-1]
	differs := func(b *cells.Block) bool {
		return v.bytes || b.Words != nil || v.double && b.Doubles == nil || !v.double && b.Singles == nil
	}
	if len(v.columns) != len(part.Header) || v.columns[0].Part != len(c.Parts)-1 ||
		part.Chosen != nil || !array.IsNative(binary.LittleEndian) || slices.ContainsFunc(part.Blocks, differs) {
		return nil
	}
	return part.Blocks
}

func (v *Values) writeBlocks(blocks []*cells.Block) error {
	for _, b := range blocks {
		raw := array.BytesOf(b.Singles)
		if v.double {
			raw = array.BytesOf(b.Doubles)
		}
		if _, err := v.Write(raw); err != nil {
			return err
		}
	}
	return nil
}

func (v *Values) writeNumbers(c *format.Chunk, row int) error {
	out := v.buffer[:0]
	for _, at := range v.columns {
		b, cell := c.Cell(row, at)
		if word := b.Word(cell); word != "" {
			var ok bool
			if cell, ok = cells.ParseNumber(word); !ok {
				return fmt.Errorf("column %s holds text, such as %s, and npy holds only numbers; write .csv, .parquet or .npz",
					cells.Quote(c.Parts[at.Part].Header[at.Index]), cells.Quote(word))
			}
		}
		switch {
		case v.bytes && float64(uint8(cell)) != cell:
			return fmt.Errorf("column %s holds a cell that is no byte, unlike the rows above; write .csv or .parquet", cells.Quote(c.Parts[at.Part].Header[at.Index]))
		case v.bytes:
			out = append(out, uint8(cell))
		case v.double:
			out = binary.LittleEndian.AppendUint64(out, math.Float64bits(cells.Float64(cell)))
		default:
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(cell)))
		}
	}
	v.buffer = out
	_, err := v.Write(out)
	return err
}

// CopyTo writes the array as an npy file.
func (v *Values) CopyTo(out io.Writer) error {
	dtype := "<f4"
	if v.bytes {
		dtype = "|u1"
	} else if v.double {
		dtype = "<f8"
	}
	values, err := v.Reread()
	if err == nil {
		_, err = io.Copy(out, io.MultiReader(Header(dtype, v.shape), values))
	}
	return err
}
