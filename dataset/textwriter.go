package dataset

import (
	"io"
	"math"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// formatCells is how many cells one goroutine formats at a time.
const formatCells = 1 << 14

type textWriter struct {
	out       io.Writer
	delimiter byte
	started   bool
	buffers   [16][]byte
}

func (w *textWriter) write(c *chunk) error {
	if !w.started {
		w.started = true
		var line []byte
		for _, name := range uniqueNames(c.header) {
			line = append(w.appendText(line, name), w.delimiter)
		}
		line[len(line)-1] = '\n'
		if _, err := w.out.Write(line); err != nil {
			return err
		}
	}
	step := max(1, formatCells/len(c.header))
	for from := 0; from < c.rows; from += step * len(w.buffers) {
		jobs := min(len(w.buffers), (c.rows-from+step-1)/step)
		_ = inParallel(0, jobs, func(i int) error {
			w.buffers[i] = w.appendRows(w.buffers[i][:0], c, from+i*step, min(from+(i+1)*step, c.rows))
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

func (w *textWriter) appendRows(out []byte, c *chunk, from, to int) []byte {
	for row := from; row < to; row++ {
		start := len(out)
		for _, part := range c.parts {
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

func (w *textWriter) appendCells(out []byte, b *cells.Block, first, n int) []byte {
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
func (w *textWriter) appendText(out []byte, text string) []byte {
	text = escapeFormula(text)
	if !strings.ContainsAny(text, ",;\t\"\r\n") {
		return append(out, text...)
	}
	out = append(out, '"')
	out = append(out, strings.ReplaceAll(text, `"`, `""`)...)
	return append(out, '"')
}

func (w *textWriter) close() error    { return nil }
func (w *textWriter) notes() []string { return nil }
