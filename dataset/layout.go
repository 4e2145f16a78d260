package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
)

// A layout is where a table lies among the rows of a text file or a sheet.
type layout struct {
	titles  int      // records above the table
	header  []string // as written; nil if there is none
	units   bool     // a row of units follows the header
	width   int
	fewest  int // fields that a row must have: it may lack empty, unnamed ones
	options *Options
}

// firstRow returns the index in the sample of the first record of data.
func (l layout) firstRow() int {
	switch {
	case l.units:
		return l.titles + 2
	case l.header != nil:
		return l.titles + 1
	}
	return l.titles
}

// findLayout tells titles, header and data apart in a sample that is not empty.
func findLayout(sample []record, options *Options) layout {
	l := layout{options: options}
	l.titles = l.countTitles(sample)
	first, body := sample[l.titles], sample[l.titles+1:]
	l.width, l.fewest = len(first.fields), first.span()
	if !l.isHeader(first, body) {
		for _, r := range body {
			if len(r.fields) == l.width {
				l.fewest = max(l.fewest, r.span())
			}
		}
		return l
	}
	l.header, l.units = first.fields, l.startsWithUnits(body)
	switch usual := usualWidth(body); {
	case usual == l.width+1 && hasRowNames(body):
		l.header = append([]string{""}, l.header...)
		l.width, l.fewest = usual, l.fewest+1
	case usual == l.width-1 && l.header[0] == "#": // as NumPy comments its header
		l.header = l.header[1:]
		l.width, l.fewest = usual, l.fewest-1
	case strings.HasPrefix(l.header[0], "# ") && len(l.header) > 1:
		l.header = append([]string{l.header[0][2:]}, l.header[1:]...)
	}
	return l
}

// startsWithUnits recognises a row of words above several columns of numbers.
func (l layout) startsWithUnits(body []record) bool {
	if len(body) < 2 || body[0].hasNumber() || len(body[0].fields) != l.width {
		return false
	}
	words := 0
	for column, field := range body[0].fields {
		if isMissing(field) {
			continue
		}
		if recurs(body[0], column, body[1:]) || cells.IsDate(field) {
			return false
		}
		if holdsNumbers(body[1:], column) {
			words++
		}
	}
	return words >= 2
}

// hasRowNames recognises R's tables, whose header has no field above the
// quoted name of each row.
func hasRowNames(body []record) bool {
	seen := map[string]bool{}
	for _, r := range body {
		if r.quoted == nil || !r.quoted[0] || seen[r.fields[0]] || r.span() < len(r.fields) {
			return false
		}
		seen[r.fields[0]] = true
	}
	return true
}

// countTitles counts the records above the table. Above a header anything may
// stand. Above bare rows only what cannot be a row, so that none is lost.
func (l layout) countTitles(sample []record) int {
	width, filled := usualWidth(sample), 0
	for _, r := range sample {
		if len(r.fields) == width {
			filled = max(filled, r.filled())
		}
	}
	for i, r := range sample {
		if i > 0 && r.startsWithNumber() && sample[i-1].startsWithNumber() {
			break
		}
		wide := len(r.fields) >= width-1 && (len(r.fields) > 1 || width == 1) && r.filled()*2 > filled
		if !wide || i+1 < len(sample) && l.titleAbove(r, sample[i+1], sample[i+2:]) {
			continue
		}
		if l.isHeader(r, sample[i+1:]) && !slices.ContainsFunc(sample[:i], record.allNumbers) {
			return i
		}
		break
	}
	titles := 0
	for titles < len(sample)-1 && isBareTitle(sample[titles], sample[titles+1:], width) {
		titles++
	}
	return titles
}

// titleAbove reports whether r, though as wide as a header, is a title above
// the header next.
func (l layout) titleAbove(r, next record, body []record) bool {
	apart := next.line > r.line+1 || r.filled() < next.filled() || len(r.fields) != len(next.fields) || r.isComment()
	if r.isComment() && next.isComment() {
		return true
	}
	if !apart || len(body) == 0 || next.hasNumber() || l.options.Header == "no" {
		return false
	}
	forHeader, against := votes(next, body)
	return forHeader > against
}

func isBareTitle(r record, body []record, width int) bool {
	column := slices.IndexFunc(r.fields, func(field string) bool { return field != "" })
	switch {
	case len(r.fields)*2 < width && r.hasWordAboveNumbers(body): // as in scikit-learn's "178,13,class_0,class_1"
		return true
	case isNumber(r.fields[column]) || isMissing(r.fields[column]):
		return false
	case strings.HasPrefix(r.fields[column], "#") && len(r.fields) != width:
		return true
	case len(r.fields) == width:
		return width > 1 && r.filled() == 1 && holdsNumbers(body, column) && body[len(body)-1].filled() > 1
	}
	return len(r.fields) == 1 || len(r.fields)*2 < width
}

func (r record) hasWordAboveNumbers(body []record) bool {
	forHeader, _ := votes(r, body)
	return forHeader > 0
}

func (r record) isComment() bool { return strings.HasPrefix(r.fields[0], "# ") }

func (r record) hasNumber() bool { return slices.ContainsFunc(r.fields, isNumber) }

func (r record) startsWithNumber() bool { return isNumber(r.fields[0]) }

func (r record) allNumbers() bool {
	return !slices.ContainsFunc(r.fields, func(field string) bool { return !isNumber(field) && !isMissing(field) })
}

