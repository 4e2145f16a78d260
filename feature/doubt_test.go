package feature

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/setting"
)

func cycle(rows int, values ...string) *Table {
	return generate(rows, []string{"v"}, func(row, _ int) any { return values[row%len(values)] })
}

func each(rows int, cell func(row int) any) *Table {
	return generate(rows, []string{"v"}, func(row, _ int) any { return cell(row) })
}

func days(layout string) *Table {
	return each(60, func(row int) any { return time.Date(2023, 12, 20+row, row%24, 5, 0, 0, time.UTC).Format(layout) })
}

func TestDatesWrittenAsNumbersAreKnownByTheirValues(t *testing.T) {
	for _, layout := range []string{"20060102", "2006010215", "200601021504", "20060102150405"} {
		if c := must.Have(Fit(days(layout), Options{})).Columns[0]; c.Kind != Date {
			t.Errorf("%s is a %s", layout, c.Kind)
		}
	}
	prices := each(60, func(row int) any { return 20_000_101 + 977*row })
	for _, table := range []*Table{prices, cycle(60, "20000101", "20000102")} {
		if c := must.Have(Fit(table, Options{})).Columns[0]; c.Kind != Number {
			t.Errorf("%s is a %s", table.Text(1, 0), c.Kind)
		}
	}
}

func TestALabelThatMayBeAGapMustBeSettled(t *testing.T) {
	rare := func(marker string, classes ...string) *Table {
		return cycle(100, append(slices.Repeat(classes, 12), marker)...)
	}
	for _, table := range []*Table{cycle(90, "Europe", "NA", "NA"), rare("NA", "EU", "APAC"), cycle(90, "null", "alternative")} {
		_, err := Fit(table, Options{Label: "v"})
		wantError(t, err, "`missing=", "`not-missing=")
	}
	for _, table := range []*Table{rare("NA", "male", "female"), cycle(90, "0", "1", "NA"), cycle(90, "EU", "", "?")} {
		if notes := must.Have(Fit(table, Options{Label: "v"})).Notes(); len(notes) != 1 || !strings.Contains(notes[0], "no label in") {
			t.Errorf("got the notes %q", notes)
		}
	}
}

func TestClassesThatAreNumbers(t *testing.T) {
	for want, labels := range map[string][]string{
		"1.1 1.10 2.0": {"1.1", "1.10", "2.0", "2.0", "2"},
		"0 1":          {"0.0", "1.000e+00", "1"},
		"01 1":         {"01", "1"},
	} {
		table := must.Have(cycle(len(labels), "x").WithLabels(labels))
		s := must.Have(Fit(table, Options{}))
		if got := strings.Join(s.Classes, " "); got != want || slices.Min(must.Have(s.Labels(table))) < 0 {
			t.Errorf("%q are the classes %s", labels, got)
		}
	}
	sections := must.Have(Fit(FromText("v", []string{"1.1", "1.10"}), Options{Type: []string{"v=category"}}))
	if got := must.Have(sections.Transform(parse("v / 1.1"))).Values; !slices.Equal(got, []float32{1, 0}) {
		t.Errorf("the number 1.1 became %v", got)
	}
}

// remediesIn returns the options with each setting that a message gives a value, in turn.
func remediesIn(t *testing.T, message string, base Options) (remedies []Options) {
	t.Helper()
	setting.Phrase(message, func(name, value string) string {
		if unquoted, err := strconv.Unquote(value); err == nil {
			value = unquoted
		}
		options := base
		list := map[string]*[]string{"type": &options.Type, "ignore": &options.Ignore, "missing": &options.Missing, "not-missing": &options.NotMissing}[name]
		if list == nil {
			t.Fatalf("%s names an unknown setting", message)
		}
		*list = append(slices.Clone(*list), value)
		remedies = append(remedies, options)
		return ""
	})
	return remedies
}

