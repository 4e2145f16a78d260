package dataset

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

// rowsOf returns n lines, in which each of the columns is one of its choices or, for "#", a number.
func rowsOf(n int, columns ...string) string {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for range n {
		var row []string
		for _, column := range columns {
			choices := strings.Split(column, "/")
			row = append(row, strings.ReplaceAll(choices[random.IntN(len(choices))], "#", strconv.FormatFloat(1+random.Float64(), 'f', 2, 64)))
		}
		text.WriteString(strings.Join(row, ",") + "\n")
	}
	return text.String()
}

func wantNote(t *testing.T, notes []string, part string) {
	t.Helper()
	if all := strings.Join(notes, "\n"); !strings.Contains(all, part) || part == "" && all != "" {
		t.Errorf("the notes are %q, want one with %q", notes, part)
	}
}

func TestTheTableIsFound(t *testing.T) {
	numbers, words := rowsOf(40, "#", "#", "#"), rowsOf(40, "red/green", "flat/round", "edible/poisonous")
	for name, c := range map[string]struct{ text, names, note string }{
		"a name that is a value":     {"colour,shape,poisonous\n" + words, "colour|shape|poisonous", ""},
		"a rare first value":         {"mauve,flat,edible\n" + rowsOf(39, "red/green", "flat/round", "edible/poisonous"), "x1|x2|x3", ""},
		"an unusual first row":       {"a,b,c\nmauve,oval,unknown\n" + rowsOf(39, "red/green", "flat/round", "edible/poisonous"), "a|b|c", ""},
		"a rare word and a number":   {"owl,1.5\n" + rowsOf(39, "cat/dog", "#"), "x1|x2", ""},
		"an outlying first row":      {"900,-40,700\n" + rowsOf(39, "#", "#", "#"), "x1|x2|x3", ""},
		"mostly blank names":         {"a,b,,,\n" + rowsOf(40, "#", "#", "#", "#", "#"), "a|b|Unnamed: 2|Unnamed: 3|Unnamed: 4", ""},
		"a title like such a header": {"Sales,May,,,\na,b,c,d,e\n" + rowsOf(40, "#", "#", "#", "#", "#"), "a|b|c|d|e", "starts on line 2"},
		"uneven years":               {"land,1990,2000,2015\n" + rowsOf(40, "a/b", "15/2500", "40/3000", "7/4000"), "land|1990|2000|2015", ""},
		"doses":                      {"10,30,100,300\n" + rowsOf(40, "#", "#", "#", "#"), "10|30|100|300", "`header=no`"},
		"positions above integers":   {"0,1,2\n" + rowsOf(40, "0/7/9", "4/8/1", "3/5"), "0|1|2", "`header=no`"},
		"positions above words":      {"0,1\n" + rowsOf(40, "a/b", "c/d"), "0|1", "`header=no`"},
		"a series of pandas":         {",0\n" + rowsOf(40, "0/1/2", "#"), "Unnamed: 0|0", ""},
		"a separator hint":           {"sep=,\n" + rowsOf(40, "#", "#", "#", "#"), "x1|x2|x3|x4", "starts on line 2"},
		"wider metadata":             {"Site,Lat,Lon,Height\nx,45.1,8.2,250\na,b,c\n" + numbers, "a|b|c", "starts on line 3"},
		"padded metadata":            {"Site,Lat,Lon,Height\nx,45.1,8.2,250\na,b,c,\n" + rowsOf(40, "#", "#", "#", ""), "a|b|c", "starts on line 3"},
		"metadata set apart":         {"Site,Lat,Lon\nx,45.1,8.2\n\na,b,c\n" + numbers, "a|b|c", "starts on line 4"},
		"three lines of header":      {"a,b,c\nHow far?,How long?,How often?\n{q1},{q2},{q3}\n" + numbers, "a|b|c", "line 3, which belongs to the header"},
		"questions above words":      {"a,b,c\nWhich colour?,Which shape?,Did it harm?\n" + words, "a|b|c", "line 2, which belongs"},
		"one unit":                   {"a,b,c\n,mm,\n" + numbers, "a|b|c", "line 2, which belongs"},
		"Ctrl-Z":                     {"a,b,c\n" + numbers + "\x1a", "a|b|c", "ends above line 42"},
		"Ctrl-Z after a cell":        {"a,b,c\n" + strings.TrimSpace(numbers) + "\x1a", "a|b|c", "ends above line 42"},
		"a last comment":             {"a,b,c\n" + words + "# end, at last\n", "a|b|c", "ends above line 42"},
		"a count of rows":            {"a,b,c\n" + numbers + "(40 rows)\n\n", "a|b|c", "ends above line 42"},
		"padded notes":               {"a,b,c\n" + words + ",,\nSource,,\nMade in May,,\n", "a|b|c", "ends above line 43"},
	} {
		t.Run(name, func(t *testing.T) {
			table := must.Get(readText(c.text, Options{}))(t)
			if got := strings.Join(table.Names(), "|"); got != c.names || table.Len() != 40 {
				t.Errorf("%d rows under %s", table.Len(), got)
			}
			wantNote(t, table.Notes(), c.note)
		})
	}
}

