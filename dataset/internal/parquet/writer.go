package parquet

import (
	"encoding/gob"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// A writer settles each column's type, which the file needs before its first row.
// A column without a declared type can turn out to be text in its last row: ids
// that have all been integers, or cells that have all been gaps. As long as one
// may, the chunks wait in a temporary file.
type writer struct {
	out     io.Writer
	types   []cells.Type
	unsure  []int // the columns whose type may yet change
	encoder *encoder

	spool          *format.Spool
	waiting        *gob.Encoder
	chunks, tables int // those that wait, and the tables in each
	header         []string
}

func (w *writer) Write(c *format.Chunk) error {
	if w.types == nil {
		w.guessTypes(c)
	}
	if len(w.unsure) > 0 {
		columns := c.Columns()
		w.unsure = slices.DeleteFunc(w.unsure, func(i int) bool { return settle(&w.types[i], c, columns[i]) })
	}
	if len(w.unsure) > 0 {
		return w.keep(c)
	}
	if err := w.start(); err != nil {
		return err
	}
	return w.encoder.write(c)
}

func (w *writer) guessTypes(c *format.Chunk) {
	w.header, w.tables = c.Header, len(c.Parts)
	for i, at := range c.Columns() {
		t := c.Parts[at.Part].Type(at.Index)
		if t.Kind == cells.Undeclared {
			if t, w.unsure = (cells.Type{Kind: cells.Float, Bits: 64}), append(w.unsure, i); c.Parts[at.Part].AreIDs {
				t.Kind = cells.Int
			} else if c.IsSingle(at) {
				t.Bits = 32
			}
		}
		w.types = append(w.types, t)
	}
}

// settle changes a guessed type to text if a chunk's cells need that, and reports whether it is final.
func settle(t *cells.Type, c *format.Chunk, at format.Column) bool {
	if t.Kind == cells.Float && !c.HasWords(at) {
		return !c.Parts[at.Part].IsEmpty(at.Index)
	}
	fits := t.Kind == cells.Int
	for row := 0; fits && row < c.Rows; row++ {
		b, cell := c.Cell(row, at)
		text := b.Text(cell)
		n, _ := strconv.ParseInt(text, 10, 64)
		fits = text == strconv.FormatInt(n, 10) || math.IsNaN(cell) && text == ""
	}
	if !fits {
		*t = cells.Type{Kind: cells.String}
	}
	return !fits
}

func (w *writer) keep(c *format.Chunk) (err error) {
	if w.spool == nil {
		if w.spool, err = format.NewSpool(); err != nil {
			return err
		}
		w.waiting = gob.NewEncoder(w.spool)
	}
	w.chunks++
	for _, part := range c.Parts {
		if err := part.Encode(w.waiting); err != nil {
			return err
		}
	}
	return nil
}

// start begins the file with the chunks that wait, unless it has begun.
func (w *writer) start() error {
	if w.encoder != nil {
		return nil
	}
	if w.encoder = newEncoder(w.out, w.header, w.types); w.spool == nil {
		return nil
	}
	defer w.spool.Remove()
	spooled, err := w.spool.Reread()
	for decoder := gob.NewDecoder(spooled); w.chunks > 0 && err == nil; w.chunks-- {
		c := &format.Chunk{Header: w.header, Parts: make([]*cells.Grid, w.tables)}
		for i := range c.Parts {
			if c.Parts[i], err = cells.Decode(decoder); err != nil {
				return err
			}
			c.Parts[i].Places, c.Rows = nil, c.Parts[i].Len()
		}
		err = w.encoder.write(c)
	}
	return err
}

func (w *writer) Close() error {
	if err := w.start(); err != nil {
		return err
	}
	return w.encoder.file.Close()
}

func (w *writer) Notes() []string { return nil }
