package dataset

import (
	"slices"
	"strings"
)

// guessDelimiter returns the delimiter that splits text most evenly into the
// cleanest cells, with the sample that it gives. Ties go to the earlier.
func guessDelimiter(text string) (byte, []record) {
	best, bestScore := byte(noDelimiter), 0.0
	lines := (&scanner{text: text, delimiter: noDelimiter}).sample()
	bestSample := lines
	if len(lines) == 0 || isNumberColumn(lines) {
		return best, lines
	}
	for _, delimiter := range []byte{'\t', ';', '|', ',', spaces, wideSpaces} {
		if delimiter > spaces && strings.IndexByte(text, delimiter) < 0 {
			continue
		}
		sample := (&scanner{text: text, delimiter: delimiter}).sample()
		if score := splitScore(sample, delimiter); score > bestScore {
			best, bestScore, bestSample = delimiter, score, sample
		}
		if bestScore == 1 {
			break
		}
	}
	return best, bestSample
}

// isNumberColumn recognises one name above numbers, whose commas are then
// decimal marks. Two columns of whole numbers under a title look the same only
// if the title is a single word.
func isNumberColumn(lines []record) bool {
	if len(lines) < 2 || strings.ContainsAny(lines[0].fields[0], ",;\t|") || isNumber(lines[0].fields[0]) {
		return false
	}
	allCommas := true
	for _, line := range lines[1:] {
		text := line.fields[0]
		if !isNumber(text) && !isMissing(text) || strings.ContainsAny(text, " \t") {
			return false
		}
		allCommas = allCommas && strings.Contains(text, ",")
	}
	return !allCommas || !strings.ContainsAny(lines[0].fields[0], " #")
}

// splitScore is the share of records of the usual width, times the share of
// their cells that show no sign of another delimiter.
func splitScore(sample []record, delimiter byte) float64 {
	width := usualWidth(sample)
	if width < 2 {
		return 0
	}
	var even, clean, numbers float64
	for _, r := range sample {
		if len(r.fields) != width {
			continue
		}
		even++
		for i, field := range r.fields {
			switch {
			case r.quoted[i] || isNumber(field) && !strings.Contains(field, " "):
				clean++
				numbers++
			case !strings.ContainsAny(field, "\t;|,\"") && !strings.Contains(field, "  "):
				clean++
			case delimiter != spaces && delimiter != wideSpaces:
				clean += 0.25 // prose has its punctuation
			}
		}
	}
	score := even / float64(len(sample)) * clean / (even * float64(width))
	if delimiter == spaces && (numbers == 0 && len(sample) > 1 || score < 0.5) {
		return 0 // one column of text with spaces in it
	}
	return score
}

// usualWidth returns the commonest number of fields; of two, the larger.
func usualWidth(sample []record) int {
	counts, usual := map[int]int{}, 0
	for _, r := range slices.Backward(sample) {
		width := len(r.fields)
		if counts[width]++; counts[width] > counts[usual] || counts[width] == counts[usual] && width > usual {
			usual = width
		}
	}
	return usual
}
