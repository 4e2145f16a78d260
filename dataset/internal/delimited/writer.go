package delimited

import (
	"io"
	"math"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/layout"
	"github.com/evoae/evoae/internal/cells"
)

// formatCells is how many cells one goroutine formats at a time.
const formatCells = 1 << 14

type writer struct {
	out       io.Writer
	delimiter byte
	started   bool
	buffers   [16][]byte
}

func newWriter(out io.Writer, extension string) format.Writer {
	if extension == ".tsv" {
		return &writer{out: out, delimiter: '\t'}
	}
	return &writer{out: out, delimiter: ','}
}

func (w *writer) Write(c *format.Chunk) error {
	if !w.started && !c.Parts[0].OmitHeader {
		w.started = true
		var line []byte
		for _, name := range cells.UniqueNames(c.Header) {
			line = append(w.appendText(line, name), w.delimiter)
		}
		line[len(line)-1] = '\n'
		if _, err := w.out.Write(line); err != nil {
			return err
		}
	}
	step := max(1, formatCells/len(c.Header))
	for from := 0; from < c.Rows; from += step * len(w.buffers) {
		jobs := min(len(w.buffers), (c.Rows-from+step-1)/step)
		_ = format.InParallel(0, jobs, func(i int) error {
			w.buffers[i] = w.appendRows(w.buffers[i][:0], c, from+i*step, min(from+(i+1)*step, c.Rows))
			return nil
		})
		for _, text := range w.buffers[:jobs] {
			if _, err := w.out.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) appendRows(out []byte, c *format.Chunk, from, to int) []byte {
	for row := from; row < to; row++ {
		start := len(out)
		for _, part := range c.Parts {
			b, r := part.Locate(row)
			out = w.appendCells(out, b, r*len(part.Header), len(part.Header))
		}
		if len(out) == start+1 { // an empty line would not count as a row
			out = append(out[:start], `"",`...)
		}
		out[len(out)-1] = '\n'
	}
	return out
}

func (w *writer) appendCells(out []byte, b *cells.Block, first, n int) []byte {
	for i := first; i < first+n; i++ {
		switch cell := b.Cell(i); {
		case math.IsNaN(cell):
			out = w.appendText(out, b.Word(cell))
		case b.Doubles == nil:
			out = cells.AppendFloat32(out, float32(cell))
		default:
			out = cells.AppendFloat64(out, cell)
		}
		out = append(out, w.delimiter)
	}
	return out
}

// appendText also quotes other dialects' delimiters, at which a spreadsheet
// might split the cell and find a formula.
func (w *writer) appendText(out []byte, text string) []byte {
	text = layout.EscapeFormula(text)
	if !strings.ContainsAny(text, ",;\t\"\r\n") && strings.TrimSpace(text) == text {
		return append(out, text...)
	}
	out = append(out, '"')
	out = append(out, strings.ReplaceAll(text, `"`, `""`)...)
	return append(out, '"')
}

func (w *writer) Close() error    { return nil }
func (w *writer) Notes() []string { return nil }
