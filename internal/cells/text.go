package cells

import (
	"fmt"
	"strconv"
	"strings"
)

// Quote makes a user's text safe and short enough for a message.
func Quote(text string) string {
	const longest = 60
	if len(text) > longest {
		return fmt.Sprintf("%.*q...", longest, text)
	}
	return strconv.Quote(text)
}

// QuoteList quotes the first texts and counts the rest.
func QuoteList(texts []string) string { return quoteFirst(texts, 15) }

// QuoteFew is QuoteList for texts of which examples are enough.
func QuoteFew(texts []string) string { return quoteFirst(texts, 3) }

func quoteFirst(texts []string, most int) string {
	var quoted []string
	for _, text := range texts[:min(len(texts), most)] {
		quoted = append(quoted, Quote(text))
	}
	if len(texts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(texts)-most)
	}
	return strings.Join(quoted, ", ")
}

// Thousands writes a whole number with commas, as in 1,000,000.
func Thousands[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Counted writes a count with its noun, as in "1 row" and "1,797 rows".
func Counted[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Thousands(n) + " " + noun
}
