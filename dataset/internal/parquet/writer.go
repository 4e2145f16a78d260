package parquet

import (
	"io"
	"slices"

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
	header  []string
	waiting queue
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
		return w.waiting.add(c)
	}
	if err := w.start(); err != nil {
		return err
	}
	return w.encoder.write(c)
}

func (w *writer) guessTypes(c *format.Chunk) {
	w.header = c.Header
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
		_, isInteger := cells.ParseInteger(b.Text(cell))
		fits = isInteger || b.IsEmpty(cell)
	}
	if !fits {
		*t = cells.Type{Kind: cells.String}
	}
	return !fits
}

// start begins the file with the chunks that wait, unless it has begun.
func (w *writer) start() error {
	if w.encoder != nil {
		return nil
	}
	w.encoder = newEncoder(w.out, w.header, w.types)
	return w.waiting.drain(w.encoder.write)
}

func (w *writer) Close() error {
	if err := w.start(); err != nil {
		return err
	}
	return w.encoder.file.Close()
}

func (w *writer) Notes() []string { return nil }
