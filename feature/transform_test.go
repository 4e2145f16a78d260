package feature

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/must"
)

const animals = "tag,mass,coat,tame,kind / 007,1,fur,yes,cat / 008,3,wool,no,sheep / 009,NA,Fur,yes,cat / 010,2,fur,yes,"

func animalSchema() *Schema {
	return must.Have(Fit(parse(animals), Options{Label: "kind", ID: []string{"tag"}, Scale: "minmax"}))
}

func row(t *Table, i int) string {
	var cells []string
	for column := range t.Names() {
		cells = append(cells, t.Text(i, column))
	}
	return strings.Join(cells, ",")
}

func TestLaterTablesAreMatched(t *testing.T) {
	s := animalSchema()
	for _, text := range []string{
		"tag,mass,coat,tame,kind / 1,5,wool,no,cat",
		"Tame,extra,COAT,mass / FALSE,x,Wool,5.0",
		" / 1,5,wool,no,cat", " / 1,5,wool,0", " / 5,wool,no", " / 1,5,wool,no,cat,,",
	} {
		if got := must.Have(s.Transform(parse(text))); !slices.Equal(got.Values, []float32{2, 0, 1, 0}) || len(got.Gaps) > 0 {
			t.Errorf("%s scales to %v", text, got)
		}
	}
	for text, want := range map[string]string{
		"mass,tame / 1,no":             `lacks the column "coat"`,
		" / 1,no":                      "has 2 columns, but the model takes 5 as in training, or its 3 inputs alone",
		"mass,coat,tame / x,fur,no":    `row 1, column 1 ("mass"): "x" is not a number`,
		"mass,coat,tame / -inf,fur,no": "infinite",
	} {
		_, err := s.Transform(parse(text))
		wantError(t, err, want)
	}
	_, err := s.IDs(parse("mass,coat,tame / 1,fur,no"))
	wantError(t, err, `id column "tag"`)
}

func TestANamedLabelIsFoundBesideUnnamedInputs(t *testing.T) {
	s := must.Have(Fit(must.Have(parse(" / 0,1 / 2,3").WithLabels([]string{"a", "b"})), Options{}))
	table := parse("label,p,q / b,2,1")
	if got := must.Have(s.Transform(table)).Values; !slices.Equal(got, []float32{1, -1}) || must.Have(s.Labels(table))[0] != 1 {
		t.Errorf("scaled to %v", got)
	}
}

func TestGapsAndUnseenValuesAreReported(t *testing.T) {
	s := animalSchema()
	m := must.Have(s.Transform(parse(" / ?,scales,maybe / 1,,")))
	want := []Gap{{0, 0, false}, {0, 1, true}, {0, 2, true}, {1, 1, false}, {1, 2, false}}
	if !slices.Equal(m.Gaps, want) || !slices.Equal(m.Values, []float32{.5, 0, 0, .75, 0, 0, 0, .75}) {
		t.Errorf("got %v", m)
	}
}

func TestInverseAnswersInOriginalTerms(t *testing.T) {
	s, table := animalSchema(), parse(animals)
	scaled := must.Have(s.Transform(table))
	back, ids := must.Have(s.Inverse(scaled.Values)), must.Have(s.IDs(table))
	if got := row(ids, 2) + "," + row(back, 2) + " " + row(back, 1); got != "009,2,fur,yes 3,wool,no" {
		t.Errorf("got %s", got)
	}
	if got := s.Inputs()[1].Format(scaled.Row(1)); got != "wool" {
		t.Errorf("the coat is %s", got)
	}
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		centre, spread := rapid.Float64Range(-1e9, 1e9).Draw(t, "centre"), rapid.Float64Range(1e-3, 1e6).Draw(t, "spread")
		values := rapid.SliceOfN(rapid.Float64Range(-1, 1), 1, 30).Draw(t, "values")
		for i := range values {
			values[i] = centre + spread*values[i]
		}
		table := must.Have(FromMatrix(values, 1))
		s := must.Have(Fit(table, Options{Scale: rapid.SampledFrom([]string{"standard", "minmax"}).Draw(t, "scale")}))
		all := must.Have(s.Transform(table))
		back := must.Have(s.Inverse(all.Values))
		for i, v := range values {
			alone := must.Have(s.Transform(table.Slice(i, i+1)))
			if math.Abs(back.Number(i, 0)-v) > 1e-6*max(spread, 1) || alone.Values[0] != all.Values[i] {
				t.Fatalf("%v came back as %v, and scales to %v or %v", v, back.Number(i, 0), all.Values[i], alone.Values[0])
			}
		}
	})
}

