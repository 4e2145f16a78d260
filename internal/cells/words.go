package cells

import "slices"

// MissingWords lists the usual ways to write a gap.
var MissingWords = []string{"", "?", "NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "Nan", "-nan", "NULL", "null", "Null", "#N/A", "<NA>"}

// IsMissingWord reports whether word is one of MissingWords.
func IsMissingWord(word string) bool { return len(word) <= 4 && slices.Contains(MissingWords, word) }

// BooleanWords pairs the spellings of false and true, in any letter case.
var BooleanWords = [][2]string{{"false", "true"}, {"no", "yes"}, {"n", "y"}, {"f", "t"}, {"0", "1"}}
