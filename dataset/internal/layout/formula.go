package layout

import (
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// isFormula reports whether a spreadsheet would run text instead of showing it.
// Apostrophes before it do not count, so that escaping can be undone.
func isFormula(text string) bool {
	text = strings.TrimLeft(text, "' ")
	if text == "" || text == "-" || text == "+" || !strings.ContainsRune("=+-@\t\r\n", rune(text[0])) {
		return false
	}
	_, number := cells.ParseNumber(text)
	return !number
}

// EscapeFormula puts an apostrophe, the spreadsheets' sign of text, before a formula.
func EscapeFormula(text string) string {
	if isFormula(text) {
		return "'" + text
	}
	return text
}

func unescapeFormula(text string) string {
	if strings.HasPrefix(text, "'") && isFormula(text) {
		return text[1:]
	}
	return text
}
