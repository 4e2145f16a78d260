package dataset

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/opaque"
)

// These tests read public files, which are not part of the repository.

func glob(t *testing.T, pattern string) []string {
	paths := must.Have(filepath.Glob(shared(t, pattern)))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return paths
}

func TestPublicTables(t *testing.T) {
	const air = "Date Time"
	for name, want := range map[string]struct {
		rows, inputs int
		leftOut      string
	}{
		"AirQualityUCI.csv": {9357, 13, air}, "adult.data": {32561, 15, ""}, "adult.test": {16281, 15, ""},
		"auto-mpg.data": {398, 8, "car_name"}, "penguins.csv": {344, 8, ""}, "winequality-red.csv": {1599, 12, ""},
		"penguins_raw.csv": {344, 13, "Sample Number Individual ID Date Egg Comments"},
		"titanic.csv":      {891, 8, "PassengerId Name Ticket Cabin"},
	} {
		s := must.Have(feature.Fit(must.Have(Read(shared(t, "tables/"+name), Options{})), feature.Options{Missing: []string{"-200"}}))
		if leftOut := strings.Join(s.Names(feature.Ignored), " "); s.Rows != want.rows || len(s.Inputs()) != want.inputs || leftOut != want.leftOut {
			t.Errorf("%s: %d rows and %d inputs, without %s", name, s.Rows, len(s.Inputs()), leftOut)
		}
	}
}

func TestFormsOfOneTableReadAlike(t *testing.T) {
	if show(must.Have(Read(shared(t, "tables/titanic.csv"), Options{}))) != show(must.Have(Read(shared(t, "tables/titanic.parquet"), Options{}))) {
		t.Error("Titanic differs between CSV and Parquet")
	}
	text, book := must.Have(Read(shared(t, "tables/AirQualityUCI.csv"), Options{})), must.Have(Read(shared(t, "tables/AirQualityUCI.xlsx"), Options{}))
	_, err := feature.Fit(text, feature.Options{})
	wantError(t, err, "`missing=-200`", "`not-missing=-200`")
	s := must.Have(feature.Fit(text, feature.Options{Missing: []string{"-200,0"}}))
	a, b := must.Have(s.Transform(text)), must.Have(s.Transform(book))
	// The CSV holds the workbook's values rounded.
	if !slices.Equal(a.Gaps, b.Gaps) || !slices.EqualFunc(a.Values, b.Values, func(x, y float32) bool { return math.Abs(float64(x-y)) < 0.02 }) {
		t.Error("air quality differs between CSV and xlsx")
	}
	for _, table := range []*feature.Table{text, book} {
		if rows, column := s.Chronology(table); column != "Date" || !slices.IsSorted(rows) {
			t.Errorf("%s is out of order by %q", opaque.Open(table).Name, column)
		}
	}
}

// Any part of a plain table of measurements must fit without a question, and whole.
func TestMeasurementsRaiseNoDoubt(t *testing.T) {
	for _, path := range append(glob(t, "anomaly/*.csv"), glob(t, "optdigits/*.t??")...) {
		table := must.Have(Read(path, Options{}))
		last := len(table.Names()) - 1
		normal := slices.DeleteFunc(sequence(0, table.Len()), func(row int) bool { return row%5 >= 3 || table.Number(row, last) != 0 })
		for _, part := range []*feature.Table{table, table.Select(normal), table.Slice(0, 100), table.Slice(100, 130)} {
			s, err := feature.Fit(part, feature.Options{})
			if err != nil || s.Width() != last+1 {
				t.Fatalf("%d rows of %s: %v", part.Len(), path, err)
			}
			if worst := slices.Max(must.Have(s.Transform(table)).Values); worst > 1e6 {
				t.Errorf("fitted on %d rows, %s scales to %v", part.Len(), path, worst)
			}
		}
	}
}

