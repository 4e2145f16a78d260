package dataset

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// A Writer writes a table chunk by chunk, in constant memory. Only xlsx and PNG,
// which hold a limited number of rows, are put together in memory.
type Writer struct {
	format format
	packer *gzip.Writer
	header []string // set by the first Write
	closed bool
}

// A format encodes chunks. Its first chunk, perhaps without rows, shows the columns.
type format interface {
	write(c *chunk) error
	close() error
	notes() []string
}

// A chunk is tables of equal length, side by side.
type chunk struct {
	parts  []*cells.Grid
	header []string
	rows   int
}

// NewWriter returns a writer of the format that name's extension asks for: .csv
// (also none, and .txt), .tsv, either with .gz, .npy, .npz, .parquet, .xlsx or .png.
//
// In CSV, text that a spreadsheet would run as a formula gets an apostrophe in
// front, which Read removes again. An npy file holds numbers only. An npz file
// holds them as the array "values", beside one array for each column of text.
func NewWriter(out io.Writer, name string) (*Writer, error) {
	w := &Writer{}
	base, packed := strings.CutSuffix(strings.ToLower(name), ".gz")
	if packed {
		w.packer, _ = gzip.NewWriterLevel(out, gzip.BestSpeed) // the level is valid
		out = w.packer
	}
	switch extension := filepath.Ext(base); extension {
	case "", ".csv", ".txt":
		w.format = &textWriter{out: out, delimiter: ','}
	case ".tsv":
		w.format = &textWriter{out: out, delimiter: '\t'}
	case ".npy", ".npz":
		w.format = &arrayWriter{out: out, zipped: extension == ".npz"}
	case ".parquet":
		w.format = &parquetWriter{out: out}
	case ".xlsx":
		w.format = &workbookWriter{out: out}
	case ".png":
		w.format = &sheetWriter{out: out}
	default:
		return nil, fmt.Errorf("cannot write %s: want the extension .csv, .tsv, .npy, .npz, .parquet, .xlsx or .png", name)
	}
	return w, nil
}

// WritesText reports whether [NewWriter] writes delimited text under this name.
func WritesText(name string) bool {
	return slices.Contains([]string{"", ".csv", ".txt", ".tsv"}, filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")))
}

// Write adds rows, made of the given tables side by side; nil ones are skipped.
// Every call must bring the same columns. CSV reaches out before Write returns.
func (w *Writer) Write(parts ...*feature.Table) error {
	c := &chunk{}
	for _, part := range parts {
		if part == nil {
			continue
		}
		if len(c.parts) > 0 && part.Len() != c.rows {
			return fmt.Errorf("cannot write tables of %d and %d rows side by side", c.rows, part.Len())
		}
		c.parts, c.header, c.rows = append(c.parts, opaque.Open(part)), append(c.header, opaque.Open(part).Header...), part.Len()
	}
	switch {
	case w.closed || len(c.parts) == 0:
		return errors.New("nothing to write, or the writer is closed")
	case w.header == nil:
		w.header = c.header
	case !slices.Equal(w.header, c.header):
		return fmt.Errorf("the output's columns changed from %s to %s", cells.QuoteList(w.header), cells.QuoteList(c.header))
	}
	return w.format.write(c)
}

// Close completes the file and releases what the writer holds. Call it after a
// failure too. It does not close the io.Writer, and does nothing a second time.
func (w *Writer) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	if w.header == nil {
		return nil
	}
	err := w.format.close()
	if w.packer != nil {
		err = errors.Join(err, w.packer.Close())
	}
	return err
}

// Notes says what the format could not hold.
func (w *Writer) Notes() []string { return w.format.notes() }

// A place is one column of a chunk.
type place struct{ part, column int }

func (c *chunk) cell(row int, at place) (*cells.Block, float64) {
	return c.parts[at.part].Cell(row, at.column)
}

// places lists the columns, and which of them hold text.
func (c *chunk) places() (places []place, text []bool) {
	for i, part := range c.parts {
		for column := range part.Header {
			places, text = append(places, place{i, column}), append(text, part.HasWords(column))
		}
	}
	return places, text
}

// isSingle reports whether float32 holds all of a table's numbers.
func isSingle(g *cells.Grid) bool {
	return !slices.ContainsFunc(g.Blocks, func(b *cells.Block) bool { return b.Doubles != nil })
}
