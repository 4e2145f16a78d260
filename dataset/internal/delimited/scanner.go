package delimited

import (
	"errors"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/layout"
	"github.com/evoae/evoae/internal/cells"
)

// Delimiters that are not one literal byte.
const (
	spaces      = ' ' // any run of spaces and tabs
	wideSpaces  = 1   // a tab or two or more spaces, so that cells may hold single ones
	noDelimiter = 0   // one column
)

var errOpenQuote = errors.New("a quote opens here and never closes")

// A scanner splits delimited text, which ends with a line end, into fields.
type scanner struct {
	text      string
	at        int
	lines     int // its first value, plus the line ends passed
	delimiter byte
	untrimmed string // the last field
}

func isBlank(c, delimiter byte) bool { return c == ' ' || c == '\t' && delimiter != '\t' }

func (s *scanner) done() bool { return s.at >= len(s.text) }

func (s *scanner) skipBlanks() {
	for isBlank(s.text[s.at], s.delimiter) {
		s.at++
	}
}

// field returns the next field without the space around it, and whether it was
// quoted and was the last of its record.
func (s *scanner) field() (text string, quoted, last bool, err error) {
	s.skipBlanks()
	lines := s.lines
	if quoted = s.text[s.at] == '"'; quoted {
		if text, err = s.quoted(); err != nil {
			return "", true, true, err
		}
	}
	start := s.at
	for s.skipPlain(); !s.atFieldEnd(); s.skipPlain() {
		s.at++
	}
	if rest := s.text[start:s.at]; !quoted {
		text = rest
	} else if strings.TrimSpace(rest) != "" {
		if s.lines > lines { // it was closed by a quote that opens a later cell
			return "", true, true, errOpenQuote
		}
		text += rest
	}
	if len(text) > format.MaxCellBytes {
		return "", quoted, true, format.ErrLongCell
	}
	s.untrimmed = text
	return strings.TrimSpace(text), quoted, s.endField(), nil
}

// skipPlain passes the bytes that cannot end a field.
func (s *scanner) skipPlain() {
	text, at, delimiter := s.text, s.at, s.delimiter
	for text[at] > ' ' && text[at] != delimiter {
		at++
	}
	s.at = at
}

func (s *scanner) atFieldEnd() bool {
	c := s.text[s.at]
	switch {
	case c > ' ':
		return c == s.delimiter
	case s.delimiter == spaces:
		return c == ' ' || c == '\t' || format.IsLineEnd(c)
	case s.delimiter == wideSpaces:
		return c == '\t' || c == ' ' && s.text[s.at+1] <= ' ' || format.IsLineEnd(c)
	}
	return c == s.delimiter && c != noDelimiter || format.IsLineEnd(c)
}

// endField passes the delimiter or line end, and reports whether it was a line end.
func (s *scanner) endField() bool {
	blank := s.delimiter == spaces || s.delimiter == wideSpaces
	if blank {
		s.skipBlanks()
	}
	c := s.text[s.at]
	if !format.IsLineEnd(c) {
		if !blank {
			s.at++
		}
		return false
	}
	s.at++
	if c == '\r' && !s.done() && s.text[s.at] == '\n' {
		s.at++
	}
	s.lines++
	return true
}

// record returns the next record, which may be empty. It drops the fields of one that is too wide for a table.
func (s *scanner) record(usualWidth int) (r layout.Record, err error) {
	r = layout.Record{Fields: make([]string, 0, usualWidth), Quoted: make([]bool, 0, usualWidth), Line: s.lines}
	for last := false; !last && err == nil; {
		var text string
		var quoted bool
		if text, quoted, last, err = s.field(); len(r.Fields) <= cells.MaxColumns {
			r.Fields, r.Quoted = append(r.Fields, text), append(r.Quoted, quoted)
		}
	}
	return r, err
}

// sample returns the first records that are not empty, up to any fault.
func (s *scanner) sample() (sample []layout.Record) {
	for width := 0; !s.done() && !layout.SampleFull(sample); {
		if format.IsLineEnd(s.text[s.at]) {
			s.endField()
			continue
		}
		r, err := s.record(width)
		if err != nil {
			break
		}
		if width = len(r.Fields); r.Filled() > 0 {
			sample = append(sample, r)
		}
		if len(r.Fields) > cells.MaxColumns {
			break
		}
	}
	return sample
}

func (s *scanner) quoted() (string, error) {
	end := closingQuote(s.text, s.at)
	if end < 0 {
		return "", errOpenQuote
	}
	text := s.text[s.at+1 : end]
	s.at = end + 1
	s.lines += strings.Count(text, "\n")
	return strings.ReplaceAll(text, `""`, `"`), nil
}

// closingQuote returns the index of the quote that closes the one at open, or -1.
func closingQuote(text string, open int) int {
	for at := open + 1; ; at += 2 {
		next := strings.IndexByte(text[at:], '"')
		if next < 0 {
			return -1
		}
		if at += next; at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
}

// wholeRecords returns the length of the complete records that text starts with.
func wholeRecords(text string, delimiter, lineEnd byte) int {
	length := 0
	for at := 0; ; {
		quote := strings.IndexByte(text[at:], '"')
		if quote < 0 {
			quote = len(text) - at
		}
		if end := strings.LastIndexByte(text[at:at+quote], lineEnd); end >= 0 {
			length = at + end + 1
		}
		if at += quote; at == len(text) {
			return length
		}
		if startsField(text[:at], delimiter) {
			if at = closingQuote(text, at); at < 0 {
				return length
			}
		}
		at++
	}
}

// startsField reports whether a field starts after the given text.
func startsField(before string, delimiter byte) bool {
	end := len(before)
	for end > 0 && isBlank(before[end-1], delimiter) {
		end--
	}
	gap := before[end:]
	switch {
	case end == 0 || format.IsLineEnd(before[end-1]):
		return true
	case delimiter == spaces:
		return gap != ""
	case delimiter == wideSpaces:
		return len(gap) > 1 || gap == "\t"
	}
	return before[end-1] == delimiter && delimiter != noDelimiter
}