func TestEveryRemedyWorks(t *testing.T) {
	stray := func(rows int, word string) *Table {
		return each(rows, func(row int) any { return map[bool]any{true: word, false: float64(row) / 8}[row == 5] })
	}
	farOut := generate(50, []string{"a", "b"}, func(row, _ int) any { return map[bool]int{true: -200, false: row % 7}[row < 3] })
	for name, c := range map[string]struct {
		table    *Table
		options  Options
		remedies int
	}{
		"dates":            {days(time.DateTime), Options{}, 0},
		"dates as numbers": {days("20060102"), Options{}, 1},
		"dates, retyped":   {days(time.DateTime), Options{Type: []string{"v=number"}}, 2},
		"row numbers":      {each(50, func(row int) any { return row }), Options{}, 1},
		"codes":            {each(50, func(row int) any { return fmt.Sprint("c", row) }), Options{}, 1},
		"too many codes":   {each(11_000, func(row int) any { return fmt.Sprint("c", row) }), Options{}, 0},
		"empty":            {cycle(9, ""), Options{}, 0},
		"stray word":       {stray(50, strings.Repeat(`a "long" word`, 9)), Options{}, 3},
		"stray among many": {stray(11_000, "oops"), Options{}, 2},
		"infinity":         {stray(50, "inf"), Options{}, 1},
		"units":            {each(50, func(row int) any { return fmt.Sprint(row, " mm") }), Options{}, 2},
		"far out":          {farOut, Options{}, 2},
		"amounts as label": {each(50, func(row int) any { return float64(row) / 8 }), Options{Label: "v"}, 1},
		"NA as label":      {cycle(50, "EU", "NA"), Options{Label: "v"}, 2},
		"skewed":           {drawn(byteCounts), Options{}, 1},
	} {
		say := func(options Options) (string, error) {
			s, err := Fit(c.table, options)
			if err != nil {
				return err.Error(), err
			}
			return strings.Join(s.Notes(), "\n"), nil
		}
		message, _ := say(c.options)
		remedies := remediesIn(t, message, c.options)
		if len(remedies) != c.remedies || message == "" {
			t.Errorf("%s: %q has %d remedies", name, message, len(remedies))
		}
		for _, options := range remedies {
			if after, err := say(options); err != nil || after == message {
				t.Errorf("%s: with %+v, %s", name, options, after)
			}
		}
	}
}

func TestPixelsOfAnotherRangeAreRefused(t *testing.T) {
	images := func(pixels ...float32) *Table { return must.Have(FromImages(pixels, Image{Height: 1, Width: 2})) }
	bytes, shares := must.Have(Fit(images(0, 255, 9, 30), Options{})), must.Have(Fit(images(0, 1, 0.5, 0.2), Options{}))
	for _, c := range []struct {
		schema *Schema
		pixels []float32
		want   string
	}{
		{bytes, []float32{0, 0, 0.5, 1}, "from 0 to 1, but the model takes pixels from 0 to 255"},
		{bytes, []float32{0, 65535}, "from 0 to 65535"},
		{shares, []float32{0, 255, 0, 0}, "from 0 to 255, but the model takes pixels from 0 to 1"},
		{bytes, []float32{0, 0, 1, 0}, ""},
		{bytes, []float32{0.1, 0.5, 2.5, 0}, ""},
		{shares, []float32{0.001, 0, float32(math.NaN()), 1.3}, ""},
	} {
		_, err := c.schema.Transform(images(c.pixels...))
		for _, err := range []error{err, c.schema.CheckPixelRows(c.pixels)} {
			if c.want != "" {
				wantError(t, err, c.want)
			} else if err != nil {
				t.Error(err)
			}
		}
	}
}

func TestAnInputCannotBeTheLabelLater(t *testing.T) {
	table := parse("a,b / 1,0 / 2.5,1")
	s := must.Have(Fit(table, Options{}))
	table.grid().OwnLabel = "b"
	_, err := s.Transform(table)
	if wantError(t, err, `"b" is one of the model's inputs`); !errors.As(err, new(OptionError)) {
		t.Error("it is no OptionError")
	}
}

func TestNoneIsAGapUnlessItIsACategory(t *testing.T) {
	for training, want := range map[string][]Gap{"v / a / b": {{}}, "v / yes / no": {{}}, "v / a / None": nil} {
		if got := must.Have(must.Have(Fit(parse(training), Options{})).Transform(parse("v / None"))).Gaps; !slices.Equal(got, want) {
			t.Errorf("after %q: got the gaps %v", training, got)
		}
	}
}

func TestANilTableIsAnError(t *testing.T) {
	s := must.Have(Fit(cycle(9, "a"), Options{}))
	var none *Table
	second := func(_ any, err error) error { return err }
	for _, err := range []error{
		second(Fit(none, Options{})), second(s.Transform(none)), second(s.IDs(none)), second(s.Labels(none)), second(s.Seen(none)),
		second(s.WithLabels(none, "")), second(none.Labels(Options{})), second(none.WithLabels(nil)),
	} {
		wantError(t, err, "nil")
	}
}

func TestScaledRowsThatCannotFitAreRefused(t *testing.T) {
	const columns, rows = 24, 1 << 23
	values, s := make([]string, maxCategories), &Schema{}
	for i := range values {
		values[i] = strconv.Itoa(i)
	}
	for range columns {
		s.Columns = append(s.Columns, Column{Role: Input, Kind: Category, Categories: values})
	}
	if err := s.Validate(); err != nil {
		t.Fatal(err)
	}
	_, err := s.Transform(must.Have(FromMatrix(make([]uint8, columns), columns)).Select(make([]int, rows)))
	wantError(t, err, "8,388,608 rows", "TB of memory")
}
