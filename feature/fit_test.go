package feature

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/internal/must"
)

// parse makes a table of "name,name / cell,cell / ...". A header of "" is none.
func parse(text string) *Table {
	var records [][]string
	for line := range strings.SplitSeq(text, " / ") {
		records = append(records, strings.Split(line, ","))
	}
	if records[0][0] == "" {
		records[0] = nil
	}
	return must.Have(FromRecords(records[0], records[1:]))
}

// generate makes a table of the given columns, followed by one of measurements.
func generate(rows int, names []string, cell func(row, column int) any) *Table {
	records := make([][]string, rows)
	for row := range records {
		for column := range names {
			records[row] = append(records[row], fmt.Sprint(cell(row, column)))
		}
		records[row] = append(records[row], fmt.Sprint(math.Sin(float64(row))))
	}
	return must.Have(FromRecords(append(names, "measured"), records))
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestGuesses(t *testing.T) {
	of := func(values ...any) func(int) any { return func(i int) any { return values[i%len(values)] } }
	for _, c := range []struct {
		name string
		cell func(row int) any
		want Kind
	}{
		{"n", func(i int) any { return i + 1 }, Identifier},
		{"hour", func(i int) any { return i % 24 }, Number},
		{"sorted", func(i int) any { return i * i }, Number},
		{"customerId", func(i int) any { return i * 7919 % 1000 }, Identifier},
		{"acid", of(1, 5, 2), Number},
		{"heat_index", of(80, 95), Number},
		{"code", func(i int) any { return fmt.Sprint("A", i*31) }, Identifier},
		{"remark", func(i int) any { return fmt.Sprint("seen by us on day ", i%30) }, Text},
		{"day", func(i int) any { return fmt.Sprint(i%5+1, "/3/2024") }, Date},
		{"timestamp", func(i int) any { return 1_700_000_000 + 60*i }, Date},
		{"order date", of(45000, 45001), Date},
		{"wait time", of(45000, 45001), Number},
		{"at", of("10:00", "11:30:15"), Clock},
		{"ok", of("Yes", "no", "NA"), Boolean},
		{"sex", of("F", "M"), Category},
		{"children", of(0, 1, 2, "3+"), Category},
		{"zip", of("01234", "02345"), Number},
		{"gaps", of("", "NA", "?", "NaN"), Empty},
	} {
		s := must.Have(Fit(generate(100, []string{c.name}, func(row, _ int) any { return c.cell(row) }), Options{}))
		input := c.want == Number || c.want == Boolean || c.want == Category
		if got := s.Columns[0]; got.Kind != c.want || (got.Role == Input) != input {
			t.Errorf("%s is a %s, %s; want a %s", c.name, got.Kind, got.Role, c.want)
		}
		if named := strings.Contains(strings.Join(s.Notes(), ""), c.name); named == input {
			t.Errorf("%s: the notes are %q", c.name, s.Notes())
		}
	}
}

func TestARowNumberIsKnownInAnySampleAndCanBeKept(t *testing.T) {
	table := generate(100, []string{"n"}, func(row, _ int) any { return row })
	if s := must.Have(Fit(table.Select([]int{90, 3, 41, 7, 66, 12, 98, 25, 50, 2, 77}), Options{})); s.Width() != 1 {
		t.Errorf("a sample has the inputs %v", s.Names(Input))
	}
	for kind, width := range map[string]int{"number": 2, "category": 101, "text": 1} {
		if s := must.Have(Fit(table, Options{Type: []string{"n=" + kind}})); s.Width() != width {
			t.Errorf("as a %s it makes %d features", kind, s.Width())
		}
	}
}

func TestAStrayWordIsNamed(t *testing.T) {
	table := parse("a,b / 1,2 / 3,oops / 5,6")
	_, err := Fit(table, Options{})
	wantError(t, err, `row 2, column 2 ("b")`, "`missing=\"oops\"`", "`type=")
	if s, doubts, err := Inspect(table, Options{}); err != nil || len(doubts) != 1 || s.Columns[1].Kind != Number {
		t.Errorf("Inspect gives %v, %v", doubts, err)
	}
	if s := must.Have(Fit(table, Options{Missing: []string{"oops"}})); s.Columns[1].Gaps != 1 || s.Columns[1].Fill != 4 {
		t.Errorf("as a marker it gives %+v", s.Columns[1])
	}
	must.Have(Fit(table, Options{Ignore: []string{"2"}}))
	_, err = Fit(parse("a / 1 / inf"), Options{})
	wantError(t, err, "row 2, column 1", "Inf")
}

func TestAFarOutValueMustBeSettled(t *testing.T) {
	for _, marker := range []string{"-200", "9999"} {
		table := generate(60, []string{"a", "b"}, func(row, column int) any {
			if row%20 == column {
				return marker + ".0"
			}
			return row * 7 % 23
		})
		_, err := Fit(table, Options{})
		wantError(t, err, `"a", "b"`, "`missing="+marker, "`not-missing="+marker)
		gaps, kept := must.Have(Fit(table, Options{Missing: []string{marker + ",0"}})), must.Have(Fit(table, Options{NotMissing: []string{marker}}))
		if gaps.Columns[0].Gaps != 3 || gaps.Columns[0].Scale > 10 || kept.Columns[0].Gaps != 0 {
			t.Errorf("as a gap %+v, as a value %+v", gaps.Columns[0], kept.Columns[0])
		}
	}
	if s := must.Have(Fit(parse("land / NA / ZA / NA"), Options{NotMissing: []string{"NA"}})); s.Width() != 2 {
		t.Errorf("the countries are %v", s.Columns[0].Categories)
	}
}

func TestScalings(t *testing.T) {
	table := parse("a / 2 / 4 / 12 / 14")
	deviation := float32(math.Sqrt(26))
	for scale, want := range map[string][]float32{
		"": {-6 / deviation, -4 / deviation, 4 / deviation, 6 / deviation}, "minmax": {0, 1. / 6, 5. / 6, 1},
		"none": {2, 4, 12, 14}, "16": {.125, .25, .75, .875}, "8": {.25, .5, 1.5, 1.75},
	} {
		s := must.Have(Fit(table, Options{Scale: scale}))
		if got := must.Have(s.Transform(table)).Values; !near(got, want) || s.Unit != (scale == "minmax" || scale == "16") {
			t.Errorf("--scale %s gives %v, in [0,1]: %v", scale, got, s.Unit)
		}
	}
}

func near(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Abs(float64(x-y)) < 1e-6 })
}

