package feature

import (
	"fmt"

	"github.com/evoae/evoae/internal/cells"
)

// doubtMeasuredLabel notices a label column that holds amounts: many numbers that
// have fractions or hardly repeat. Its owner wants a regression.
func (f *fitter) doubtMeasuredLabel(i int) {
	const fewClasses, rowsPerClass = 20, 5
	s, classes, name := &f.surveys[i], len(f.schema.Classes), f.table.grid().Header[i]
	if s.words == 0 && classes > fewClasses && (s.fractional || s.numbers < rowsPerClass*classes) {
		f.doubts = append(f.doubts, fmt.Errorf("the label column %s holds %d different numbers in %d rows, which look like amounts, and labels are classes; "+
			"pass --type %s if each number is a class", cells.Quote(name), classes, s.numbers, cells.Quote(name+"=category")))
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
	f.doubts = append(f.doubts, fmt.Errorf("%s: %s is a number with a unit, as is the whole column; remove the unit, or pass --type %s, or --ignore the column",
		g.WhereCell(row, i), cells.Quote(g.Text(row, i)), cells.Quote(g.Header[i]+"=category")))
}