func TestWhatIsLikeARowStaysOne(t *testing.T) {
	for text, want := range map[string]string{
		"k,a,b\nx,1,2\ny,3,4\nz,,\n":       "k|a|b / x|1|2 / y|3|4 / z||",
		"k,a\n#f00,1\n#0f0,2\n":            "k|a / #f00|1 / #0f0|2",
		"a,k\n1,x\n2,\"y\n\n# the end\"\n": "a|k / 1|x / 2|y\n\n# the end",
	} {
		table, err := readText(text, Options{})
		wantTable(t, table, err, want)
	}
	_, err := readText("k,a,b\nx,1,2\ny,3,4\nz", Options{})
	wantError(t, err, "line 4: the row has 1 column")
}

func TestRowNamesAreIDs(t *testing.T) {
	for _, text := range []string{"a\tb\nx\t5\t0\ny\t7\t3\nz\t0\t1\n", "a b\n1 5 0\n2 7 3\n3 0 1\n"} {
		schema := must.Have(feature.Fit(must.Have(readText(text, Options{})), feature.Options{}))
		if got := schema.Names(feature.Input); !slices.Equal(got, []string{"a", "b"}) || schema.Columns[0].Kind != feature.Identifier {
			t.Errorf("%q has the inputs %q", text, got)
		}
	}
}

func TestSayingThatThereIsAHeaderLosesNoRow(t *testing.T) {
	for text, want := range map[string]string{
		"id,,,\n1,2,3,4\n2,3,4,5\n":        "id|Unnamed: 1|Unnamed: 2|Unnamed: 3 / 1|2|3|4 / 2|3|4|5",
		"Sales,,\nland,2019,2020\nx,3,4\n": "land|2019|2020 / x|3|4",
		"Sales\n7,3,5\n1,2,4\n":            "7|3|5 / 1|2|4",
	} {
		table, err := readText(text, Options{Header: "yes"})
		wantTable(t, table, err, want)
	}
}

func TestAModelPicksItsHeaderAmongSeveral(t *testing.T) {
	rows := rowsOf(20, "#", "#")
	schema := must.Have(feature.Fit(must.Have(readText("a,b\n"+rows, Options{})), feature.Options{}))
	if table := must.Have(readText("Report,final\nB,A\n"+rows, Options{Schema: schema})); table.Names()[0] != "B" || table.Len() != 20 {
		t.Errorf("got %s", show(table))
	}
}