func TestLateDigitsSurviveButRoundingDoesNot(t *testing.T) {
	table := parse("big,tiny,fixed,rounded / 1000000000000001,1e-12,7,0.061400644495401830 / 1000000000000003,3e-12,7,0.061400644495401844")
	s := must.Have(Fit(table, Options{}))
	m := must.Have(s.Transform(table))
	if !near(m.Values, []float32{-1, -1, 0, 0, 1, 1, 0, 0}) {
		t.Errorf("scaled to %v", m.Values)
	}
	if got := must.Have(s.Inverse(m.Values)).Text(1, 0); got != "1000000000000003" {
		t.Errorf("came back as %s", got)
	}
	if far := must.Have(s.Transform(parse(" / 1e300,0,8,0.07"))).Values; far[0] != MaxScaled || far[2] != 1 || far[3] > 1 {
		t.Errorf("a new row scales to %v", far)
	}
}

func TestBadOptions(t *testing.T) {
	table := parse("a,b / 1,2")
	for want, options := range map[string]Options{
		"`label`" + `: the table has no column "c"; its 2 columns are "a", "b"`: {Label: "c"},
		"`ignore`" + `: the table has no column "3"`:                            {Ignore: []string{"1,3"}},
		"cannot be the label": {Label: "a", ID: []string{"a"}},
		"`scale=":             {Scale: "-1"},
		"COLUMN=KIND":         {Type: []string{"a"}},
	} {
		_, err := Fit(table, options)
		if wantError(t, err, want); !errors.As(err, new(OptionError)) {
			t.Errorf("%v is no OptionError", err)
		}
	}
	_, err := Fit(table, Options{Ignore: []string{"1-2"}})
	wantError(t, err, "no column to learn from")
	_, err = Fit(generate(maxCategories+1, []string{"k"}, func(row, _ int) any { return row }), Options{Type: []string{"k=category"}})
	wantError(t, err, `"k"`, "limit")
}

