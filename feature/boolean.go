package feature

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// parseBoolean returns 0 or 1, and the pair that the word belongs to.
func parseBoolean(word string) (truth, pair int, ok bool) {
	for pair, words := range cells.BooleanWords {
		for truth, spelling := range words {
			if strings.EqualFold(word, spelling) {
				return truth, pair, true
			}
		}
	}
	return 0, 0, false
}

// looksBoolean reports whether every value is a boolean word. A lone letter,
// such as F for female, proves nothing.
func (counts tally) looksBoolean() bool {
	var seen [2]bool
	long := false
	for word := range counts {
		truth, _, ok := parseBoolean(word)
		if !ok {
			return false
		}
		seen[truth], long = true, long || len(word) > 1
	}
	return long || seen[0] && seen[1]
}

func (c *Column) fitBoolean(counts tally) error {
	var total [2]int
	for _, word := range slices.Backward(counts.sorted()) {
		truth, pair, ok := parseBoolean(word)
		if !ok {
			return fmt.Errorf("column %s: %s is neither true nor false", cells.Quote(c.Name), cells.Quote(word))
		}
		if c.Categories == nil {
			c.Categories = []string{cells.BooleanWords[pair][0], cells.BooleanWords[pair][1]}
		}
		c.Categories[truth] = word
		total[truth] += counts[word]
	}
	c.Scale, c.Fill = 1, float64(total[1])/float64(total[0]+total[1])
	return nil
}
