package onnx

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/cells"
)

// Go's regular expressions are RE2's, as ONNX's are.
func fits(word, text string) bool {
	return regexp.MustCompile("^(?:" + anySpelling(word) + ")$").MatchString(text)
}

// A text that fitted two categories would get the bits of both positions.
func TestOnlyWordsOfOneMeaningFitAText(t *testing.T) {
	word := rapid.OneOf(rapid.StringMatching(`[-+]?[01.]{1,4}(e1)?`), rapid.StringMatching(`[kKKσςΣｋＫiıIİüu\x{307}\x{308}.*|]{1,2}`))
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 12, 12).Draw(t, "words")
		for _, category := range words {
			for _, text := range words {
				if fit := fits(category, text); fit && meaning(category) != meaning(text) || !fit && category == text {
					t.Fatalf("%q fits the category %q: %v", text, category, fit)
				}
			}
		}
	})
}

func TestNumbersFitAsPandasSpellsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := cells.FormatNumber(float64(rapid.IntRange(-9999, 9999).Draw(t, "eighths")) / 8)
		padded := word + "0"
		if !strings.Contains(word, ".") {
			padded = word + ".0"
		}
		if !fits(word, padded) || !fits(padded, word) || fits(word, word+"1") {
			t.Fatalf("%q and %q do not fit each other alone", word, padded)
		}
	})
}