func TestSchemaSurvivesJSONAndDamageDoesNot(t *testing.T) {
	s := must.Have(Fit(parse(animals), Options{Label: "kind", Missing: []string{"-1"}}))
	text := string(must.Have(json.Marshal(s)))
	var loaded Schema
	if err := json.Unmarshal([]byte(text), &loaded); err != nil || !reflect.DeepEqual(&loaded, s) {
		t.Errorf("loaded %+v, %v", loaded, err)
	}
	for _, damage := range [][2]string{
		{`"scale":1,`, `"scale":0,`}, {`"role":"input"`, `"role":"other"`}, {`"classes"`, `"gone"`},
		{`"categories"`, `"gone"`}, {`"named"`, `"image":{"height":9,"width":9,"channels":1},"named"`},
	} {
		if json.Unmarshal([]byte(strings.Replace(text, damage[0], damage[1], 1)), &loaded) == nil {
			t.Errorf("a schema with %s loads", damage[1])
		}
	}
}

func TestChronology(t *testing.T) {
	for text, want := range map[string][]int{
		"d,v / 02/01/2024,1 / 13/12/2023,2 / 01/02/2024,3":                   {1, 0, 2},
		"d,v / 02/01/2024,1 / 12/13/2023,2 / 01/02/2024,3":                   {1, 2, 0},
		"d,v / 01/31/24,1 / NA,2 / 01/30/24,3":                               {1, 2, 0},
		"d,t,v / 2024-01-01,9:00,1 / 2024-01-01,8:00,2 / 2023-12-31,23:00,3": {2, 1, 0},
		"v / 1 / 2": nil,
	} {
		table := parse(text)
		if got, _ := must.Have(Fit(table, Options{})).Chronology(table); !slices.Equal(got, want) {
			t.Errorf("%s is in the order %v", text, got)
		}
	}
}

func TestAmountsAreNoLabels(t *testing.T) {
	table := generate(200, []string{"grams", "price", "person"}, func(row, column int) any {
		return []any{3000 + 25*(row*7%90), 0.5 * float64(row%25), row % 40}[column]
	})
	for _, label := range []string{"grams", "price"} {
		_, err := Fit(table, Options{Label: label})
		wantError(t, err, "look like amounts", label+"=category")
		must.Have(Fit(table, Options{Label: label, Type: []string{label + "=category"}}))
	}
	if s := must.Have(Fit(table, Options{Label: "person"})); len(s.Classes) != 40 || s.Columns[2].Kind != Category {
		t.Errorf("%d classes in the column %+v", len(s.Classes), s.Columns[2])
	}
}

func TestAmountsWithAUnitAreNoCategories(t *testing.T) {
	table := generate(200, []string{"length", "seat", "memory"}, func(row, column int) any {
		return []string{fmt.Sprint(0.5*float64(row%40), " mm"), fmt.Sprint(row%20, string(rune('A'+row%3))), fmt.Sprint(8<<(row%4), "GB")}[column]
	})
	_, err := Fit(table, Options{})
	wantError(t, err, `"0 mm" is a number with a unit`, "length=category")
	must.Have(Fit(table, Options{Type: []string{"length=category"}}))
	must.Have(Fit(table, Options{Ignore: []string{"length"}}))
}

func TestFullWidthLettersAreTheSameCategory(t *testing.T) {
	if s := must.Have(Fit(parse("sky / rain / rain / ｒａｉｎ / sun"), Options{})); !slices.Equal(s.Columns[0].Categories, []string{"rain", "sun"}) {
		t.Errorf("the categories are %q", s.Columns[0].Categories)
	}
}
