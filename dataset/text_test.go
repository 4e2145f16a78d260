package dataset

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func TestDialectsReadAlike(t *testing.T) {
	const clean = "name,size,cost\nab c,1.5,-2\nd,3,1200.25\n"
	for name, text := range map[string]string{
		"clean":              clean,
		"no last line end":   strings.TrimSpace(clean),
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark":    "\ufeff" + clean,
		"UTF-16":             must.Have(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"gzip":               string(gzipped([]byte(clean))),
		"tabs":               strings.ReplaceAll(clean, ",", "\t"),
		"bars":               strings.ReplaceAll(clean, ",", " | "),
		"semicolons":         strings.ReplaceAll(clean, ",", ";"),
		"decimal commas":     "name;size;cost\nab c;1,5;-2\nd;3;1.200,25\n",
		"quoted commas":      "name,size,cost\nab c,\"1,5\",-2\nd,3,\"1200,25\"\n",
		"tabs and commas":    "name\tsize\tcost\nab c\t1,5\t−2\nd\t3\t1 200,25\n",
		"money":              "name,size,cost\nab c,150%,($2.00)\nd,3,\"$1,200.25\"\n",
		"all quoted":         "\"name\",\"size\",\"cost\"\n\"ab c\",\"1.5\",\"-2\"\n\"d\",\"3\",\"1200.25\"\n",
		"aligned, quoted":    " name size   cost\n\"ab c\" 1.5 -2  \nd 3.\t1200.25\n",
		"aligned":            "name  size  cost\nab c  1.5   -2\nd     3     1200.25\n",
		"title":              "Sales\n\n" + clean,
		"title with a comma": "Sales, by name\n" + clean,
		"title as wide":      "Sales, by name, in May\n\n" + clean,
		"padded title":       "Sales,,\nMade,2024-01-31,\n,,\n" + clean,
		"separator hint":     "sep=,\n" + clean,
		"comments":           "# one, two, three\n# four\n" + clean,
		"commented header":   "# " + clean,
		"empty rows":         "\nname,size,cost\n\nab c,1.5,-2\n,,\n  \nd,3,1200.25\n\n,,\n",
		"margins":            ",name,size,,cost,,\n,ab c,1.5,,-2,,\n,d,3,,1200.25\n",
		"trailing commas":    "name,size,cost\nab c,1.5,-2,\nd,3,1200.25,\n",
		"units":              "name,size,cost\n,mm,EUR\nab c,1.5,-2\nd,3,1200.25\n",
		"totals":             clean + "Total,4.5,1198.25\n",
		"joined files":       "name,size,cost\nab c,1.5,-2\nname,size,cost\nd,3,1200.25\n",
	} {
		t.Run(name, func(t *testing.T) {
			table, err := readText(text, Options{})
			wantTable(t, table, err, "name|size|cost / ab c|1.5|-2 / d|3|1200.25")
		})
	}
}

func TestHeadersAndMarks(t *testing.T) {
	for text, want := range map[string]string{
		"1,2,3\n4,5,6\n":                        "x1|x2|x3 / 1|2|3 / 4|5|6",
		"0,1,2\n3,4,5\n":                        "x1|x2|x3 / 0|1|2 / 3|4|5",
		"1,2\n":                                 "x1|x2 / 1|2",
		"7\n8\n":                                "x1 / 7 / 8",
		"1,5;2,5\n3,5;4,5\n":                    "x1|x2 / 1.5|2.5 / 3.5|4.5",
		"v\n1,5\n2,5\n":                         "v / 1.5 / 2.5",
		"v\n1\n\"\"\n2\n":                       "v / 1 /  / 2",
		"city\nNew York\nSan Juan\n":            "city / New York / San Juan",
		"2,6,x\n1,2,3,4,5,6,7\n7,6,5,4,3,2,1\n": "x1|x2|x3|x4|x5|x6|x7 / 1|2|3|4|5|6|7 / 7|6|5|4|3|2|1",
		"a,1\nb,2\n":                            "x1|x2 / a|1 / b|2",
		"a,x\nb,x\nc,y\n":                       "x1|x2 / a|x / b|x / c|y",
		"a,NA\nb,2\n":                           "x1|x2 / a|NA / b|2",
		"1,oops,3\n4,5,6\n":                     "x1|x2|x3 / 1|oops|3 / 4|5|6",
		"a,,\nb,2,3\nc,4,5\n":                   "x1|x2|x3 / a|| / b|2|3 / c|4|5",
		"1,,3,,\n4,,6,,\n":                      "x1|x2|x3 / 1||3 / 4||6",
		"|A title\n1, a\n2, b\n":                "x1|x2 / 1|a / 2|b",
		"0,1,2\n.5,.25,1\n":                     "0|1|2 / 0.5|0.25|1",
		"land,2019,2020,2021\nx,5,9,7\n":        "land|2019|2020|2021 / x|5|9|7",
		",a,a\n0,5,6\n":                         "Unnamed: 0|a|a.1 / 0|5|6",
		"\"a\" \"b\"\n\"1\" 5 6\n\"2\" 7 8":     "Unnamed: 0|a|b / 1|5|6 / 2|7|8",
		"# a b\n1 2\n3 4\n":                     "a|b / 1|2 / 3|4",
		"id,v\n007,12345678901234567890\n":      "id|v / 007|12345678901234567890",
		"a,b\n\"1,200\",3\n950,4\n":             "a|b / 1200|3 / 950|4",
		"a;b\n1,200;3\n2,125;4\n":               "a|b / 1.2|3 / 2.125|4",
		"a;b\n1.200;0,5\n950;4\n":               "a|b / 1200|0.5 / 950|4",
		"a,b\n5\" nail,1\n6\" nail,2\n":         "a|b / 5\" nail|1 / 6\" nail|2",
		"k,v\nMale,1\nTotal,7\n":                "k|v / Male|1 / Total|7",
		"t,v\n2024-01-31 10:00,1\n":             "t|v / 2024-01-31 10:00|1",
		"2024-01-31,a\n2024-02-01,b\n":          "x1|x2 / 2024-01-31|a / 2024-02-01|b",
	} {
		t.Run(text, func(t *testing.T) {
			table, err := readText(text, Options{})
			wantTable(t, table, err, want)
		})
	}
}

func TestOptionsOverrideGuesses(t *testing.T) {
	table, err := readText("1:2\n1.500:\xe9\n", Options{Header: "yes", Delimiter: ":", Decimal: "comma", Encoding: "latin1"})
	wantTable(t, table, err, "1|2 / 1500|é")
	table, err = readText("a,b\n1.50,1.50\n", Options{ID: []string{"b"}})
	wantTable(t, table, err, "a|b / 1.5|1.50")
	wantError(t, Options{Color: "blue", ImageSize: "0", Encoding: "x"}.Check(), "`color", "`image-size", "`encoding")
}

func TestBadTextIsNamed(t *testing.T) {
	long := strings.Repeat("1,2\n", 200_000)
	for _, c := range [][2]string{
		{"", "is empty"},
		{"\n  \n", "is empty"},
		{"a,b\n", "has no rows"},
		{"a,b\n1,2\n3\n4,5\n", "line 3: the row has 1 column, but the header has 2"},
		{"1,2\n3,4,5\n6,7,8\n", "line 2: the row has 3 columns, but the rows above have 2"},
		{"1\n3,4,5\n6,7,8\n", "line 2: the row has 3 columns"},
		{"x,1\ny,2,3\nz,4,5\n", "line 2: the row has 3 columns"},
		{"a,b\n1,2,3\n4,5,6\n", "line 2: the row has 3 columns"},
		{"a,b,c\n1,2\n4,5\n", "line 2: the row has 2 columns"},
		{"a,b,c\n1,2\n4,5,6\n7,8,9\n", "line 2: the row has 2 columns"},
		{"a,b\n\"x\ny\",1\n\n" + long + "5\n", "line 200005: the row has 1 column"},
		{"a,b\n1,2\n3,\"x\n5,6\n", "line 3, column 2: a quote opens here"},
		{"a,b\n1,2\n3,\"x\n5,\"y\"\n", "line 3, column 2: a quote opens here"},
		{"a,b\n1,caf\xe9\n", "line 2, column 2: the text is not UTF-8"},
		{"a\tb\n1,200\t3\n950\t4\n", "pass `decimal="},
		{"a\x00b\x00", "is not text"},
		{"[\n  {\n    \"a\": 1,\n", "is a JSON array"},
		{"[[1, 2],\n [3, 4]]", "is a JSON array"},
		{string(gzipped([]byte(long))[:200]), "is cut short"},
	} {
		_, err := readText(c[0], Options{})
		wantError(t, err, "standard input", c[1])
	}
}

func TestDecimalCommasMayComeLate(t *testing.T) {
	table := must.Have(readText("a;b\n"+strings.Repeat("1;2\n", 1<<20)+"1;2,5\n", Options{}))
	if got := table.Number(table.Len()-1, 1); got != 2.5 {
		t.Errorf("got %v, want 2.5", got)
	}
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	cell := rapid.StringMatching(`[a-z]([a-z ,;"\n\t|é]{0,6}[a-z"])?`)
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(2, 5).Draw(t, "width")
		records := rapid.SliceOfN(rapid.SliceOfN(cell, width, width), 1, 8).Draw(t, "records")
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma = rapid.SampledFrom([]rune{',', ';', '\t'}).Draw(t, "delimiter")
		must.Have(0, w.WriteAll(records))
		var want []string
		for _, record := range records {
			want = append(want, strings.Join(record, "|"))
		}
		got, err := stream([]string{"-"}, Options{Stdin: iotest.OneByteReader(&text), Header: "no", Delimiter: string(w.Comma)})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestPiecesSplitBetweenRecords(t *testing.T) {
	var text strings.Builder
	const rows = 120_000
	for i := range rows {
		fmt.Fprintf(&text, "%d, \"one\r\n\"\"two\"\"\",5\"\r\n", i)
	}
	table := must.Have(readText(text.String(), Options{}))
	for i, row := range showRows(table) {
		if want := fmt.Sprintf("%d|one\r\n\"two\"|5\"", i); row != want {
			t.Fatalf("row %d is %q", i, row)
		}
	}
	if got, want := table.Where(rows-1), fmt.Sprintf("standard input, line %d", 2*rows-1); got != want || table.Len() != rows {
		t.Errorf("the last of %d rows is at %s, want %s", table.Len(), got, want)
	}
}

// Each line is sent only after the last one's answer, so waiting for more would hang.
func TestChunksOfWideRowsHoldManyRows(t *testing.T) {
	line := strings.Repeat("0.1234,", 3999) + "1\n"
	reader := must.Have(Open([]string{save(t, t.TempDir(), "wide.csv", []byte(strings.Repeat(line, 100)))}, Options{}))
	defer reader.Close() //nolint:errcheck // only read
	if rows := must.Have(reader.Next()).Len(); rows < 50 {
		t.Errorf("the first chunk has %d rows", rows)
	}
}

func TestAPipeIsAnsweredLineByLine(t *testing.T) {
	schema := must.Have(feature.Fit(must.Have(readText("a;b;k\n1,5;2;x\n2;3;y\n", Options{})), feature.Options{}))
	for name, lines := range map[string][]string{
		"header":    {"A title\nb;a;k\n2;1,500;x\n", "3;2,5;y\n"},
		"no header": {"1,500;2;x\n", "2,5;3;y\n"},
		"commas":    {"1.5,2,x\r\n", "2.5,3,y\r\n"},
	} {
		in, out := io.Pipe()
		answered := make(chan struct{})
		go func() {
			for _, line := range lines {
				must.Have(io.WriteString(out, line))
				<-answered
			}
		}()
		r := must.Have(Open([]string{"-"}, Options{Stdin: in, Schema: schema}))
		for i, want := range []string{"1.5", "2.5"} {
			chunk := must.Have(r.Next())
			if got := must.Have(schema.Seen(chunk))(0, 0); chunk.Len() != 1 || got != want {
				t.Errorf("%s: chunk %d is %s", name, i, show(chunk))
			}
			answered <- struct{}{}
		}
	}
}

func BenchmarkReadCSV(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, digits := range map[string]int{"whole": 0, "short": 3, "full": -1} {
		var text []byte
		for i := range 2_000_000 {
			text = append(strconv.AppendFloat(text, 100*random.NormFloat64(), 'f', digits, 64), ",,,,,,,,,\n"[i%10])
		}
		path := save(b, b.TempDir(), "rows.csv", text)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				must.Have(Read(path, Options{}))
			}
		})
	}
}
