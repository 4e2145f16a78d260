package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/text/transform"

	"github.com/evoae/evoae/internal/cells"
)

// Text is read a window at a time, and a window's pieces are parsed in parallel.
const (
	pieceBytes  = 256 << 10
	windowBytes = 8 * pieceBytes
)

// sizes returns the bytes of a piece and of a window. Wide rows get larger ones,
// or the work that each chunk costs for each column would outgrow that on its cells.
func (t *textReader) sizes() (piece, window int) {
	const bytesPerColumn, largestWindow = 512, 4 * windowBytes
	piece = min(max(bytesPerColumn*len(t.layout.Header), pieceBytes), largestWindow/2)
	return piece, min(piece*(windowBytes/pieceBytes), largestWindow)
}

// A textReader reads CSV and its relatives.
type textReader struct {
	source
	in      *input
	decoded io.Reader
	options Options

	buffer []byte // read but not parsed; it starts a record
	line   int    // of buffer's start, from 1
	ended  bool

	delimiter, lineEnd byte
	rows               rowBuilder // the pattern for each piece's builder
	parsed             []*cells.Block
	failure            error // to report after the rows before it
}

func openText(in *input, options Options) (*source, error) {
	decoder, err := options.decoder()
	if err != nil {
		return nil, err
	}
	if options.streaming && in.unpacked != nil {
		in.unpacked.packed = nil // a stream of any length fits the memory
	}
	t := &textReader{in: in, options: options, line: 1, decoded: transform.NewReader(in, decoder)}
	t.layout.Name, t.next = in.name, t.nextBlock
	t.rows.marks = decimalMarks{point: options.Decimal == ".", comma: options.Decimal == ","}
	for want := pieceBytes; ; want = max(want, 2*len(t.buffer)) {
		if err := t.fill(want); err != nil {
			return nil, err
		}
		if found, err := t.findTable(); found || err != nil {
			return &t.source, err
		}
	}
}

// text views the buffer, until it next changes. Whatever is kept must be cloned.
func (t *textReader) text() string { return unsafe.String(unsafe.SliceData(t.buffer), len(t.buffer)) }

// fill reads until the buffer holds want bytes, the input ends, or a pipe that is
// being streamed has completed a line and has nothing more for now.
func (t *textReader) fill(want int) error {
	for lineEnded := false; len(t.buffer) < want && !t.ended; {
		if len(t.buffer) == cap(t.buffer) {
			t.buffer = slices.Grow(t.buffer, min(want-len(t.buffer), max(3*len(t.buffer), inputBuffer)))
		}
		free := t.buffer[len(t.buffer):min(want, cap(t.buffer))]
		n, err := t.decoded.Read(free)
		t.buffer = t.buffer[:len(t.buffer)+n]
		if errors.Is(err, io.EOF) {
			t.ended = true
			if len(t.buffer) > 0 && !isLineEnd(t.buffer[len(t.buffer)-1]) {
				t.buffer = append(t.buffer, '\n')
			}
		} else if err != nil {
			return t.in.fail(err)
		}
		if t.options.streaming && t.in.live {
			if lineEnded = lineEnded || bytes.ContainsAny(free[:n], "\r\n"); lineEnded && t.in.drained() {
				break
			}
		}
	}
	return nil
}

// findTable works out the dialect and layout, and passes the titles and header.
// It reports false if it needs to see more.
func (t *textReader) findTable() (bool, error) {
	text := t.text()
	if strings.IndexByte(text[:min(len(text), inputBuffer)], 0) >= 0 {
		return false, errUnknownFormat(t.in.name)
	}
	text = text[:strings.LastIndexAny(text, "\r\n")+1]
	var sample []record
	if t.options.Delimiter == "" {
		t.delimiter, sample = guessDelimiter(text)
	} else {
		t.delimiter = t.options.Delimiter[0]
		sample = (&scanner{text: text, delimiter: t.delimiter}).sample()
	}
	final := t.ended || len(t.buffer) > maxLineBytes
	if len(sample) == 0 {
		if final {
			return false, t.whyNoRecord(text)
		}
		return false, nil
	}
	l := findLayout(sample, &t.options)
	if !final && !t.isClear(l, sample) {
		return false, nil
	}
	if err := l.describe(&t.source, sample); err != nil {
		return false, err
	}
	t.start(l, sample, text)
	return true, nil
}

// isClear reports whether more text is unlikely to change the layout. A stream
// goes on as soon as it has a row that could suit its schema, or numbers under names.
func (t *textReader) isClear(l layout, sample []record) bool {
	if t.options.streaming && t.in.live && l.firstRow() < len(sample) && len(sample[l.firstRow()].fields) >= l.fewest {
		schema := t.options.Schema
		if schema != nil && l.width >= len(schema.Inputs()) || l.header != nil && l.width > 1 && sample[l.firstRow()].allNumbers() {
			return true
		}
	}
	return sampleFull(sample) || len(sample) >= 8 && len(t.buffer) >= pieceBytes || l.width > maxColumns
}