func TestCSVSpectrum(t *testing.T) {
	for _, path := range glob(t, "formats/csv-spectrum/csvs/*.csv") {
		var want []map[string]string
		must.Have(0, json.Unmarshal(must.Have(os.ReadFile(strings.NewReplacer("csvs", "json", ".csv", ".json").Replace(path))), &want))
		table := must.Have(Read(path, Options{}))
		if table.Len() != len(want) || len(table.Names()) != len(want[0]) {
			t.Fatalf("%s reads as %s", path, show(table))
		}
		for row, record := range want {
			for column, name := range table.Names() {
				if value, ok := record[name]; !ok || table.Text(row, column) != value {
					t.Errorf("%s: %s is %q, want %q", path, name, table.Text(row, column), value)
				}
			}
		}
	}
}

func TestNPYFiles(t *testing.T) {
	for _, path := range append(glob(t, "formats/npy/*2x3_*.npy"), glob(t, "formats/npy/*.npz")...) {
		want := "x1|x2|x3 / 0|1|2 / 3|4|5"
		if strings.Contains(path, "forder") { // these hold the same bytes as their twins in C order
			want = "x1|x2|x3 / 0|2|4 / 1|3|5"
		}
		table, err := Read(path, Options{})
		wantTable(t, table, err, want)
	}
}

func TestParquetFiles(t *testing.T) {
	firstRows := map[string]string{
		"alltypes_plain":            "4|true|0|0|0|0|0|0|03/01/09|0|2009-03-01 00:00:00",
		"fixed_length_decimal":      "1 / 2 / 3",
		"int32_decimal":             "1 / 2 / 3",
		"int64_decimal":             "1 / 2 / 3",
		"float16_nonzeros_and_nans": " / 1 / -2 /  / 0 / -1 / 0 / 2",
		"lz4_raw_compressed":        "1593604800|abc|42 / 1593604800|def|7.7",
		"rle_boolean_encoding":      "true / false /  / true / true",
	}
	for _, path := range glob(t, "formats/parquet/*.parquet") {
		name := strings.TrimSuffix(filepath.Base(path), ".parquet")
		table, err := Read(path, Options{})
		if name == "list_columns" {
			wantError(t, err, "lists of unequal length")
			continue
		}
		rows := showRows(must.Have(table, err))
		if got := strings.Join(rows, " / "); !strings.HasPrefix(got, firstRows[name]) {
			t.Errorf("%s starts %.100s", name, got)
		}
		expected, err := os.ReadFile(strings.TrimSuffix(path, ".parquet") + "_expect.csv")
		if err != nil {
			continue
		}
		for i, record := range must.Have(csv.NewReader(strings.NewReader(string(expected))).ReadAll())[1:] {
			if want := strings.Join(record, "|"); rows[i] != want {
				t.Fatalf("%s, row %d: got %s, want %s", name, i, rows[i], want)
			}
		}
	}
}

// A file may start and end at any row, with or without its header.
func TestNoRowOfAPublicTableIsTakenForAHeaderOrAFooter(t *testing.T) {
	for _, path := range slices.Concat(glob(t, "anomaly/*.csv"), glob(t, "tables/[ptw]*.csv"), glob(t, "tables/adult.data")) {
		lines := slices.Collect(strings.Lines(string(must.Have(os.ReadFile(path)))))
		whole := must.Have(Read(path, Options{}))
		var header []string
		if opaque.Open(whole).HasNames {
			header, lines = lines[:1], lines[1:]
		}
		for from := range min(whole.Len()-60, 250) {
			rows := []int{3, 12, 60}[from%3]
			for _, top := range [][]string{nil, header} {
				table, err := readText(strings.Join(slices.Concat(top, lines[from:from+rows]), ""), Options{})
				if err != nil || table.Len() != rows {
					t.Errorf("%d rows of %s from %d, under %d lines: %v", rows, path, from, len(top), err)
				}
			}
		}
	}
}
