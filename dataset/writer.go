package dataset

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/evoae/evoae/dataset/internal/delimited"
	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/jsonl"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// A Writer writes a table chunk by chunk, in constant memory. Only xlsx and PNG,
// which hold a limited number of rows, are put together in memory.
type Writer struct {
	format format.Writer
	packer *gzip.Writer
	header []string // set by the first Write
	closed bool
}

// NewWriter returns a writer of the format that name's extension asks for: .csv
// (also none, and .txt), .tsv, .jsonl, each also with .gz, .npy, .npz, .parquet, .xlsx or .png.
//
// In CSV, text that a spreadsheet would run as a formula gets an apostrophe in
// front, which Read removes again. An npy file holds numbers only. An npz file
// holds them as the array "values", beside one array for each column of text.
func NewWriter(out io.Writer, name string) (*Writer, error) {
	extension, packed := extensionOf(name)
	f := formatOf(extension)
	if f == nil || f.NewWriter == nil {
		var known []string
		for _, f := range slices.Backward(formats) {
			known = append(known, f.Extensions...)
		}
		return nil, fmt.Errorf("cannot write %s: want one of the extensions %s", name, strings.Join(strings.Fields(strings.Join(known, " ")), ", "))
	}
	w := &Writer{}
	if packed {
		w.packer, _ = gzip.NewWriterLevel(out, gzip.BestSpeed) // the level is valid
		out = w.packer
	}
	w.format = f.NewWriter(out, extension)
	return w, nil
}

// extensionOf returns the extension before any ".gz", in lower case.
func extensionOf(name string) (extension string, packed bool) {
	base, packed := strings.CutSuffix(strings.ToLower(name), ".gz")
	return filepath.Ext(base), packed
}

// WritesText reports whether [NewWriter] writes CSV, TSV or JSON Lines under this name.
func WritesText(name string) bool {
	extension, _ := extensionOf(name)
	return formatOf(extension) == &delimited.Format || formatOf(extension) == &jsonl.Format
}

// Write adds rows, made of the given tables side by side; nil ones are skipped.
// Every call must bring the same columns. Text reaches out before Write returns.
func (w *Writer) Write(parts ...*feature.Table) error {
	c := &format.Chunk{}
	for _, part := range parts {
		if part == nil {
			continue
		}
		if len(c.Parts) > 0 && part.Len() != c.Rows {
			return fmt.Errorf("cannot write tables of %d and %d rows side by side", c.Rows, part.Len())
		}
		c.Parts, c.Header, c.Rows = append(c.Parts, opaque.Open(part)), append(c.Header, opaque.Open(part).Header...), part.Len()
	}
	switch {
	case w.closed || len(c.Parts) == 0:
		return errors.New("nothing to write, or the writer is closed")
	case w.header == nil:
		w.header = c.Header
	case !slices.Equal(w.header, c.Header):
		return fmt.Errorf("the output's columns changed from %s to %s", cells.QuoteList(w.header), cells.QuoteList(c.Header))
	}
	return w.format.Write(c)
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
	err := w.format.Close()
	if w.packer != nil {
		err = errors.Join(err, w.packer.Close())
	}
	return err
}

// Notes says what the format could not hold.
func (w *Writer) Notes() []string { return w.format.Notes() }
