package dataset

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func TestJSONLinesAsPeopleWriteThem(t *testing.T) {
	const plain = "a|b / 1|x / 2.5|"
	for _, c := range []struct{ text, want string }{
		{`{"a":1,"b":"x"}` + "\n" + `{"a":2.5,"b":null}`, plain},
		{"\ufeff\n { \"a\" : 1, \"b\": \"\\u0078\"}\r\n\r\n{\"a\": 25e-1}\r\n", plain},
		{`{"a":"1","b":"x"}` + "\n" + `{"b":NaN,"a":2.5}`, plain},
		{string(gzipped([]byte(`{"a":1,"b":"x"}` + "\n" + `{"a":2.5}`))), plain},
		{"\xff\xfe{\x00\"\x00a\x00\"\x00:\x001\x00}\x00", "a / 1"},
		{`{"a":-Infinity,"b":"NaN Infinity"}`, "a|b / -Inf|NaN Infinity"},
		{`{"id":12345678901234567891,"on":true,"site":{"x":1,"v":[2,3]}}`, "id|on|site.x|site.v.0|site.v.1 / 12345678901234567891|true|1|2|3"},
		{"{a},b\n1,2\n", "{a}|b / 1|2"},
	} {
		table, err := readText(c.text, Options{})
		wantTable(t, table, err, c.want)
	}
	table, err := Read(save(t, t.TempDir(), "x.jsonl", []byte("title\n"+`{"a":1.10,"b":1.10}`+"\nend\n")), Options{Skip: 1, SkipFooter: 1, Label: "b"})
	wantTable(t, table, err, "a|b / 1.1|1.10")
}

func TestBadJSONLinesAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		`{"a":1`: "cut short", `{"a":1}{"a":2}`: "more text", `[1]`: "want an object", `{"a":1,"a":2}`: `"a" is there twice`,
		`{"a":01}`: "not JSON at byte 7", "{\"a\":\"\xff\"}": "UTF-8", `{"a":[1}}`: "not JSON", strings.Repeat(`{"abc":`, 5000): "limit",
	} {
		_, err := readText(`{"a":0}`+"\n\n"+line+"\n", Options{})
		wantError(t, err, "standard input, line 3", want)
	}
}

func TestJSONLinesWithALateKey(t *testing.T) {
	text := strings.Repeat(`{"a":1.5}`+strings.Repeat(" ", 1000)+"\n", 3000) + `{"b":2}`
	table := must.Get(readText(text, Options{}))(t)
	wantTable(t, table.Select([]int{0, 3000}), nil, "a|b / 1.5| / |2")
	_, err := stream([]string{save(t, t.TempDir(), "x", []byte(text))}, Options{KeepSpelling: true})
	wantError(t, err, "line 3001", `"b"`)
}

func TestJSONLinesComeBackAsTheyWere(t *testing.T) {
	word := rapid.StringMatching(`[=0-9]?[a-cé"\\\n<]{0,4}[x1]`)
	rapid.Check(t, func(t *rapid.T) {
		var text bytes.Buffer
		for range rapid.IntRange(1, 5).Draw(t, "rows") {
			must.Have(0, json.NewEncoder(&text).Encode(map[string]any{
				"word": strings.TrimSpace(word.Draw(t, "word")), "number": rapid.Ptr(rapid.Float64(), true).Draw(t, "number"), "truth": rapid.Bool().Draw(t, "truth"),
			}))
		}
		table := must.Have(readText(text.String(), Options{KeepSpelling: true}))
		got, want := json.NewDecoder(bytes.NewReader(must.Have(encode("x.jsonl", table)))), json.NewDecoder(&text)
		for want.More() {
			var a, b any
			if must.Have(0, want.Decode(&b)); got.Decode(&a) != nil || !reflect.DeepEqual(a, b) {
				t.Fatalf("got %v, want %v", a, b)
			}
		}
	})
}

// faultsOf streams text, and spells each row or else its fault.
func faultsOf(t *testing.T, in io.Reader, schema *feature.Schema) (rows []string) {
	r := must.Get(Open([]string{"-"}, Options{Stdin: in, Schema: schema, KeepBadRows: true}))(t)
	for chunk, err := r.Next(); err != io.EOF; chunk, err = r.Next() { //nolint:errorlint // Next returns it bare
		for i, row := range showRows(must.Get(chunk, err)(t)) {
			if err := Fault(chunk, i); err != nil {
				row = strings.TrimPrefix(strings.SplitN(err.Error(), ":", 2)[0], "standard input, ")
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func TestBadRowsAreKeptHoweverTheyArrive(t *testing.T) {
	schema := must.Get(feature.Fit(must.Get(readText("a,b\n1,x\n2,y\n3,x\n4,y\n", Options{}))(t), feature.Options{}))(t)
	for text, want := range map[string]string{
		"a,b\n1,x\n2\n3,y,z\n4,\xff\n5,y\n":                     "1|x / line 3 / line 4 / line 5, column 2 / 5|y",
		"a,b\n1,x\n2,\"y\n3,x\n4,\"y\"\n5,\"x\ny\"\n6,\"x\n":    "1|x / line 3, column 2 / 3|x / 4|y / 5|x\ny / line 8, column 2",
		"a,b\n1,x\n,\n2\n3,y\n":                                 "1|x / | / line 4 / 3|y",
		"{\"a\":1,\n{\"a\":2,\"b\":\"x\"}\noops\n\n{\"a\":3}\n": "line 1 / 2|x / line 3 / 3|",
		"{\"a\":1}\n": `line 1 lacks the key "b", which the model needs; null is a gap`,
	} {
		for _, in := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got := strings.Join(faultsOf(t, in, schema), " / "); got != want {
				t.Errorf("%q through %T:\ngot  %q\nwant %q", text, in, got, want)
			}
		}
	}
}