func TestSkipping(t *testing.T) {
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		text := strings.ReplaceAll("7,\"open\n\n8,9\na,b\n1,2\n3,4\n5,6\n\n7\n", "\n", lineEnd)
		options := Options{Skip: 3, SkipFooter: 3}
		table, err := readText(text, options)
		wantTable(t, table, err, "a|b / 1|2 / 3|4")
		options.Stdin = iotest.OneByteReader(strings.NewReader(text))
		if rows := must.Have(stream([]string{"-"}, options)); !slices.Equal(rows, showRows(table)) || table.Where(1) != "standard input, line 6" {
			t.Errorf("streams as %q, and the last row is at %s", rows, table.Where(1))
		}
	}
	array := string(npyFile("|u1", false, "4,", "\x01\x02\x03\x04"))
	table, err := readText(array, Options{Skip: 1, SkipFooter: 1})
	wantTable(t, table, err, "x1 / 2 / 3")
	for _, text := range []string{array, "a\n1\n"} {
		_, err = readText(text, Options{Skip: 3, SkipFooter: 1})
		wantError(t, err, "no rows but those")
	}
	wantError(t, Options{Skip: -1}.Check(), "`skip=-1`")
}

func TestAFooterOfALargeFile(t *testing.T) {
	const rows = 700_000
	text := "a,b\n" + strings.Repeat("1.5,2\n", rows) + "Total,1400000\n\nSource: us\n"
	for skipped, want := range map[int]int{0: rows, 3: rows, 400_003: rows - 400_000} {
		if table := must.Have(readText(text, Options{SkipFooter: skipped})); table.Len() != want {
			t.Errorf("without %d lines there are %d rows", skipped, table.Len())
		}
	}
}

func TestEmptyRowsKeepResultsInLine(t *testing.T) {
	const text = "a,b\n1,2\n,\n\n,\n3,4\n,\n,\n"
	table, err := readText(text, Options{})
	wantTable(t, table, err, "a|b / 1|2 / 3|4")
	schema := must.Have(feature.Fit(table, feature.Options{}))
	table, err = readText(text, Options{Schema: schema, EmptyRows: "skip"})
	wantTable(t, table, err, "a|b / 1|2 / 3|4")
	table, err = readText(text, Options{Schema: schema})
	wantTable(t, table, err, "a|b / 1|2 / | / | / 3|4")
	wantNote(t, table.Notes(), "line 3 is empty")
	rows := must.Have(stream([]string{"-"}, Options{Schema: schema, Stdin: iotest.OneByteReader(strings.NewReader(text))}))
	if !slices.Equal(rows, showRows(table)) || table.Where(2) != "standard input, line 5" {
		t.Errorf("streams as %q, and row 2 is at %s", rows, table.Where(2))
	}
}

func TestCategoriesKeepTheirSpelling(t *testing.T) {
	const text = "a;b;c\n1,10;1,10;1,10\n1,1;2;2\n"
	table, err := readText(text, Options{Label: "a", Type: []string{"2=category"}})
	wantTable(t, table, err, "a|b|c / 1.10|1.10|1.1 / 1.1|2|2")
	schema := must.Have(feature.Fit(table, feature.Options{Label: "a", Type: []string{"1-2=category"}}))
	table, err = readText("c,b,a\n1.10,1.10,1.10\n", Options{Schema: schema})
	wantTable(t, table, err, "c|b|a / 1.1|1.10|1.10")
	table, err = readText(text, Options{KeepSpelling: true})
	wantTable(t, table, err, "a|b|c / 1.10|1.10|1.10 / 1.1|2|2")
}

func TestTransposedLabelsKeepTheirSpelling(t *testing.T) {
	table, err := readText(",2.50,b\ng1,1.10,2\nVersion,1.10,1.1\ng2,3.0,4\n", Options{Transpose: true, Label: "version"})
	wantTable(t, table, err, "Unnamed: 0|g1|Version|g2 / 2.50|1.1|1.10|3 / b|2|1.1|4")
}

