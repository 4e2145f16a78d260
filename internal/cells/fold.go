package cells

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// FoldWord returns the form in which two spellings of one category are equal: in
// lower case, with accents joined to their letters, and full-width letters narrowed.
func FoldWord(word string) string { return strings.ToLower(norm.NFKC.String(word)) }
