// Package terminal shows text, progress and pictures to a person. Whatever
// passes through it cannot move the cursor, recolour or retitle a terminal.
package terminal

import (
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// defaultWidth is assumed where there is no terminal to ask.
const defaultWidth = 80

// Stream is standard output or standard error. It is safe for concurrent use.
type Stream struct {
	file        *os.File
	interactive bool

	mu   sync.Mutex
	text io.Writer
}

// Results returns a stream for data. It shows control characters as symbols on
// a terminal, and passes every byte on to a file or pipe.
func Results(file *os.File) *Stream {
	s := Messages(file)
	if !s.interactive {
		s.text = file
	}
	return s
}

// Messages returns a stream for prose. It always shows control characters as
// symbols, since a log is read on a terminal sooner or later.
func Messages(file *os.File) *Stream {
	return &Stream{file: file, interactive: term.IsTerminal(int(file.Fd())), text: harmless(file)}
}

func (s *Stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

// redirect sends later writes to w, until restore is called.
func (s *Stream) redirect(w io.Writer) (restore func()) {
	swap := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.text, w = w, s.text
	}
	swap()
	return swap
}

// screen returns the terminal behind w if it obeys escape sequences, or nil.
func screen(w io.Writer) *Stream {
	if s, ok := w.(*Stream); ok && s.interactive && os.Getenv("TERM") != "dumb" {
		return s
	}
	return nil
}

// Width returns the number of character cells in a line of w.
func Width(w io.Writer) int {
	if s := screen(w); s != nil {
		if width, _, err := term.GetSize(int(s.file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return defaultWidth
}

// Text makes a name or value safe to show within one line.
func Text(s string) string {
	return strings.Map(visible, s)
}

// harmless is Text for a stream, in which lines and tabs are our own layout.
func harmless(w io.Writer) io.Writer {
	return transform.NewWriter(w, runes.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		return visible(r)
	}))
}

func visible(r rune) rune {
	const controlPictures = '␀'
	switch {
	case r < ' ':
		return controlPictures + r
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	}
	return r
}
