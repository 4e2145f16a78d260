package feature

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// doubtMeasuredLabel notices a label column that holds amounts: many numbers that
// have fractions or hardly repeat. Its owner wants a regression.
func (f *fitter) doubtMeasuredLabel(i int) {
	const fewClasses, rowsPerClass = 20, 5
	s, classes, name := &f.surveys[i], len(f.schema.Classes), f.table.grid().Header[i]
	if s.words == 0 && classes > fewClasses && (s.fractional || s.numbers < rowsPerClass*classes) {
		f.doubts = append(f.doubts, fmt.Errorf("the label column %s holds %d different numbers in %d rows, which look like amounts, and labels are classes; "+
			"pass %s if each number is a class", cells.Quote(name), classes, s.numbers, typeSetting(name, Category)))
	}
}

var withUnit = cells.LazyPattern(`^[-+]?\d[\d.,]*\s?(\D{1,8})$`)

// doubtUnits notices a column of many amounts that all carry one unit, such as "39.1 mm".
// As categories they would lose their order, and as ids be left out.
func (f *fitter) doubtUnits(i int, counts tally) {
	const fewValues = 15
	if len(counts) <= fewValues {
		return
	}
	unit := ""
	for text := range counts {
		match := withUnit().FindStringSubmatch(text)
		if match == nil || unit != "" && match[1] != unit {
			return
		}
		unit = match[1]
	}
	g, row := f.table.grid(), f.surveys[i].firstWord
	f.doubts = append(f.doubts, fmt.Errorf("%s: %s is a number with a unit, as is the whole column; remove the unit, or pass %s",
		g.WhereCell(row, i), cells.Quote(g.Text(row, i)), f.remedies(i, counts)))
}

// remedies names the settings that would get past a column that is no number.
func (f *fitter) remedies(i int, counts tally) string {
	name := f.table.grid().Header[i]
	ignore := fmt.Sprintf("`ignore=%q`", name)
	if len(counts) > maxCategories {
		return ignore
	}
	return typeSetting(name, Category) + " or " + ignore
}

// doubtMarkedLabels notices a usual marker of gaps that may be a class, as NA is
// North America: it is about as common as the classes, or they are such codes too.
func (c *Column) doubtMarkedLabels(classes, marked tally, missing *markers) error {
	labelled, words, codes := 0, false, false
	for class, count := range classes {
		_, isNumber := cells.ParseNumber(class)
		labelled, words, codes = labelled+count, words || !isNumber, codes || twoCapitals().MatchString(class)
	}
	for _, marker := range []string{"NA", "na", "NULL", "null", "Null"} {
		count := marked[marker]
		settled := slices.ContainsFunc(missing.words, func(word string) bool { return strings.EqualFold(word, marker) })
		if count > 0 && words && !settled && (2*count*len(classes) >= labelled || codes && marker == "NA") {
			return fmt.Errorf("the label column %s has %s in %s; pass `not-missing=%s` if that is a class, or `missing=%s` if those rows have no label",
				cells.Quote(c.Name), cells.Quote(marker), cells.Counted(count, "row"), marker, marker)
		}
	}
	return nil
}

var twoCapitals = cells.LazyPattern(`^[A-Z]{2}$`)
