// Package delimited reads and writes CSV and its relatives.
package delimited

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	if request.Streaming {
		in.AllowAnyRatio()
	}
	var decoder transform.Transformer = transform.Nop
	if request.Encoding != nil {
		decoder = request.Encoding.NewDecoder()
	}
	b := &buffer{in: in, line: 1, live: request.Streaming && in.Live, decoded: transform.NewReader(in, unicode.BOMOverride(decoder))}
	if err := b.skipTo(1 + request.Skip); err != nil {
		return nil, err
	}
	for want := pieceBytes; ; want = max(want, 2*len(b.data)) {
		// A live input that has brought its first rows with the skipped lines must not be waited for.
		if r, err := findTable(b, &request); err != nil {
			return nil, err
		} else if r != nil {
			return &r.Source, nil
		}
		if err := b.fill(want); err != nil {
			return nil, err
		}
	}
}

// findTable works out the dialect and layout, and passes the titles and header.
// It returns nil if it needs to see more.
func findTable(b *buffer, request *format.Request) (*reader, error) {
	text := b.text()
	if strings.IndexByte(text[:min(len(text), format.BufferBytes)], 0) >= 0 {
		return nil, b.in.Unknown()
	}
	text = withoutLastLines(text[:strings.LastIndexAny(text, "\r\n")+1], request.SkipFooter)
	final := b.ended || len(b.data) > format.MaxLineBytes
	if _, lines := firstLines(text, fewestRecords); lines < fewestRecords && !final && !b.live {
		return nil, nil
	}
	r := &reader{buffer: b, request: request, delimiter: request.Delimiter, lineEnd: '\n'}
	var sample []layout.Record
	if r.delimiter == 0 {
		r.delimiter, sample = guessDelimiter(text, b.line)
	} else {
		sample = (&scanner{text: text, delimiter: r.delimiter, lines: b.line}).sample()
	}
	if len(sample) == 0 {
		if final {
			return nil, whyNoRecord(b, scanner{text: text, delimiter: r.delimiter, lines: b.line}, request)
		}
		return nil, nil
	}
	l := layout.Find(sample, "line", request)
	if !final && !isClear(b, l, sample, request) {
		return nil, nil
	}
	r.Table.Name, r.Next = b.in.Name, r.next
	if err := l.Describe(&r.Source, sample); err != nil {
		return nil, err
	}
	if strings.Count(text, "\r") > 2*strings.Count(text, "\n") {
		r.lineEnd = '\r'
	}
	r.builder = l.NewBuilder(&r.Table, layout.AskedMarks(request))
	s := scanner{text: text, delimiter: r.delimiter, lines: b.line}
	passTop(&s, l, sample, request)
	b.drop(s.at, s.lines-b.line)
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
func isClear(b *buffer, l *layout.Layout, sample []layout.Record, request *format.Request) bool {
	if b.live && l.FirstRow < len(sample) && len(sample[l.FirstRow].Fields) >= l.Fewest {
		schema := request.Schema
		if schema != nil && l.Width >= len(schema.Inputs()) || l.Header != nil && l.Width > 1 && sample[l.FirstRow].AllNumbers() {
			return true
		}
	}
	return layout.SampleFull(sample) || len(sample) >= fewestRecords && len(b.data) >= pieceBytes || l.Width > cells.MaxColumns
}

func whyNoRecord(b *buffer, s scanner, request *format.Request) error {
	for !s.done() {
		line := s.lines
		if _, _, _, err := s.field(); err != nil {
			return fmt.Errorf("%s, line %d: %w", b.in.Name, line, err)
		}
	}
	switch {
	case !b.ended && len(s.text) > format.MaxLineBytes:
		return fmt.Errorf("%s starts with more than %d bytes of empty lines, which is the limit", b.in.Name, format.MaxLineBytes)
	case !b.ended:
		return errLongLine(b.in.Name, s.lines)
	case request.Skip+request.SkipFooter > 0:
		return format.ErrAllSkipped(b.in.Name)
	}
	return fmt.Errorf("%s is empty", b.in.Name)
}

func errLongLine(name string, line int) error {
	return fmt.Errorf("%s, line %d: the row is longer than %d bytes, which is the limit (or a quote never closes)", name, line, format.MaxLineBytes)
}
