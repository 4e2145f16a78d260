package feature

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/evoae/evoae/internal/cells"
)

// maxGuessedCategories is the most values that a column may have and still be
// taken for a category unasked. It leaves room for the countries of the world.
const maxGuessedCategories = 300

var (
	idName    = cells.LazyPattern(`(?i:^(index|idx|key|row|rowid|row[ _.]?(num|no|number|names?)|#|no\.?|nr\.?|unnamed: 0|__index_level_0__)$|(^|[ _.-])(id|uuid|guid)$|^id[ _.-])|[a-z](Id|ID)$`)
	timeName  = cells.LazyPattern(`(?i)time|date|epoch|(^|[ _.])(ts|at)$`)
	dateName  = cells.LazyPattern(`(?i:(^|[ _.])date(time)?($|[ _.]))|[a-z]Date$`)
	countName = cells.LazyPattern(`(?i)(^|[ _.])(number|num|no|nr)\.?$`)
)

// guess returns what column i holds and, if that is no input, how to say so.
func (f *fitter) guess(i int, counts tally) (Kind, string) {
	s, name := &f.surveys[i], f.table.grid().Header[i]
	switch {
	case f.table.grid().Picture != nil && s.numbers > 0:
		return Number, ""
	case s.numbers+s.words == 0:
		return Empty, "empty"
	case s.words == 0 && f.table.grid().IsArray:
		return Number, ""
	case s.words == 0:
		kind, reason := s.guessNumbers(name)
		if kind == Number && f.holdsCalendarDates(i) {
			return Date, DatesAsNumbers
		}
		return kind, reason
	case s.hasStrayWords(counts) && !s.fractional && idName().MatchString(name):
		return Identifier, "an id"
	case s.hasStrayWords(counts):
		return Number, ""
	}
	return counts.guessWords(name)
}

func (s *survey) guessNumbers(name string) (Kind, string) {
	switch {
	case s.isTimestamps() && timeName().MatchString(name):
		return Date, "timestamps"
	case s.min() >= 25_569 && s.max() <= 73_050 && dateName().MatchString(name): // a spreadsheet's days, 1970 to 2100
		return Date, "dates"
	case s.fractional:
		return Number, ""
	case idName().MatchString(name):
		return Identifier, "an id"
	case s.countsRows(countName().MatchString(name)):
		return Identifier, "a row number"
	}
	return Number, ""
}

// isTimestamps reports whether all values fit 1980 to 2100 in Unix seconds or
// their thousandths, or as dates written 20240131.
func (s *survey) isTimestamps() bool {
	for _, unit := range []float64{1, 1e3, 1e6, 1e9} {
		if s.min() >= 3.2e8*unit && s.max() <= 4.1e9*unit {
			return true
		}
	}
	return !s.fractional && s.min() >= 1900_01_01 && s.max() <= 2100_12_31
}

// DatesAsNumbers is the Reason of a column that only its values show to be dates, such as 20240131.
const DatesAsNumbers = "dates written as numbers"

// holdsCalendarDates reports whether a column's numbers spell days of the
// calendar, with or without a time. One number in thirty does so by chance.
func (f *fitter) holdsCalendarDates(i int) bool {
	const layout, fewestDays = "20060102150405", 3
	s := &f.surveys[i]
	if s.fractional || s.min() < 1900_01_01 {
		return false
	}
	digits, values := len(cells.FormatNumber(s.max())), append(f.sampleNumbers(i), s.min(), s.max())
	if digits > len(layout) || digits%2 == 1 {
		return false
	}
	for _, v := range values {
		if date, err := time.Parse(layout[:digits], cells.FormatNumber(v)); err != nil || date.Year() < 1900 || date.Year() > 2100 {
			return false
		}
	}
	slices.Sort(values)
	return len(slices.Compact(values)) >= fewestDays
}

// countsRows reports whether the values go up by one with each row. A count
// may restart or skip now and then, if it is named so or runs too far to be an
// hour or a day of the year.
func (s *survey) countsRows(named bool) bool {
	const fewestRows, highestStart = 10, 1e6
	if s.numbers < fewestRows || s.min() < 0 || s.min() > highestStart {
		return false
	}
	mostly := s.steps*10 >= s.numbers*9
	return s.steps == s.numbers-1 || mostly && (named || s.max()-s.min() > 366)
}

// hasStrayWords reports whether a column with words in it is one of numbers:
// the words are rare, or they are few spellings among many numbers.
func (s *survey) hasStrayWords(counts tally) bool {
	if s.words == 1 && s.numbers > 0 || s.words*20 <= s.numbers {
		return true
	}
	spellings := 0
	for text := range counts {
		if _, ok := cells.ParseNumber(text); !ok {
			spellings++
		}
	}
	return spellings <= 3 && len(counts)-spellings > 15
}

func (counts tally) guessWords(name string) (Kind, string) {
	var filled, dates, clocks, spaces int
	for text, n := range counts {
		filled += n
		spaces += n * strings.Count(text, " ")
		if _, ok := cells.ParseClock(text); ok {
			clocks += n
		} else if cells.IsDate(text) {
			dates += n
		}
	}
	distinct := len(counts)
	unique := distinct*2 > filled && distinct > 12 || distinct == filled && distinct >= 8
	switch {
	case counts.looksBoolean():
		return Boolean, ""
	case dates*10 >= filled*9:
		return Date, "dates"
	case clocks*10 >= filled*9:
		return Clock, "times of day"
	case unique && spaces >= filled, distinct >= 8 && spaces >= 4*filled && distinct*10 > filled:
		return Text, "free text"
	case (unique || distinct > maxGuessedCategories) && idName().MatchString(name):
		return Identifier, "an id"
	case unique:
		return Identifier, "values that hardly repeat"
	case distinct > maxGuessedCategories:
		return Text, fmt.Sprintf("more than %d different values", maxGuessedCategories)
	}
	return Category, ""
}
