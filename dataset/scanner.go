package dataset

import (
	"errors"
	"slices"
	"strings"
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
	lines     int // line ends passed
	delimiter byte
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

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
	for !s.atFieldEnd() {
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
	if len(text) > maxCellBytes {
		return "", quoted, true, errLongCell
	}
	return strings.TrimSpace(text), quoted, s.endField(), nil
}

func (s *scanner) atFieldEnd() bool {
	c := s.text[s.at]
	switch {
	case c > ' ':
		return c == s.delimiter
	case s.delimiter == spaces:
		return c == ' ' || c == '\t' || isLineEnd(c)
	case s.delimiter == wideSpaces:
		return c == '\t' || c == ' ' && s.text[s.at+1] <= ' ' || isLineEnd(c)
	}
	return c == s.delimiter && c != noDelimiter || isLineEnd(c)
}

// endField passes the delimiter or line end, and reports whether it was a line end.
func (s *scanner) endField() bool {
	blank := s.delimiter == spaces || s.delimiter == wideSpaces
	if blank {
		s.skipBlanks()
	}
	c := s.text[s.at]
	if !isLineEnd(c) {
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
	case end == 0 || isLineEnd(before[end-1]):
		return true
	case delimiter == spaces:
		return gap != ""
	case delimiter == wideSpaces:
		return len(gap) > 1 || gap == "\t"
	}
	return before[end-1] == delimiter && delimiter != noDelimiter
}

// A record is one row of a sample, from which a table's layout is worked out.
type record struct {
	fields []string
	quoted []bool
	at     int // where it starts in the text
	line   int // from 0
}

// Enough of a table to see its layout.
const (
	sampleRecords = 300
	sampleFields  = 30_000
)

// sampleFull reports whether a sample needs no more records.
func sampleFull(sample []record) bool {
	n := len(sample)
	return n >= sampleRecords || n >= 8 && n*len(sample[n-1].fields) >= sampleFields
}

// sample returns the first records that are not blank, up to any fault.
func (s *scanner) sample() []record {
	var sample []record
	var r record
	for !s.done() && !sampleFull(sample) {
		if isLineEnd(s.text[s.at]) {
			s.endField()
			continue
		}
		r = record{fields: r.fields[:0], quoted: r.quoted[:0], at: s.at, line: s.lines}
		for last := false; !last; {
			text, quoted, isLast, err := s.field()
			if err != nil {
				return sample
			}
			if last = isLast; len(r.fields) <= maxColumns {
				r.fields, r.quoted = append(r.fields, text), append(r.quoted, quoted)
			}
		}
		if r.filled() > 0 {
			sample = append(sample, record{slices.Clone(r.fields), slices.Clone(r.quoted), r.at, r.line})
		}
		if len(r.fields) > maxColumns {
			break
		}
	}
	return sample
}

// filled counts the fields that are not empty.
func (r record) filled() int {
	n := 0
	for _, field := range r.fields {
		if field != "" {
			n++
		}
	}
	return n
}

// span counts the fields up to the last that is not empty.
func (r record) span() int {
	n := len(r.fields)
	for n > 0 && r.fields[n-1] == "" {
		n--
	}
	return n
}
