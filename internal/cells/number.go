package cells

import (
	"math"
	"strconv"
	"strings"
)

// ParseNumber reads a decimal number or an infinity. NaN, hexadecimal and
// digits with underscores are words.
func ParseNumber(text string) (float64, bool) {
	if text == "" {
		return 0, false
	}
	for i := range len(text) {
		if c := text[i]; (c < '0' || c > '9') && c != '.' && c != '-' && c != '+' && c|0x20 != 'e' {
			if rest := text[i:]; i > 1 || !strings.EqualFold(rest, "inf") && !strings.EqualFold(rest, "infinity") {
				return 0, false
			}
			break
		}
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil || math.IsInf(v, 0)
}

// SpellingMatters reports whether a number may be a code that a float64 would
// spoil: digits with a leading zero, or more of them than it can hold.
func SpellingMatters(number string) bool {
	if len(number) < 2 || number[0] != '0' && len(number) < 16 {
		return false
	}
	return !strings.ContainsFunc(number, func(r rune) bool { return r < '0' || r > '9' })
}

// ParseInteger reads an int64 that is spelt as it would be written, without a plus sign or leading zeros.
func ParseInteger(text string) (int64, bool) {
	var buffer [20]byte
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && text == string(strconv.AppendInt(buffer[:0], n, 10))
}
