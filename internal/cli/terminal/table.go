package terminal

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"
)

// widestCell keeps one long name from pushing every other column off the screen.
const widestCell = 40

var number = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-+]?\d[\d.,e+-]*%?$`) })

// Table writes rows as aligned columns. Columns that hold only numbers below
// the first row are aligned to the right.
func Table(w io.Writer, rows [][]string) error {
	var widths []int
	var hasWords []bool
	cells := make([][]string, len(rows))
	for r, row := range rows {
		for c, cell := range row {
			if c == len(widths) {
				widths, hasWords = append(widths, 0), append(hasWords, false)
			}
			cell = Text(cell)
			if c < len(row)-1 {
				cell = runewidth.Truncate(cell, widestCell, "…")
			}
			cells[r] = append(cells[r], cell)
			widths[c] = max(widths[c], runewidth.StringWidth(cell))
			hasWords[c] = hasWords[c] || r > 0 && cell != "" && !number().MatchString(cell)
		}
	}
	var text strings.Builder
	for _, row := range cells {
		for c, cell := range row {
			if hasWords[c] {
				row[c] = runewidth.FillRight(cell, widths[c])
			} else {
				row[c] = runewidth.FillLeft(cell, widths[c])
			}
		}
		fmt.Fprintln(&text, strings.TrimRight(strings.Join(row, "  "), " "))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// Facts writes names and their values, one pair a line, with the values aligned.
func Facts(w io.Writer, facts [][2]string) error {
	width := 0
	for _, fact := range facts {
		width = max(width, runewidth.StringWidth(fact[0]))
	}
	var text strings.Builder
	for _, fact := range facts {
		fmt.Fprintf(&text, "%s  %s\n", runewidth.FillRight(fact[0], width), Text(fact[1]))
	}
	_, err := io.WriteString(w, text.String())
	return err
}
