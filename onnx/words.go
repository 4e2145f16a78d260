package onnx

import (
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
)

// Text is matched by regular expressions, because ONNX's look-up tables can
// neither trim it nor pass over letter case, as evoae does.

// matches tells which texts fit any of the patterns, spaces around them aside.
func (g *graph) matches(texts value, patterns []string) value {
	// RE2 refuses a pattern that compiles to more than a few megabytes.
	const longest, spaces = 64 << 10, `[\s\pZ]*`
	g.version = textVersion
	var results []value
	for len(patterns) > 0 {
		count := 0
		for length := 0; count < len(patterns) && length < longest; count++ {
			length += len(patterns[count])
		}
		pattern := spaces + "(?:" + strings.Join(patterns[:count], "|") + ")" + spaces
		results = append(results, g.test("RegexFullMatch", texts, textAttribute("pattern", pattern)))
		patterns = patterns[count:]
	}
	return g.fold("Or", results)
}

// position gives the position, from 1, of the one pattern that each text fits,
// or 0. Empty patterns fit nothing. Each bit of the position takes one match, so
// a thousand categories cost ten.
func (g *graph) position(texts value, patterns []string) value {
	var terms []value
	for bit := range bits.Len(uint(len(patterns))) {
		var withBit []string
		for i, pattern := range patterns {
			if pattern != "" && (i+1)>>bit&1 == 1 {
				withBit = append(withBit, pattern)
			}
		}
		if withBit != nil {
			terms = append(terms, g.op("Mul", g.cast(g.matches(texts, withBit), float32Type), float64(int(1)<<bit)))
		}
	}
	return g.fold("Add", terms)
}

// category gives the position, from 1, of each text among the categories, or 0.
// Where several categories are spellings of one thing, the exact spelling wins.
func (g *graph) category(texts value, categories []string) value {
	usual := map[string]int{}
	for i, word := range categories {
		thing := meaning(word)
		_, isNumber := cells.ParseNumber(word)
		if _, known := usual[thing]; !known || isNumber && word == thing {
			usual[thing] = i
		}
	}
	loose, exact := make([]string, len(categories)), make([]string, len(categories))
	for i, word := range categories {
		if usual[meaning(word)] == i {
			loose[i] = anySpelling(word)
		} else {
			exact[i] = regexp.QuoteMeta(word)
		}
	}
	position := g.position(texts, loose)
	if len(usual) == len(categories) {
		return position
	}
	override := g.position(texts, exact)
	return g.where(g.test("Greater", override, 0.0), override, position)
}

// meaning is what all spellings of a word have in common.
func meaning(word string) string {
	word = cells.FoldWord(word)
	if number, ok := cells.ParseNumber(word); ok {
		return cells.FormatNumber(number + 0) // adding turns -0 into 0
	}
	return word
}

// variants lists the characters that [cells.FoldWord] turns into another: capitals,
// full-width and half-width forms, and signs of Latin-1 such as µ. Mathematical and
// raised letters would make every pattern several times as long.
var variants = sync.OnceValue(func() map[rune][]rune {
	table := map[rune][]rune{}
	for r := range rune(0x20000) {
		if r <= unicode.MaxLatin1 || unicode.ToLower(r) != r || r == '\u3000' || r >= 0xFF00 && r <= 0xFFEE {
			if folded := []rune(cells.FoldWord(string(r))); len(folded) == 1 && folded[0] != r {
				table[folded[0]] = append(table[folded[0]], r)
			}
		}
	}
	return table
})

// anyForm fits the texts that fold into a letter, with their accents joined or apart.
func anyForm(letter rune) string {
	var forms []string
	for _, r := range append([]rune{letter}, variants()[letter]...) {
		forms = append(forms, regexp.QuoteMeta(string(r)))
		if apart := norm.NFD.String(string(r)); apart != string(r) {
			forms = append(forms, regexp.QuoteMeta(apart))
		}
		if apart := width.Narrow.String(norm.NFD.String(string(r))); unicode.Is(unicode.Katakana, r) && utf8.RuneCountInString(apart) > 1 {
			forms = append(forms, apart)
		}
	}
	if len(forms) == 1 {
		return forms[0]
	}
	return "(?:" + strings.Join(forms, "|") + ")"
}

// anySpelling fits the spellings of a category.
func anySpelling(word string) string {
	var pattern strings.Builder
	for _, letter := range cells.FoldWord(word) {
		pattern.WriteString(anyForm(letter))
	}
	return regexp.QuoteMeta(word) + "|" + pattern.String() + orNumber(word)
}

// anyCase fits the spellings of a boolean or of a marker.
func anyCase(word string) string { return "(?i:" + regexp.QuoteMeta(word) + ")" + orNumber(word) }

// orNumber lets a number have idle zeros, such as the 3.0 that pandas makes of a 3.
func orNumber(word string) string {
	if _, ok := cells.ParseNumber(word); !ok {
		return ""
	}
	sign := `\+?`
	digits, negative := strings.CutPrefix(meaning(word), "-")
	if negative {
		sign = "-"
	}
	switch {
	case strings.Trim(digits, "0123456789.") != "": // an exponent, or infinite
		digits = regexp.QuoteMeta(digits)
	case strings.Contains(digits, "."):
		digits = regexp.QuoteMeta(strings.TrimPrefix(digits, "0")) + "0*"
	default:
		digits += `(?:\.0*)?`
	}
	return "|" + sign + "0*" + digits
}

// truthPatterns fits the spellings of false, for 0, or of true, for 1.
func truthPatterns(truth int) (patterns []string) {
	for _, words := range cells.BooleanWords {
		patterns = append(patterns, anyCase(words[truth]))
	}
	return patterns
}

func gapPatterns(schema *feature.Schema, c feature.Column) (patterns []string) {
	// A runtime spells Python's None so.
	if !slices.ContainsFunc(c.Categories, func(word string) bool { return meaning(word) == "none" }) {
		patterns = append(patterns, "None")
	}
	for _, word := range cells.MissingWords {
		if !slices.Contains(schema.NotMissing, word) {
			patterns = append(patterns, regexp.QuoteMeta(word))
		}
	}
	for _, marker := range schema.Missing {
		patterns = append(patterns, anyCase(strings.TrimSpace(marker)))
	}
	for _, number := range gapNumbers(schema) {
		patterns = append(patterns, anyCase(cells.FormatNumber(number)))
	}
	return patterns
}
