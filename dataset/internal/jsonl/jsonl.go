// Package jsonl reads and writes JSON Lines: one object a line, keyed by column.
package jsonl

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells/jsonrows"
)

var extensions = []string{".jsonl", ".ndjson"}

// Format is JSON Lines.
var Format = format.Format{
	Recognise: recognise, Open: open,
	Extensions: extensions, NewWriter: func(out io.Writer, _ string) format.Writer { return &writer{out: out} },
}

// recognise looks for a brace and a quote, past white space and the bytes of a byte-order mark or of UTF-16.
func recognise(in *format.Input) bool {
	if slices.Contains(extensions, filepath.Ext(strings.TrimSuffix(strings.ToLower(in.Name), ".gz"))) {
		return true
	}
	const farthest = 256
	want := `{"`
	for n := 1; n <= farthest && want != ""; n++ {
		switch head, _ := in.Peek(n); {
		case len(head) < n:
			return false
		case head[n-1] == want[0]:
			want = want[1:]
		case strings.IndexByte(" \t\r\n\x00\xef\xbb\xbf\xfe\xff", head[n-1]) < 0:
			return false
		}
	}
	return want == ""
}

type writer struct {
	out     io.Writer
	encoder jsonrows.Encoder
	text    []byte
}

func (w *writer) Write(c *format.Chunk) error {
	if w.encoder == nil {
		w.encoder = jsonrows.NewEncoder(c.Header)
	}
	for row := range c.Rows {
		if w.text = append(w.encoder.AppendRow(w.text, c.Parts, row), '\n'); len(w.text) < format.BufferBytes && row < c.Rows-1 {
			continue
		}
		if _, err := w.out.Write(w.text); err != nil {
			return err
		}
		w.text = w.text[:0]
	}
	return nil
}

func (w *writer) Close() error    { return nil }
func (w *writer) Notes() []string { return nil }