func TestTransposing(t *testing.T) {
	for text, want := range map[string]string{
		"gene,s1,s2\ng1,1,2\ng2,3,4\n":                                            "gene|g1|g2 / s1|1|3 / s2|2|4",
		"s1\ts2\ng1\t1\t2\ng2\t3\t4\n":                                            "Unnamed: 0|g1|g2 / s1|1|3 / s2|2|4",
		"Counts\n,s1,s2\nkind,ill,well\ng1,1,\n":                                  "Unnamed: 0|kind|g1 / s1|ill|1 / s2|well|",
		"gene,about,s1,s2\ng1,big,1,2\ng2,small,3,4\n":                            "gene|g1|g2 / s1|1|3 / s2|2|4",
		"heat;1,5;2,5\nflow;300;400\n":                                            "heat|flow / 1.5|300 / 2.5|400",
		"1,2,3\n4,5,6\n":                                                          "x1|x2 / 1|4 / 2|5 / 3|6",
		string(npyFile("<f4", false, "1, 2", "\xcd\xcc\xcc\x3d\x00\x00\x00\x40")): "x1 / 0.1 / 2",
	} {
		table, err := readText(text, Options{Transpose: true})
		wantTable(t, table, err, want)
		if rows := must.Have(stream([]string{"-"}, Options{Transpose: true, Stdin: strings.NewReader(text)})); !slices.Equal(rows, showRows(table)) {
			t.Errorf("%q streams as %q", text, rows)
		}
	}
	table := must.Have(readText("gene,s1,s2\ng1,1,2\ng2,3,4\n", Options{Transpose: true}))
	if inputs := must.Have(feature.Fit(table, feature.Options{})).Names(feature.Input); len(inputs) != 2 || table.Where(1) != "standard input, column 3" {
		t.Errorf("the inputs are %q, and row 1 is from %s", inputs, table.Where(1))
	}
}

// However a table is dressed, it reads as the plain one does, in training and under its own schema.
func TestDressedTablesReadAsPlainOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kinds := append(rapid.SliceOfN(rapid.SampledFrom([]string{"#", "red/green/c1", "2024-01-31/2024-02-01", "3/14/159"}), 1, 6).Draw(t, "columns"), "#", "#")
		var names []string
		for i := range kinds {
			names = append(names, fmt.Sprint("c", i))
		}
		body := rowsOf(rapid.IntRange(12, 40).Draw(t, "rows"), kinds...)
		plain := must.Have(readText(strings.Join(names, ",")+"\n"+body, Options{Header: "yes"}))
		padding := strings.Repeat(",", len(kinds)-1)
		pick := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
		text := pick("title", "", "Sales\n", "Sales"+padding+"\n"+padding+"\n", "# a\n# b\n", "Sales\nMade,2024\n\n") + strings.Join(names, ",") + "\n" + body +
			pick("footer", "", "\n", padding+"\n", "# end\n", "\nSource"+padding+"\n", "\x1a")
		text = strings.NewReplacer(",", pick("delimiter", ",", ";", "\t", "|"), "\n", pick("line end", "\n", "\r\n", "\r")).Replace(text)
		for _, schema := range []*feature.Schema{nil, must.Have(feature.Fit(plain, feature.Options{}))} {
			if table, err := readText(text, Options{Schema: schema}); err != nil || show(table) != show(plain) {
				t.Fatalf("%q gives %v", text, err)
			}
		}
	})
}

// Whatever small file is read with whatever options, nothing panics and a stream has as many rows.
func TestStreamsAgreeOnAnyText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows")
	token := rapid.SampledFrom([]string{",", ",", ",", "\n", "\n", "\n", "\r\n", "1", "0", "2.5", "2020", "a", "b c", "# ", `"`, "\t", "NA", "Total", "\x1a"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(token, 0, 60).Draw(t, "tokens"), "")
		options := Options{
			Skip: rapid.IntRange(0, 1).Draw(t, "skip"), SkipFooter: rapid.IntRange(0, 1).Draw(t, "footer"), Transpose: rapid.Bool().Draw(t, "transpose"),
			Header: rapid.SampledFrom([]string{"", "yes", "no"}).Draw(t, "header"), EmptyRows: rapid.SampledFrom([]string{"keep", "skip"}).Draw(t, "empty"),
		}
		must.Have(0, os.WriteFile(path, []byte(text), 0o600))
		table, err := Read(path, options)
		if rows, streamErr := stream([]string{path}, options); err == nil && (streamErr != nil || len(rows) != table.Len()) {
			t.Fatalf("%q has %d rows, but streams as %q", text, table.Len(), rows)
		}
	})
}
