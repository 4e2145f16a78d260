package layout

import (
	"strings"

	"golang.org/x/text/width"

	"github.com/evoae/evoae/internal/cells"
)

// A written number is one as people write it: 1.234,5 or $1,200 or 12 %.
type written struct {
	plain string // in Go's spelling, its mark taken as decimal
	// mark is the decimal mark that the spelling implies, if any. It is doubtful
	// where it could as well group thousands, as in 1,234.
	mark     byte
	doubtful bool
	percent  bool
}

const (
	currencies  = "$€£¥₹"
	groupSpaces = " '’\u00a0\u202f\u2009"
)

func parseWritten(text string) (w written, ok bool) {
	if text == "" || len(text) > 64 || text[0]|0x20 >= 'a' && text[0]|0x20 <= 'z' {
		return w, false
	}
	if text[0] == 0xef { // full-width digits
		text = width.Narrow.String(text)
	}
	sign, text := cutSign(text)
	text = strings.Trim(text, currencies+" \u00a0")
	if sign == "" {
		sign, text = cutSign(text)
	}
	if text, w.percent = strings.CutSuffix(text, "%"); w.percent {
		text = strings.TrimRight(text, " \u00a0\u202f")
	}
	whole, fraction := text, ""
	if at := strings.LastIndexAny(text, ".,"); at >= 0 {
		if w.mark = text[at]; strings.IndexByte(text, w.mark) == at {
			whole, fraction = text[:at], "."+text[at+1:]
			w.doubtful = len(fraction) == 4 && isDigits(fraction[1:]) && isLeadingGroup(whole)
		} else {
			w.mark = '.' + ',' - w.mark // a mark that recurs groups, so the other is decimal
		}
	}
	if whole, ok = ungroup(whole); !ok || fraction == "." && w.mark == ',' {
		return w, false
	}
	w.plain = sign + whole + fraction
	_, ok = cells.ParseNumber(w.plain)
	return w, ok
}

func cutSign(text string) (sign, rest string) {
	for _, minus := range []string{"-", "−"} {
		if rest, ok := strings.CutPrefix(text, minus); ok {
			return "-", rest
		}
	}
	if n := len(text); n > 2 && text[0] == '(' && text[n-1] == ')' { // as accountants write it
		return "-", text[1 : n-1]
	}
	if rest, ok := strings.CutSuffix(text, "-"); ok {
		return "-", rest
	}
	return "", strings.TrimPrefix(text, "+")
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != ""
}

func isLeadingGroup(text string) bool { return len(text) <= 3 && isDigits(text) && text[0] != '0' }

// ungroup removes thousands separators, if they stand where they should.
func ungroup(whole string) (string, bool) {
	at := strings.IndexAny(whole, ".,"+groupSpaces)
	if at < 0 {
		return whole, true
	}
	separator := string([]rune(whole[at:])[0])
	groups := strings.Split(whole, separator)
	for _, group := range groups[1:] {
		if len(group) != 3 || !isDigits(group) {
			return "", false
		}
	}
	return strings.Join(groups, ""), isLeadingGroup(groups[0])
}

// IsNumber reports whether text is a number under either decimal mark.
func IsNumber(text string) bool {
	if isDecimal(text) {
		return true
	}
	_, ok := anyNumber(text)
	return ok
}

// isDecimal recognises most numbers without the cost of their value.
func isDecimal(text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return isDigits(whole) && (fraction == "" || isDigits(fraction))
}

// anyNumber takes a mark that may be decimal for that.
func anyNumber(text string) (float64, bool) {
	if v, ok := cells.ParseNumber(text); ok {
		return v, true
	}
	if w, ok := parseWritten(text); ok {
		return cells.ParseNumber(w.plain)
	}
	return 0, false
}
