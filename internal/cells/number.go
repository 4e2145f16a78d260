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
	return strings.Trim(number, "0123456789") == ""
}

// IsMissingWord reports whether word is one of the usual ways to write a gap.
func IsMissingWord(word string) bool {
	switch word {
	case "", "?", "NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "Nan", "-nan", "NULL", "null", "Null", "#N/A", "<NA>":
		return true
	}
	return false
}

// FormatNumber spells v with the fewest digits that read back as v.
func FormatNumber(v float64) string { return string(AppendFloat64(nil, v)) }

// AppendFloat64 appends FormatNumber(v).
func AppendFloat64(out []byte, v float64) []byte {
	return strconv.AppendFloat(out, v, notation(v), -1, 64)
}

// AppendFloat32 appends the fewest digits that read back as v.
func AppendFloat32(out []byte, v float32) []byte {
	return strconv.AppendFloat(out, float64(v), notation(float64(v)), -1, 32)
}

func notation(v float64) byte {
	if size := math.Abs(v); size != 0 && (size < 1e-5 || size >= 1e21) {
		return 'e'
	}
	return 'f'
}
