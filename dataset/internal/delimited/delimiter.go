package delimited

import (
	"strings"

	"github.com/evoae/evoae/dataset/internal/layout"
	"github.com/evoae/evoae/internal/cells"
)

// guessDelimiter returns the delimiter that splits text most evenly into the
// cleanest cells, with the sample that it gives. Ties go to the earlier.
func guessDelimiter(text string, firstLine int) (byte, []layout.Record) {
	best, bestScore := byte(noDelimiter), 0.0
	lines := (&scanner{text: text, delimiter: noDelimiter, lines: firstLine}).sample()
	bestSample := lines
	if len(lines) == 0 || isNumberColumn(lines) {
		return best, lines
	}
	for _, delimiter := range []byte{'\t', ';', '|', ',', spaces, wideSpaces} {
		if delimiter != spaces && delimiter != wideSpaces && strings.IndexByte(text, delimiter) < 0 {
			continue
		}
		sample := (&scanner{text: text, delimiter: delimiter, lines: firstLine}).sample()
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
func isNumberColumn(lines []layout.Record) bool {
	if len(lines) < 2 || strings.ContainsAny(lines[0].Fields[0], ",;\t|") || layout.IsNumber(lines[0].Fields[0]) {
		return false
	}
	allCommas := true
	for _, line := range lines[1:] {
		text := line.Fields[0]
		if !layout.IsNumber(text) && !cells.IsMissingWord(text) || strings.ContainsAny(text, " \t") {
			return false
		}
		allCommas = allCommas && strings.Contains(text, ",")
	}
	return !allCommas || !strings.ContainsAny(lines[0].Fields[0], " #")
}

// splitScore is the share of records of the usual width, times the share of
// their cells that show no sign of another delimiter.
func splitScore(sample []layout.Record, delimiter byte) float64 {
	width := layout.UsualWidth(sample)
	if width < 2 {
		return 0
	}
	var even, clean, numbers float64
	for _, r := range sample {
		if len(r.Fields) != width {
			continue
		}
		even++
		for i, field := range r.Fields {
			switch {
			case r.Quoted[i] || layout.IsNumber(field) && !strings.Contains(field, " "):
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
