package report

import (
	"math"
	"strconv"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// number writes four significant digits.
func number(x float64) string {
	if size := math.Abs(x); size >= 1e3 && size < 1e9 {
		return cells.Thousands(int64(math.Round(x)))
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// percent writes a share of 1.
func percent(share float64) string {
	return strconv.FormatFloat(100*share, 'g', 3, 64) + "%"
}

// clip shortens text from the data, so that no cell can swell the page.
func clip(text string) string {
	const longest = 200
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return strings.Clone(text) // lets go of the chunk that it came from
}
