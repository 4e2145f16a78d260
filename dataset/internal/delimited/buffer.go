package delimited

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/layout"
)

// A buffer holds the text that has been read but not parsed. It starts a line.
type buffer struct {
	in      *format.Input
	decoded io.Reader
	live    bool // a line is handed on as soon as it has arrived
	data    []byte
	line    int // of data's start, from 1
	ended   bool
}

// text views the buffer, until it next changes. Whatever is kept must be cloned.
func (b *buffer) text() string { return unsafe.String(unsafe.SliceData(b.data), len(b.data)) }

// fill reads until the buffer holds want bytes, the input ends, or a live input
// has completed a line and has nothing more for now.
func (b *buffer) fill(want int) error {
	for lineEnded := false; len(b.data) < want && !b.ended; {
		if len(b.data) == cap(b.data) {
			b.data = slices.Grow(b.data, min(want-len(b.data), max(3*len(b.data), format.BufferBytes)))
		}
		free := b.data[len(b.data):min(want, cap(b.data))]
		n, err := b.decoded.Read(free)
		b.data = b.data[:len(b.data)+n]
		if errors.Is(err, io.EOF) {
			b.ended = true
			if rest := bytes.TrimRight(b.data, layout.EndMark); len(rest) < len(b.data) && len(rest) > 0 && !isLineEnd(rest[len(rest)-1]) {
				b.data = append(b.data[:len(rest)], "\n"+layout.EndMark...) // on a line of its own, it is a footer
			}
			if len(b.data) > 0 && !isLineEnd(b.data[len(b.data)-1]) {
				b.data = append(b.data, '\n')
			}
		} else if err != nil {
			return b.in.Fail(err)
		}
		if b.live {
			if lineEnded = lineEnded || bytes.ContainsAny(free[:n], "\r\n"); lineEnded && b.in.Drained() {
				break
			}
		}
	}
	return nil
}

// drop removes the first n bytes, which hold so many lines.
func (b *buffer) drop(n, lines int) {
	b.data, b.line = b.data[:copy(b.data, b.data[n:])], b.line+lines
}

// skipTo drops whatever stands before a line, quoted or not.
func (b *buffer) skipTo(line int) error {
	for b.line < line && (!b.ended || len(b.data) > 0) {
		if err := b.fill(pieceBytes); err != nil {
			return err
		}
		text := b.text()
		if !b.ended {
			text = strings.TrimSuffix(text, "\r") // a line feed may follow
		}
		b.drop(firstLines(text, line-b.line))
	}
	return nil
}

// firstLines returns the length of text's first n lines, and their number. If there are fewer, it takes all of text.
func firstLines(text string, n int) (length, lines int) {
	for ; lines < n; lines++ {
		end := strings.IndexAny(text[length:], "\r\n")
		if end < 0 {
			return len(text), lines
		}
		if length += end + 1; strings.HasPrefix(text[length-1:], "\r\n") {
			length++
		}
	}
	return length, lines
}

// withoutLastLines takes n lines off text, which ends with a line end.
func withoutLastLines(text string, n int) string {
	for ; n > 0 && text != ""; n-- {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
		text = text[:strings.LastIndexAny(text, "\r\n")+1]
	}
	return text
}