func TestRecordsScaleAsTablesDoWithoutAllocating(t *testing.T) {
	s, out, gaps := animalSchema(), make([]float32, 4), make([]Gap, 0, 4)
	record := map[string]any{"mass": 5, "coat": "wool", "tame": false, "other": []int{}}
	if n := testing.AllocsPerRun(10, func() { must.Have(s.ScaleRecord(out, record, gaps)) }); n > 0 || !slices.Equal(out, []float32{2, 0, 1, 0}) {
		t.Errorf("scaled to %v with %v allocations", out, n)
	}
	record["mass"] = nil
	if got := must.Have(s.ScaleRecord(out, record, gaps)); !slices.Equal(got, []Gap{{}}) {
		t.Errorf("the gaps are %v", got)
	}
	delete(record, "coat")
	_, err := s.ScaleRecord(out, record, gaps)
	wantError(t, err, `"coat"`)

	s = must.Have(Fit(parse("a,b,c,d / 0,1,1,yes / 4,3,2.1,no"), Options{Type: []string{"c=category"}}))
	raw := []float32{4, float32(math.NaN()), 2.1, 1}
	out = make([]float32, 5)
	if n := testing.AllocsPerRun(10, func() { must.Have(ScaleRow(s, out, raw, gaps)) }); n > 0 || !slices.Equal(out, []float32{1, 0, 0, 1, 1}) {
		t.Errorf("scaled to %v with %v allocations", out, n)
	}
}

func TestImages(t *testing.T) {
	for _, c := range []struct {
		table *Table
		want  []float32
	}{
		{must.Have(FromImages([]uint8{0, 51, 102, 51}, Image{Height: 1, Width: 2, Max: 255})), []float32{0, .2, .4, .2}},
		{must.Have(FromImages([]uint8{0, 4, 16, 8}, Image{Height: 1, Width: 2})), []float32{0, .25, 1, .5}},
		{must.Have(FromImages([]float32{0, .5, .25, .5}, Image{Height: 2, Width: 1})), []float32{0, .5, .25, .5}},
		{must.Have(FromImages([]float64{-1, 0, 1, 0}, Image{Height: 2, Width: 1})), []float32{0, .5, 1, .5}},
	} {
		s := must.Have(Fit(c.table, Options{}))
		if got := must.Have(s.Transform(c.table)).Values; !near(got, c.want) || !s.Unit || s.Image == nil {
			t.Errorf("scaled to %v, want %v", got, c.want)
		}
		_, err := s.Transform(must.Have(FromImages([]uint8{0, 0}, Image{Height: 1, Width: 1, Channels: 2})))
		wantError(t, err, "has images of 1×1")
	}
}

func TestLabels(t *testing.T) {
	s := animalSchema()
	if got := must.Have(s.Labels(parse(animals))); !slices.Equal(got, []int32{0, 1, 0, Unlabelled}) {
		t.Errorf("got %v", got)
	}
	rows := parse(" / 1,fur,no / 1,fur,no")
	if got := must.Have(s.Labels(rows)); got != nil {
		t.Errorf("without a label column, got %v", got)
	}
	_, err := s.Labels(must.Have(rows.WithLabels([]string{"0", "1"})))
	wantError(t, err, `"0", "1"`, `"cat", "sheep"`)

	m := must.Have(s.LabelMatcher("<=0=sheep"))
	got := slices.Concat(must.Have(m.Match(must.Have(rows.WithLabels([]string{"cat.", "<=0"})))), must.Have(m.Match(must.Have(rows.WithLabels([]string{"dog", "NA"})))))
	notes := fmt.Sprint(must.Have(m.Report()))
	if !slices.Equal(got, []int32{0, 1, UnknownClass, Unlabelled}) || !strings.Contains(notes, `"cat." as the class "cat"`) || !strings.Contains(notes, `"dog"`) {
		t.Errorf("got %v and the notes %s", got, notes)
	}
}

func TestWithLabelsKeepsTheInputs(t *testing.T) {
	s, table := animalSchema(), parse("mass,coat,tame,size / 9,fur,no,10 / 9,wool,no,9")
	relabelled := must.Have(s.WithLabels(table, "size"))
	if got := must.Have(relabelled.Labels(table)); !slices.Equal(got, []int32{1, 0}) || s.Classes[0] != "cat" ||
		!slices.Equal(must.Have(relabelled.Transform(table)).Values, must.Have(s.Transform(table)).Values) {
		t.Errorf("got %v of %v", got, relabelled.Classes)
	}
	if must.Have(s.WithLabels(table, "")) != s {
		t.Error("a table without labels changed the schema")
	}
	_, err := s.WithLabels(table, "coat")
	wantError(t, err, "is an input")
}
