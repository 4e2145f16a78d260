// Package delimited reads and writes CSV and its relatives.
package delimited

import (
	"fmt"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/layout"
	"github.com/evoae/evoae/internal/cells"
)

// Format is delimited text. It has no signature, and takes any input.
var Format = format.Format{
	Recognise: func(*format.Input) bool { return true }, Open: open,
	Extensions: []string{".csv", ".tsv", ".txt", ""}, NewWriter: newWriter,
}

// fewestRecords are enough to show the layout of a table with very long rows.
const fewestRecords = 8

func open(in *format.Input, request format.Request) (*format.Source, error) {
	b := format.NewText(in, &request)
	if err := b.SkipTo(1 + request.Skip); err != nil {
		return nil, err
	}
	for want := pieceBytes; ; want = max(want, 2*len(b.Data)) {
		// A live input that has brought its first rows with the skipped lines must not be waited for.
		if r, err := findTable(b, &request); err != nil {
			return nil, err
		} else if r != nil {
			return &r.Source, nil
		}
		if err := b.Fill(want); err != nil {
			return nil, err
		}
	}
}

// findTable works out the dialect and layout, and passes the titles and header.
// It returns nil if it needs to see more.
func findTable(b *format.Text, request *format.Request) (*reader, error) {
	text := b.String()
	if strings.IndexByte(text[:min(len(text), format.BufferBytes)], 0) >= 0 {
		return nil, b.In.Unknown()
	}
	text = format.WithoutLastLines(text[:strings.LastIndexAny(text, "\r\n")+1], request.SkipFooter)
	final := b.Ended || len(b.Data) > format.MaxLineBytes
	if _, lines := format.FirstLines(text, fewestRecords); lines < fewestRecords && !final && !b.Live {
		return nil, nil
	}
	r := &reader{Text: b, request: request, delimiter: request.Delimiter, lineEnd: '\n'}
	var sample []layout.Record
	if r.delimiter == 0 {
		r.delimiter, sample = guessDelimiter(text, b.Line)
	} else {
		sample = (&scanner{text: text, delimiter: r.delimiter, lines: b.Line}).sample()
	}
	if len(sample) == 0 {
		if final {
			return nil, whyNoRecord(b, scanner{text: text, delimiter: r.delimiter, lines: b.Line}, request)
		}
		return nil, nil
	}
	l := layout.Find(sample, "line", request)
	if !final && !isClear(b, l, sample, request) {
		return nil, nil
	}
	r.Table.Name, r.Next = b.In.Name, r.next
	if err := l.Describe(&r.Source, sample); err != nil {
		return nil, err
	}
	if strings.Count(text, "\r") > 2*strings.Count(text, "\n") {
		r.lineEnd = '\r'
	}
	r.builder = l.NewBuilder(&r.Table, layout.AskedMarks(request))
	r.runs = numberRuns(r.builder.Spellings, r.delimiter)
	s := scanner{text: text, delimiter: r.delimiter, lines: b.Line}
	passTop(&s, l, sample, request)
	b.Drop(s.at, s.lines-b.Line)
	return r, nil
}

// passTop moves a scanner past the header, or else to the first row.
func passTop(s *scanner, l *layout.Layout, sample []layout.Record, request *format.Request) {
	last := sample[0].Line - 1
	switch {
	case l.Header != nil:
		last = sample[l.FirstRow-1].Line
	case l.FirstRow > 0:
		last = sample[l.FirstRow].Line - 1
	case request.Labels:
		return
	}
	for s.lines <= last {
		for ended := false; !ended; {
			_, _, ended, _ = s.field() // it was scanned before, without fault
		}
	}
}

// isClear reports whether more text is unlikely to change the layout. A stream
// goes on as soon as it has a row that could suit its schema, or numbers under names.
func isClear(b *format.Text, l *layout.Layout, sample []layout.Record, request *format.Request) bool {
	if b.Live && l.FirstRow < len(sample) && len(sample[l.FirstRow].Fields) >= l.Fewest {
		schema := request.Schema
		if schema != nil && l.Width >= len(schema.Inputs()) || l.Header != nil && l.Width > 1 && sample[l.FirstRow].AllNumbers() {
			return true
		}
	}
	return layout.SampleFull(sample) || len(sample) >= fewestRecords && len(b.Data) >= pieceBytes || l.Width > cells.MaxColumns
}

func whyNoRecord(b *format.Text, s scanner, request *format.Request) error {
	for !s.done() {
		line := s.lines
		if _, _, _, err := s.field(); err != nil {
			return fmt.Errorf("%s, line %d: %w", b.In.Name, line, err)
		}
	}
	switch {
	case !b.Ended && len(s.text) > format.MaxLineBytes:
		return fmt.Errorf("%s starts with more than %d bytes of empty lines, which is the limit", b.In.Name, format.MaxLineBytes)
	case !b.Ended:
		return errLongLine(b.In.Name, s.lines)
	case request.Skip+request.SkipFooter > 0:
		return format.ErrAllSkipped(b.In.Name)
	}
	return fmt.Errorf("%s is empty", b.In.Name)
}

func errLongLine(name string, line int) error {
	return fmt.Errorf("%s, line %d: the row is longer than %d bytes, which is the limit (or a quote never closes)", name, line, format.MaxLineBytes)
}
