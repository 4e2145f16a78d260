package layout

import (
	"math"
	"slices"
	"strings"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
)

// A reading is what a record is taken for.
type reading int

const (
	asRow reading = iota
	asHeader
	inDoubt
)

// read decides whether a record is the header of the records below it.
func read(r Record, body []Record, schema *feature.Schema) reading {
	switch {
	case namesInputs(r, schema):
		return asHeader
	case holdsCategory(r, schema):
		return asRow
	case isAxis(r, body):
		return asHeader
	}
	const margin = 0.75
	e := weigh(r, body)
	series := e.outlying >= 2 && isOrdered(numbersOf(r)) && slices.ContainsFunc(body, func(b Record) bool { return !isOrdered(numbersOf(b)) })
	switch {
	case min(e.names, e.row) >= margin && math.Abs(e.names-e.row) < margin:
		return inDoubt
	case series && e.row < margin && (e.outlying >= 4 || !r.AllNumbers()): // such as doses above their effects
		return asHeader
	case e.names > e.row+margin:
		return asHeader
	case series && len(numbersOf(r)) >= 4, e.outlying > 0 && max(e.names, e.row) < margin && !r.AllNumbers():
		return inDoubt
	case e.names > e.row, e.row == 0 && !r.hasNumber():
		return asHeader
	}
	return asRow
}

// namesInputs recognises a model's column names.
func namesInputs(r Record, schema *feature.Schema) bool {
	if schema == nil || !schema.Named {
		return false
	}
	names, found, words := schema.Names(feature.Input), 0, 0
	for i, at := range cells.MatchNames(names, r.Fields) {
		if at >= 0 {
			found++
			if !IsNumber(names[i]) {
				words++
			}
		}
	}
	return found == len(names) || words*2 > len(names)
}

// holdsCategory recognises one of a model's categories in its column.
func holdsCategory(r Record, schema *feature.Schema) bool {
	for i := 0; schema != nil && i < min(len(schema.Columns), len(r.Fields)); i++ {
		if c, field := &schema.Columns[i], r.Fields[i]; field != c.Name && slices.Contains(c.Categories, field) && !IsNumber(field) {
			return true
		}
	}
	return false
}

// isAxis recognises names that are numbers along an axis, above rows that are not
// such: pandas' 0, 1, 2, or years, or wavelengths.
func isAxis(r Record, body []Record) bool {
	axis := numbersOf(r)
	if len(body) == 0 || len(axis) == 0 || len(axis)*2 < r.Filled() || !isOrdered(axis) {
		return false
	}
	someRow := func(is func([]float64) bool) bool {
		return slices.ContainsFunc(body[:min(len(body), 8)], func(b Record) bool { return is(numbersOf(b)) })
	}
	if len(axis) >= 2 && areYears(axis) && !someRow(func(row []float64) bool { return areYears(row[max(0, len(row)-len(axis)):]) }) {
		return true
	}
	if len(axis) >= 16 && len(body) >= 4 && !someRow(mostlyOrdered) {
		return true
	}
	if below := numbersOf(body[0]); !isEven(axis) || len(below) >= max(len(axis), 3) && isOrdered(below) && isEven(below) {
		return false
	}
	fractional := slices.ContainsFunc(body, func(b Record) bool {
		return slices.ContainsFunc(b.Fields, func(field string) bool { return strings.ContainsAny(field, ".,") && IsNumber(field) })
	})
	whole := !slices.ContainsFunc(r.Fields, func(field string) bool { return IsNumber(field) && !isDigits(field) })
	switch counts := whole && axis[len(axis)-1]-axis[0] == float64(len(axis)-1); {
	case !counts:
		return len(axis) >= 8 && (axis[0] > 100 || whole && fractional)
	case axis[0] != 0:
		return len(axis) >= 8
	case r.Fields[0] == "": // above pandas' index
		return body[0].Fields[0] != ""
	}
	unique := len(body) >= 8 && !slices.ContainsFunc(body, func(b Record) bool { return slices.Equal(b.Fields, r.Fields) })
	return len(axis) >= 8 || len(axis) >= 2 && fractional || len(axis) >= 3 && unique
}

func numbersOf(r Record) (numbers []float64) {
	for _, field := range r.Fields {
		if v, ok := anyNumber(field); ok {
			numbers = append(numbers, v)
		}
	}
	return numbers
}

// turns counts the steps of a series that go up and that go down.
func turns(series []float64) (up, down int) {
	for i := 1; i < len(series); i++ {
		if series[i] > series[i-1] {
			up++
		} else if series[i] < series[i-1] {
			down++
		}
	}
	return up, down
}

// isOrdered allows a long series a few ties, which rounding makes.
func isOrdered(series []float64) bool {
	up, down := turns(series)
	return min(up, down) == 0 && max(up, down) >= len(series)-1-len(series)/10
}

func mostlyOrdered(series []float64) bool {
	up, down := turns(series)
	return 10*min(up, down) < len(series) && max(up, down) > 0
}

func isEven(series []float64) bool {
	for i := 2; i < len(series); i++ {
		if step := series[1] - series[0]; math.Abs(series[i]-series[0]-float64(i)*step) > math.Abs(step)/1000 {
			return false
		}
	}
	return true
}

func areYears(series []float64) bool {
	return len(series) > 0 && !slices.ContainsFunc(series, func(v float64) bool { return v < 1900 || v > 2100 || v != math.Trunc(v) })
}

// isSubhead recognises a further line of a header, such as units or a survey's
// questions: no cell is like its column, and several are unlike it.
func isSubhead(r Record, body []Record) bool {
	if len(body) == 0 || len(r.Fields) < 2 || r.hasNumber() {
		return false
	}
	e := weigh(r, body)
	// Above words it takes phrases, or a row of unusual categories would pass for one.
	phrases := 2*strings.Count(strings.Join(r.Fields, ""), " ") >= r.Filled()
	return e.row == e.gaps && (e.mistyped >= min(2, r.Filled()) || phrases && e.names > kindWeight+wordWeight/2.0)
}

// startsTable recognises a header below other rows: distinct words above several
// columns that hold only numbers or dates.
func startsTable(r Record, body []Record) bool {
	if len(body) < 2 || r.hasNumber() || !body[0].hasNumber() {
		return false
	}
	names := map[string]bool{}
	for column, field := range r.Fields {
		if p := profileOf(body, column); kindOf(field) >= code && p.cells > 0 && p.kinds[code]+p.kinds[word] == 0 {
			names[field] = true
		}
	}
	if len(names) < 2 {
		return false
	}
	e := weigh(r, body)
	return e.row == e.gaps
}

// hasRowNames recognises R's tables, whose header has no field above the name of each row.
// Bare numbers must count the rows, or a decimal comma could pass for such a field.
func hasRowNames(body []Record) bool {
	first, _ := anyNumber(body[0].Fields[0])
	seen, lastFilled := map[string]bool{}, false
	for i, r := range body {
		name := r.Fields[0]
		v, isNumber := anyNumber(name)
		if seen[name] || isNumber && !r.Quoted[0] && (v != first+float64(i) || first != 0 && first != 1 || len(body) < 3) {
			return false
		}
		seen[name], lastFilled = true, lastFilled || r.span() == len(r.Fields) && len(r.Fields) > 1
	}
	return lastFilled
}
