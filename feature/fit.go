package feature

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// Fit decides how each column of a table is read and scaled.
//
// Ids, dates and free text are left out, and Schema.Notes names them. Fit stops
// at what it cannot tell: a stray word among numbers, or a far-out value that
// recurs across columns and may mean "missing". Its error then names the option
// that settles the matter.
func Fit(t *Table, options Options) (*Schema, error) {
	s, doubts, err := Inspect(t, options)
	if len(doubts) > 0 {
		return nil, doubts[0]
	}
	return s, err
}

// Inspect is Fit for showing how a table would be read: it returns the errors
// that an option could settle as doubts, beside its best guess.
func Inspect(t *Table, options Options) (s *Schema, doubts []error, err error) {
	if t == nil {
		return nil, nil, errNoTable
	}
	scaling, err := parseScaling(options.Scale, t.grid().Picture != nil)
	if err != nil {
		return nil, nil, err
	}
	if t.Len() == 0 {
		return nil, nil, fmt.Errorf("%s has no rows", t.grid().Source())
	}
	columns, err := assignRoles(t, options)
	if err != nil {
		return nil, nil, err
	}
	f := &fitter{table: t, missing: newMarkers(options.Missing, options.NotMissing), schema: &Schema{
		Columns: columns, Named: t.grid().HasNames, Image: t.Image(), ResizeImages: t.grid().Resized, DecimalComma: t.grid().DecimalComma, Rows: t.Len(),
		Missing: slices.Clone(options.Missing), NotMissing: slices.Clone(options.NotMissing),
	}}
	if err := f.fit(scaling); err != nil {
		return nil, f.doubts, err
	}
	return f.schema, f.doubts, nil
}

type fitter struct {
	table   *Table
	schema  *Schema
	missing *markers
	surveys []survey
	doubts  []error
}

func (f *fitter) fit(scaling scaling) error {
	if f.surveys = f.surveyBytePixels(scaling); f.surveys == nil {
		f.surveys = surveyColumns(f.table.grid(), f.missing)
	}
	for i := range f.schema.Columns {
		if err := f.fitColumn(i); err != nil {
			return err
		}
	}
	inputs := len(f.schema.Names(Input))
	if inputs == 0 {
		return fmt.Errorf("%s has no column to learn from: %s", f.table.grid().Source(),
			cmp.Or(strings.Join(f.schema.Notes(), "; "), "all are labels, ids or ignored"))
	}
	if f.table.grid().Picture == nil {
		f.findSentinel()
	}
	f.scaleNumbers(scaling)
	if im := f.schema.Image; im != nil && (im.Size() != inputs || slices.ContainsFunc(f.schema.Columns[:inputs], notNumberInput)) {
		f.schema.Image = nil
	}
	return f.schema.Validate()
}

func notNumberInput(c Column) bool { return c.Role != Input || c.Kind != Number }

// surveyBytePixels spares a pass over images whose range is known. It returns
// nil for any other table.
func (f *fitter) surveyBytePixels(scaling scaling) []survey {
	im := f.schema.Image
	wide := func(b *cells.Block) bool { return b.Bytes == nil }
	if im == nil || im.Max != 255 || scaling.name != scaleImage || len(f.missing.numbers) > 0 || slices.ContainsFunc(f.table.grid().Blocks, wide) {
		return nil
	}
	known := survey{numbers: f.table.Len(), squares: 1, high: extreme{value: -im.Max}}
	return slices.Repeat([]survey{known}, len(f.table.grid().Header))
}

func (f *fitter) fitColumn(i int) (err error) {
	c := &f.schema.Columns[i]
	switch {
	case c.Role == Label:
		if c.Attached {
			i = sideLabels
		}
		asked := c.Kind == Category
		c.Kind = Category
		var doubt error
		if f.schema.Classes, doubt, err = c.fitClasses(f.table, i, f.missing); doubt != nil {
			f.doubts = append(f.doubts, doubt)
		}
		if err == nil && !asked && !c.Attached {
			f.doubtMeasuredLabel(i)
		}
		return err
	case c.Attached:
		c.Kind = cmp.Or(c.Kind, Category)
		return nil
	}
	s := &f.surveys[i]
	c.Gaps = s.gaps
	var counts tally
	if s.words > 0 || c.Kind == Category || c.Kind == Boolean {
		counts = tallyColumn(f.table.grid(), i, f.missing)
	}
	reason := byRequest
	if c.Kind == "" || s.gaps == f.table.Len() {
		c.Kind, reason = f.guess(i, counts)
		if slices.Contains(f.table.grid().RowNames, c.Name) && c.Kind != Date && c.Kind != Clock {
			c.Kind, reason = Identifier, "an id"
		} else if c.Role == Input && c.Kind != Number {
			f.doubtUnits(i, counts)
		}
	}
	if c.Role != Input {
		return nil
	}
	switch c.Kind {
	case Number:
		c.Whole = !s.fractional
		return f.checkNumbers(i, counts)
	case Boolean:
		return c.fitBoolean(counts)
	case Category:
		if len(counts) > maxCategories {
			return fmt.Errorf("column %s has more than %d different values, which is the limit for categories", cells.Quote(c.Name), maxCategories)
		}
		c.Categories = counts.merged().sorted()
	default:
		c.ignore(reason)
		if s.words == 0 && s.numbers > 0 {
			c.keepAs = Number
		} else if s.words > 0 && len(counts) <= maxCategories && c.Kind != Date && c.Kind != Clock {
			c.keepAs = Category
		}
	}
	return nil
}

