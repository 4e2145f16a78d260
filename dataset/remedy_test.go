package dataset

import (
	"image/color"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

var remedyPattern = regexp.MustCompile("`([a-z-]+)=\"?([^`\"]+)\"?`")

func withRemedy(t *testing.T, o Options, name, value string) Options {
	count, _ := strconv.Atoi(value)
	switch name {
	case "skip":
		o.Skip = count
	case "skip-footer":
		o.SkipFooter = count
	case "ignore":
		o.Ignore = []string{value}
	default:
		setting := map[string]*string{"header": &o.Header, "decimal": &o.Decimal, "encoding": &o.Encoding, "image-size": &o.ImageSize, "empty-rows": &o.EmptyRows}[name]
		if setting == nil {
			t.Fatalf("there is no setting %s", name)
		}
		*setting = value
	}
	return o
}

func TestEveryRemedyThatAnErrorNamesWorks(t *testing.T) {
	dir, numbers := t.TempDir(), rowsOf(20, "#", "#", "#")
	file := func(text string) string { return save(t, t.TempDir(), "rows", []byte(text)) }
	small := must.Have(feature.Fit(must.Have(readText(string(picture(1, color.Gray{})), Options{})), feature.Options{}))
	save(t, dir, "a.png", picture(1, color.Gray{}))
	for name, c := range map[string]struct {
		path    string
		options Options
		rows    []int // under each remedy in turn
	}{
		"header or row":      {file("colour,poisonous\n" + rowsOf(40, "red/green", "edible/poisonous")), Options{}, []int{40, 41}},
		"metadata as wide":   {file("Site,Lat,Lon\nx,45.1,8.2\na,b,c\n" + numbers), Options{}, []int{20, 22}},
		"numbers above":      {file("20,3\n" + numbers), Options{}, []int{20}},
		"the same, skipped":  {file("x\n20,3\n" + numbers), Options{Skip: 1}, []int{20}},
		"statistics below":   {file("a,b,c\n" + numbers + "mean,1.5\nsd,0.3\n# end\n"), Options{}, []int{20}},
		"too little skipped": {file("a,b,c\n" + numbers + "mean,1.5\nsd,0.3\n"), Options{SkipFooter: 1}, []int{20}},
		"decimal mark":       {file("a\tb\n1,200\t3\n950\t4\n"), Options{}, []int{2, 2}},
		"encoding":           {file("a,b\n1,caf\xe9\n"), Options{}, []int{1}},
		"UTF-16":             {file("a\x00\n\x001\x00\n\x00"), Options{}, []int{1}},
		"names or values":    {file("id,s1,s2\n7157,1,2\n672,3,4\n"), Options{Transpose: true}, []int{2, 3}},
		"many empty rows":    {file(strings.Repeat("1,", 999) + "1\n" + strings.Repeat(strings.Repeat(",", 999)+"\n", 2200) + strings.Repeat("1,", 999) + "1\n"), Options{EmptyRows: "keep"}, []int{2}},
		"formulas":           {workbook(t, [][]any{{"a", "b"}, {1, 2}, {3, 4}, {5, 6}, {7, formula("B2+B3")}}, nil), Options{}, []int{4, 3}},
		"a large image":      {file(string(picture(501, color.Gray{}))), Options{}, []int{1}},
		"another model":      {save(t, dir, "b.png", picture(2, color.Gray{})), Options{Schema: small}, []int{1}},
		"two sizes":          {dir, Options{}, []int{2}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Read(c.path, c.options)
			if err == nil {
				t.Fatal("there is no error")
			}
			remedies := remedyPattern.FindAllStringSubmatch(err.Error(), -1)
			if len(remedies) != len(c.rows) {
				t.Fatalf("%d remedies in: %v", len(remedies), err)
			}
			for i, remedy := range remedies {
				if table := must.Get(Read(c.path, withRemedy(t, c.options, remedy[1], remedy[2])))(t); table.Len() != c.rows[i] {
					t.Errorf("%s gives %d rows, want %d", remedy[0], table.Len(), c.rows[i])
				}
			}
		})
	}
}
