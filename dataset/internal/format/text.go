package format

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// EndMark is Ctrl-Z, with which DOS programs end a file.
const EndMark = "\x1a"

// A Text holds what has been read of a text file but not parsed, in UTF-8. It starts a line.
type Text struct {
	In    *Input
	Live  bool // a line is handed on as soon as it has arrived
	Data  []byte
	Line  int // of Data's start, from 1
	Ended bool

	decoded io.Reader
}

// NewText starts to read an input in the request's encoding.
func NewText(in *Input, request *Request) *Text {
	if request.Streaming {
		in.AllowAnyRatio()
	}
	t := &Text{In: in, Line: 1, Live: request.Streaming && in.Live, decoded: in}
	if request.Encoding != nil {
		t.decoded = transform.NewReader(in, unicode.BOMOverride(request.Encoding.NewDecoder()))
	} else if slices.ContainsFunc([]string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}, in.StartsWith) { // plain text is spared two copies
		t.decoded = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	}
	return t
}

// IsLineEnd reports whether c is a line feed or a carriage return.
func IsLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// String views Data, until it next changes. Whatever is kept must be cloned.
func (t *Text) String() string { return unsafe.String(unsafe.SliceData(t.Data), len(t.Data)) }

// Fill reads until Data holds want bytes, the input ends, or a live input
// has completed a line and has nothing more for now.
func (t *Text) Fill(want int) error {
	for lineEnded := false; len(t.Data) < want && !t.Ended; {
		if len(t.Data) == cap(t.Data) {
			t.Data = slices.Grow(t.Data, min(want-len(t.Data), max(3*len(t.Data), BufferBytes, int(min(t.In.Size, MaxLineBytes))+2)))
		}
		free := t.Data[len(t.Data):min(want, cap(t.Data))]
		n, err := t.decoded.Read(free)
		t.Data = t.Data[:len(t.Data)+n]
		if errors.Is(err, io.EOF) {
			t.Ended = true
			if rest := bytes.TrimRight(t.Data, EndMark); len(rest) < len(t.Data) && len(rest) > 0 && !IsLineEnd(rest[len(rest)-1]) {
				t.Data = append(t.Data[:len(rest)], "\n"+EndMark...) // on a line of its own, it is a footer
			}
			if len(t.Data) > 0 && !IsLineEnd(t.Data[len(t.Data)-1]) {
				t.Data = append(t.Data, '\n')
			}
		} else if err != nil {
			return t.In.Fail(err)
		}
		if t.Live {
			if lineEnded = lineEnded || bytes.ContainsAny(free[:n], "\r\n"); lineEnded && t.In.Drained() {
				break
			}
		}
	}
	return nil
}

// Drop removes the first n bytes, which hold so many lines.
func (t *Text) Drop(n, lines int) {
	t.Data, t.Line = t.Data[:copy(t.Data, t.Data[n:])], t.Line+lines
}

// SkipTo drops whatever stands before a line, quoted or not.
func (t *Text) SkipTo(line int) error {
	for t.Line < line && (!t.Ended || len(t.Data) > 0) {
		if err := t.Fill(BufferBytes); err != nil {
			return err
		}
		text := t.String()
		if !t.Ended {
			text = strings.TrimSuffix(text, "\r") // a line feed may follow
		}
		t.Drop(FirstLines(text, line-t.Line))
	}
	return nil
}

// FirstLines returns the length of text's first n lines, and their number. If there are fewer, it takes all of text.
func FirstLines(text string, n int) (length, lines int) {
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

// WithoutLastLines takes n lines off text, which ends with a line end.
func WithoutLastLines(text string, n int) string {
	for ; n > 0 && text != ""; n-- {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
		text = text[:strings.LastIndexAny(text, "\r\n")+1]
	}
	return text
}