func (f *fitter) checkNumbers(i int, counts tally) error {
	s, g := &f.surveys[i], f.table.grid()
	if s.huge {
		return tooLarge(g.WhereCell(s.firstHuge, i), g.Text(s.firstHuge, i))
	}
	if s.words == 0 {
		return nil
	}
	word, where := g.Text(s.firstWord, i), g.WhereCell(s.firstWord, i)
	if s.numbers == 0 {
		return fmt.Errorf("%s: %s is not a number, nor is any other value of the column; pass %s", where, cells.Quote(word), f.remedies(i, counts))
	}
	err := fmt.Errorf("%s: %s is not a number, in a column of numbers; correct it, or pass `missing=%q` if it marks a gap, or %s",
		where, cells.Quote(word), word, f.remedies(i, counts))
	f.doubts = append(f.doubts, err)
	return nil
}

func tooLarge(where, text string) error {
	return fmt.Errorf("%s: %s is too large to scale; pass `missing=%s` to train with it as a gap", where, text, text)
}

func (c *Column) fitClasses(t *Table, at int, missing *markers) (classes []string, doubt, err error) {
	counts, marked := tally{}, tally{}
	for row := range t.Len() {
		if label := t.text(row, at); missing.word(label) {
			c.Gaps++
			marked.add(label)
		} else {
			counts.add(label)
		}
	}
	switch {
	case len(counts) == 0:
		return nil, nil, fmt.Errorf("%s: the label column %s is empty", t.grid().Source(), cells.Quote(c.Name))
	case len(counts) > maxCategories:
		return nil, nil, fmt.Errorf("the label column %s has more than %d different values, which is the limit for classes", cells.Quote(c.Name), maxCategories)
	}
	return counts.merged().sorted(), c.doubtMarkedLabels(counts, marked, missing), nil
}

// merged joins words that differ only in letter case, under their commonest
// spelling. Codes of one or two letters often differ in nothing else, and stay apart.
// It also joins 3.0 to 3, but not 1.10 to 1.1, which may be sections or versions.
func (counts tally) merged() tally {
	words := counts.sorted()
	slices.SortStableFunc(words, func(a, b string) int { return counts[b] - counts[a] })
	decimals := slices.ContainsFunc(words, isDecimal)
	merged, spelling := tally{}, map[string]string{}
	for _, word := range words {
		key, name := plainNumber(word), word
		if !decimals {
			name = key
		}
		if len(key) > 2 {
			key = cells.FoldWord(key)
		}
		spelling[key] = cmp.Or(spelling[key], name)
		merged[spelling[key]] += counts[word]
	}
	return merged
}

// isDecimal reports whether word is a fraction without an exponent.
func isDecimal(word string) bool {
	v, ok := cells.ParseNumber(word)
	return ok && isFractional(v) && !strings.ContainsAny(word, "eE")
}

// plainNumber respells a number that programs write in many ways, such as 3.0 or
// 3e+00. It leaves decimals, codes and words as they are.
func plainNumber(word string) string {
	if v, ok := cells.ParseNumber(word); ok && !isDecimal(word) && strings.ContainsAny(word, ".eE") && math.Abs(v) < 1<<53 {
		return cells.FormatNumber(v)
	}
	return word
}

// sorted lists the values: numbers by size, then words in any letter case.
func (counts tally) sorted() []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		x, aNumber := cells.ParseNumber(a)
		y, bNumber := cells.ParseNumber(b)
		switch {
		case aNumber && bNumber:
			return cmp.Or(cmp.Compare(x, y), strings.Compare(a, b))
		case aNumber:
			return -1
		case bNumber:
			return 1
		}
		return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
	})
}