func (l layout) isHeader(r record, body []record) bool {
	if l.options.Header != "" {
		return l.options.Header == "yes"
	}
	if header, known := schemaVerdict(r, l.options.Schema); known {
		return header
	}
	if hasCountingNames(r, body) {
		return true
	}
	forHeader, against := votes(r, body)
	if forHeader+against > 0 {
		return forHeader > against
	}
	return !slices.ContainsFunc(r.fields, func(field string) bool { return isNumber(field) || field != "" && isMissing(field) })
}

// schemaVerdict recognises a model's column names, or else its categories.
func schemaVerdict(r record, schema *feature.Schema) (header, known bool) {
	if schema == nil {
		return false, false
	}
	if schema.Named {
		names, found, words := schema.Names(feature.Input), 0, 0
		for i, at := range cells.MatchNames(names, r.fields) {
			if at >= 0 {
				found++
				if !isNumber(names[i]) {
					words++
				}
			}
		}
		if found == len(names) || words*2 > len(names) {
			return true, true
		}
	}
	for i, c := range schema.Columns[:min(len(schema.Columns), len(r.fields))] {
		if field := r.fields[i]; field != c.Name && !isNumber(field) && slices.Contains(c.Categories, field) {
			return false, true
		}
	}
	return false, false
}

// votes counts the columns in which r is unlike the body, and like it.
func votes(r record, body []record) (forHeader, against int) {
	for column, field := range r.fields {
		switch {
		case field == "" && column > 0 && holdsNumbers(body, column):
			against++
		case isMissing(field):
		case holdsNumbers(body, column):
			if isNumber(field) {
				against++
			} else {
				forHeader++
			}
		case isNumber(field) && len(body) == 0, cells.IsDate(field):
			against++
		case recurs(r, column, body):
			against++
		}
	}
	return forHeader, against
}

// recurs reports whether a cell of r comes again in its column, other than in
// the header of a file that was joined on.
func recurs(r record, column int, body []record) bool {
	return slices.ContainsFunc(body, func(b record) bool {
		return column < len(b.fields) && b.fields[column] == r.fields[column] && (len(r.fields) == 1 || !slices.Equal(b.fields, r.fields))
	})
}

// holdsNumbers reports whether most of a column's first cells are numbers.
func holdsNumbers(body []record, column int) bool {
	const enough = 9
	numbers, words := 0, 0
	for _, r := range body {
		switch {
		case numbers+words == enough:
			return numbers > words
		case column >= len(r.fields) || isMissing(r.fields[column]):
		case isNumber(r.fields[column]):
			numbers++
		default:
			words++
		}
	}
	return numbers > 0 && numbers >= words
}

// hasCountingNames recognises a header of numbers in even steps above rows that
// are not: pandas' 0, 1, 2, or years, or wavelengths.
func hasCountingNames(r record, body []record) bool {
	start, step, n := evenSteps(r)
	if n < 2 || len(body) == 0 || n*2 < r.filled() {
		return false
	}
	if _, _, m := evenSteps(body[0]); m >= max(n, 3) {
		return false
	}
	fractional := slices.ContainsFunc(body, func(b record) bool {
		return slices.ContainsFunc(b.fields, func(field string) bool { return isNumber(field) && strings.ContainsAny(field, ".,") })
	})
	whole := !slices.ContainsFunc(r.fields, func(field string) bool { return isNumber(field) && !isDigits(field) })
	if step != 1 || !whole {
		return n >= 8 && (start > 100 || whole && fractional)
	}
	return n >= 8 || start == 0 && (fractional || r.fields[0] == "") || start >= 1900 && start <= 2100 && n >= 3
}

// evenSteps returns the numbers of r as a rising series, with n zero if they are none.
func evenSteps(r record) (start, step float64, n int) {
	for _, field := range r.fields {
		v, ok := cells.ParseNumber(field)
		switch {
		case !ok:
			continue
		case n == 0:
			start = v
		case n == 1:
			step = v - start
		}
		if n > 0 && (step <= 0 || math.Abs(v-start-float64(n)*step) > step/1000) {
			return 0, 0, 0
		}
		n++
	}
	return start, step, n
}

// describe fills in a source's columns and notes.
func (l layout) describe(s *source, sample []record) error {
	g := &s.layout
	if err := checkColumns(g.Name, l.width); err != nil {
		return err
	}
	if l.titles > 0 {
		title := strings.TrimSpace(strings.Join(sample[0].fields, " "))
		g.Remarks = append(g.Remarks, fmt.Sprintf("%s: the table starts on line %d, below %s", g.Name, sample[l.titles].line+1, cells.Quote(title)))
	}
	if l.units {
		g.Remarks = append(g.Remarks, fmt.Sprintf("%s: passed over the units on line %d", g.Name, sample[l.titles+1].line+1))
	}
	if l.header == nil {
		g.Header, s.unnamed = cells.Numbered("x", l.width), slices.Repeat([]bool{true}, l.width)
		return nil
	}
	s.unnamed = make([]bool, l.width)
	for i, name := range l.header {
		if s.unnamed[i] = name == ""; !utf8.ValidString(name) {
			return fmt.Errorf("%s, line %d: %w", g.Name, sample[l.titles].line+1, errNotUTF8)
		}
	}
	g.Header, g.HasNames = uniqueNames(l.header), true
	return nil
}

// uniqueNames names the unnamed and numbers the repeated, as pandas does.
func uniqueNames(header []string) []string {
	names, taken, repeats := make([]string, len(header)), map[string]bool{}, map[string]int{}
	for i, base := range header {
		if base = strings.Clone(unescapeFormula(base)); base == "" {
			base = fmt.Sprintf("Unnamed: %d", i)
		}
		for names[i] = base; taken[names[i]]; names[i] = fmt.Sprintf("%s.%d", base, repeats[base]) {
			repeats[base]++
		}
		taken[names[i]] = true
	}
	return names
}
