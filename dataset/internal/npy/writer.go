package npy

import (
	"bufio"
	"bytes"
	"cmp"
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

// A writer writes straight to an output whose header it can rewrite, once it knows the
// number of rows. For any other, the values wait in a temporary file.
type writer struct {
	out     io.Writer
	values  *Values
	spool   *format.Spool
	skipped []string
}

func (w *writer) Write(c *format.Chunk) error {
	if w.values == nil {
		if err := w.start(c); err != nil {
			return err
		}
	}
	return w.values.Add(c)
}

func (w *writer) start(c *format.Chunk) (err error) {
	var numbers []format.Column
	for i, at := range c.Columns() {
		if c.Parts[at.Part].AreIDs {
			w.skipped = append(w.skipped, c.Header[i])
		} else {
			numbers = append(numbers, at)
		}
	}
	if file, ok := w.out.(format.Rewriter); ok && file.Rewrite(nil) == nil {
		w.values = NewValues(bufio.NewWriterSize(w.out, format.BufferBytes), c, numbers)
		_, err = w.values.out.Write(w.values.header())
	} else if w.spool, err = format.NewSpool(); err == nil {
		w.values = NewValues(w.spool.Writer, c, numbers)
	}
	return err
}

func (w *writer) Close() error {
	defer w.spool.Remove()
	switch {
	case w.values == nil:
		return errors.New("nothing was written")
	case w.spool != nil:
		return w.values.Copy(w.out, w.spool)
	}
	return cmp.Or(w.values.out.Flush(), w.out.(format.Rewriter).Rewrite(w.values.header()))
}

func (w *writer) Notes() []string {
	if w.skipped == nil {
		return nil
	}
	return []string{fmt.Sprintf("npy holds only numbers, so it lacks the ids in %s; .npz, .csv and .parquet keep them", cells.QuoteList(w.skipped))}
}

// Values writes columns of numbers as the values of one array.
type Values struct {
	out     *bufio.Writer
	columns []format.Column
	double  bool
	bytes   bool // every column is declared to be uint8
	shape   []int
	buffer  []byte
}

// NewValues starts an array of the given columns of chunks like c.
func NewValues(out *bufio.Writer, c *format.Chunk, columns []format.Column) *Values {
	v := &Values{out: out, columns: columns, bytes: len(columns) > 0, shape: []int{0, len(columns)}}
	var picture *cells.Image
	for _, at := range columns {
		v.double, picture = v.double || !c.IsSingle(at) && !c.HasWords(at), c.Parts[at.Part].Picture
		v.bytes = v.bytes && c.Parts[at.Part].Type(at.Index) == cells.Type{Kind: cells.Uint, Bits: 8}
	}
	if picture != nil && picture.Size() == len(columns) {
		v.shape = []int{0, picture.Height, picture.Width, picture.Channels}[:min(4, picture.Channels+2)]
	}
	return v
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
		if _, err := v.out.Write(raw); err != nil {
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
	_, err := v.out.Write(out)
	return err
}

// header is that of the rows so far. Its length does not depend on their number.
func (v *Values) header() []byte {
	dtype := "<f4"
	if v.bytes {
		dtype = "|u1"
	} else if v.double {
		dtype = "<f8"
	}
	return Header(dtype, v.shape)
}

// Copy writes an npy file of the values that went to a spool.
func (v *Values) Copy(out io.Writer, spool *format.Spool) error {
	values, err := spool.Reread()
	if err == nil {
		_, err = io.Copy(out, io.MultiReader(bytes.NewReader(v.header()), values))
	}
	return err
}