func (t *textReader) whyNoRecord(text string) error {
	s := scanner{text: text, delimiter: t.delimiter}
	for !s.done() {
		line := s.lines + 1
		if _, _, _, err := s.field(); err != nil {
			return fmt.Errorf("%s, line %d: %w", t.in.name, line, err)
		}
	}
	if !t.ended && len(text) > maxLineBytes {
		return fmt.Errorf("%s starts with more than %d bytes of empty lines, which is the limit", t.in.name, maxLineBytes)
	}
	if !t.ended {
		t.line += s.lines
		return t.lineTooLong()
	}
	return fmt.Errorf("%s is empty", t.in.name)
}

func (t *textReader) lineTooLong() error {
	return fmt.Errorf("%s, line %d: the row is longer than %d bytes, which is the limit (or a quote never closes)", t.in.name, t.line, maxLineBytes)
}

// start readies the parser, and drops what lies above the first row.
func (t *textReader) start(l layout, sample []record, text string) {
	t.lineEnd = '\n'
	if strings.Count(text, "\r") > 2*strings.Count(text, "\n") {
		t.lineEnd = '\r'
	}
	top := sample[max(l.titles, l.firstRow()-1)]
	s := scanner{text: text, delimiter: t.delimiter, at: top.at, lines: top.line}
	if l.header != nil {
		for last := false; !last; {
			_, _, last, _ = s.field() // it was scanned before, without fault
		}
		l.header = slices.Clone(l.header)
		for i, name := range l.header {
			l.header[i] = strings.Clone(name)
		}
	} else if t.options.readLabels && l.titles == 0 {
		s.at, s.lines = 0, 0
	}
	t.rows.layout, t.rows.spelt = l, t.options.spelt(t.layout.Header, t.layout.HasNames)
	t.line += s.lines
	t.buffer = t.buffer[:copy(t.buffer, t.buffer[s.at:])]
}

func (t *textReader) nextBlock() (*cells.Block, error) {
	for len(t.parsed) == 0 {
		if t.failure != nil {
			return nil, t.failure
		}
		t.failure = t.parseWindow()
	}
	b := t.parsed[0]
	t.parsed[0], t.parsed = nil, t.parsed[1:]
	return b, nil
}

// parseWindow parses what it can without waiting on a pipe, or else reads more.
func (t *textReader) parseWindow() error {
	piece, window := t.sizes()
	if !t.in.live || !t.options.streaming {
		if err := t.fill(window); err != nil {
			return err
		}
	}
	pieces, length := t.split(piece)
	switch {
	case length > 0:
	case t.ended:
		return io.EOF
	case len(t.buffer) > maxLineBytes:
		return t.lineTooLong()
	default:
		return t.fill(max(window, 2*len(t.buffer)))
	}
	if err := t.settleMarks(t.text()[:length]); err != nil {
		return err
	}
	parsers := make([]textParser, len(pieces))
	_ = inParallel(t.options.Threads, len(pieces), func(i int) error {
		parsers[i] = textParser{rowBuilder: t.rows, scanner: scanner{text: pieces[i], delimiter: t.delimiter}}
		parsers[i].parse(t.lineEnd)
		return nil
	})
	t.buffer = t.buffer[:copy(t.buffer, t.buffer[length:])]
	for i := range parsers {
		p, block := &parsers[i], parsers[i].block
		block.File, block.Unit, block.FirstLine = t.in.name, "line", t.line
		t.dropTotals(&block, p.sums)
		t.parsed = append(t.parsed, &block)
		if p.failure != nil {
			return p.failure.locate(t.in.name, "line", t.line)
		}
		t.line += p.lines
	}
	return nil
}

// split cuts the buffer's complete records into pieces.
func (t *textReader) split(piece int) (pieces []string, length int) {
	text := t.text()
	for size := piece; length < len(text); {
		rest := text[length:]
		n := wholeRecords(rest[:min(size, len(rest))], t.delimiter, t.lineEnd)
		if size >= len(rest) && t.ended {
			n = len(rest)
		}
		switch {
		case n > 0:
			pieces, length, size = append(pieces, rest[:n]), length+n, piece
		case size >= len(rest):
			return pieces, length
		default:
			size *= 2
		}
	}
	return pieces, length
}

func (t *textReader) settleMarks(text string) (err error) {
	signs := ".,"
	if t.delimiter == ',' {
		signs = `"` // a decimal comma would have to be quoted
	}
	if !t.rows.marks.settled() && (strings.Contains(text, signs[:1]) || strings.Contains(text, signs[len(signs)-1:])) {
		t.rows.marks, err = surveyMarks(t.in.name, text, t.line, t.delimiter, t.options)
	}
	t.layout.DecimalComma = t.rows.marks.comma
	return err
}
