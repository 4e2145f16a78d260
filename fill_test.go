package evoae_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

var (
	stockNames = []string{"note", "items", "debt", "weight", "size", "heavy"}
	stock      = shared(func(t testing.TB) *feature.Table {
		records := make([][]string, 200)
		for i := range records {
			n := i * 7 % 40
			records[i] = []string{"", fmt.Sprint(n), fmt.Sprint(-1.5 * float64(n)), fmt.Sprint(2.25 * float64(n)),
				map[bool]string{false: "small", true: "large"}[n >= 20], map[bool]string{false: "No", true: "Yes"}[n >= 20]}
		}
		return must.Get(feature.FromRecords(stockNames, records))(t)
	}, evoae.Config{Method: "adam", Code: 1, Epochs: 1})
)

func textsOf(table *feature.Table, row int) (texts []string) {
	for column := range table.Names() {
		texts = append(texts, table.Text(row, column))
	}
	return texts
}

func TestFillsSuitTheirColumns(t *testing.T) {
	table := must.Get(feature.FromRecords(stockNames, [][]string{
		{"NA", "", "?", "76.6", "", ""},
		{"007", "", "", "-50", "huge", "no"},
	}))(t)
	filled := must.Get(stock(t).Fill(table))(t)
	if got := textsOf(filled, 0); got[0] != "NA" || got[1] != "34" || !near(filled.Number(0, 2), -51, 0.2) || !slices.Equal(got[3:], []string{"76.6", "large", "Yes"}) {
		t.Errorf("got %q", got)
	}
	if got := textsOf(filled, 1); !slices.Equal(got, []string{"007", "0", "0", "-50", "huge", "no"}) {
		t.Errorf("got %q", got)
	}
	record := evoae.Record{"other": 1, "items": nil, "debt": nil, "weight": 76.6, "size": nil, "heavy": nil}
	got := must.Get(stock(t).FillRecord(record))(t)
	if got["other"] != 1 || got["items"] != 34.0 || got["debt"] != filled.Number(0, 2) || got["size"] != "large" || got["heavy"] != true {
		t.Errorf("got %v", got)
	}
	if record["items"] != nil || table.Text(0, 1) != "" {
		t.Error("the input was changed")
	}
}

func TestFillChangesOnlyGaps(t *testing.T) {
	m := classifier(t)
	rapid.Check(t, func(rt *rapid.T) {
		values := sensorRows(rapid.IntRange(1, 300).Draw(rt, "rows"), 3)
		for _, at := range rapid.SliceOf(rapid.IntRange(0, len(values)-1)).Draw(rt, "gaps") {
			values[at] = float32(math.NaN())
		}
		rows := slices.Clone(values)
		if err := m.FillRows(rows, rows); err != nil {
			rt.Fatal(err)
		}
		for i, v := range values {
			if math.IsNaN(float64(rows[i])) || v != rows[i] && !math.IsNaN(float64(v)) {
				rt.Fatalf("value %d was %v and is %v", i, v, rows[i])
			}
		}
		chosen := rapid.SliceOf(rapid.IntRange(0, len(values)/6-1)).Draw(rt, "chosen")
		if !slices.Equal(numbersOf(must.Have(m.Fill(sensorTable(t, values).Select(chosen)))), numbersOf(sensorTable(t, rows).Select(chosen))) {
			rt.Fatal("a table is filled otherwise than its rows")
		}
	})
}

func TestAModelOfVersion1Fills(t *testing.T) {
	m := must.Get(evoae.Load("testdata/version1/pump.evoae"))(t)
	record := evoae.Record{"speed": 1650, "flow": nil, "pressure": 4, "heat": 64.5, "mode": "boost", "valve": true}
	if got := must.Get(m.FillRecord(record))(t)["flow"].(float64); !near(got, 34.5, 1.5) {
		t.Errorf("the flow is %v", got)
	}
}

// equalColumns has six copies of one quantity, of which gap takes some away.
func equalColumns(t testing.TB, gap func(i int) bool) *feature.Table {
	values := make([]float64, 6*500)
	for i := range values {
		if values[i] = float64(i/6*377%1000) + 0.5; gap(i) {
			values[i] = math.NaN()
		}
	}
	return must.Get(feature.FromMatrix(values, 6))(t)
}

func TestAnswersComeFromTheKnownCells(t *testing.T) {
	whole, gappy := equalColumns(t, func(int) bool { return false }), equalColumns(t, func(i int) bool { return i*i%11 < 3 })
	for name, table := range map[string]*feature.Table{"whole": whole, "gappy": gappy} {
		m := must.Get(evoae.Train(t.Context(), table, evoae.Config{Code: 1}))(t)
		nan := float32(math.NaN())
		rebuilt := []float32{nan, nan, nan, nan, 5, 5}
		if err := m.ReconstructRows(rebuilt, rebuilt); err != nil || !near(float64(rebuilt[0]), 5, 3) {
			t.Errorf("%s: got %v, %v", name, rebuilt, err)
		}
		codes := numbersOf(must.Get(m.Encode(whole))(t))
		for row, code := range numbersOf(must.Get(m.Encode(gappy))(t)) {
			if !near(float64(code), float64(codes[row]), 0.01) {
				t.Fatalf("%s: row %d has the code %v with gaps, and %v without", name, row, code, codes[row])
			}
		}
		if mse := must.Get(m.Evaluate(gappy, evoae.EvalOptions{}))(t).MSE; mse > 1e-4 {
			t.Errorf("%s: the error is %v", name, mse)
		}
	}
}

func TestGapsDoNotCountInErrors(t *testing.T) {
	m, values := classifier(t), sensorRows(50, 4)
	for i := 0; i < len(values); i += 5 {
		values[i] = float32(math.NaN())
	}
	table, sum := sensorTable(t, values), 0.0
	for i, rebuilt := range numbersOf(must.Get(m.Reconstruct(table))(t)) {
		if i%5 != 0 {
			sum += math.Pow(float64(rebuilt-values[i])/m.Schema().Inputs()[i%6].Scale, 2)
		}
	}
	if got, want := must.Get(m.Evaluate(table, evoae.EvalOptions{}))(t).MSE, sum/240; !near(got, want, 1e-4*want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// curves has a number, its square and a category of its size, with each seventh cell in turn missing if gaps is set.
func curves(t testing.TB, rows int, gaps bool) *feature.Table {
	records := make([][]string, rows)
	for i := range records {
		x := 2 * math.Sin(float64(i*rows))
		records[i] = []string{fmt.Sprint(x), fmt.Sprint(x * x), map[bool]string{false: "outer", true: "inner"}[x*x < 2], fmt.Sprint(3 * x)}
		if gaps && i%7 < 4 {
			records[i][i%7] = ""
		}
	}
	return must.Get(feature.FromRecords([]string{"x", "square", "zone", "triple"}, records))(t)
}

func TestTheTaskOfFillingLearnsCurvesFromIncompleteRows(t *testing.T) {
	train := func(threads int) []byte {
		var file bytes.Buffer
		m := must.Get(evoae.Train(t.Context(), curves(t, 500, true), evoae.Config{Task: "fill", Epochs: 80, Threads: threads}))(t)
		must.Get(m.WriteTo(&file))(t)
		return file.Bytes()
	}
	file := train(1)
	if !bytes.Equal(file, train(3)) {
		t.Error("the model depends on the threads")
	}
	m := must.Get(evoae.Read(bytes.NewReader(file)))(t)
	truth, filled, wrong := curves(t, 140, false), must.Get(m.Fill(curves(t, 140, true)))(t), 0
	for row := range truth.Len() {
		if !near(filled.Number(row, 0), truth.Number(row, 0), 0.1) || !near(filled.Number(row, 1), truth.Number(row, 1), 0.5) || filled.Text(row, 2) != truth.Text(row, 2) {
			wrong++
		}
	}
	if wrong > 2 {
		t.Errorf("%d rows are filled wrongly", wrong)
	}
	var ours, means float64
	for _, note := range m.Describe().Training.Notes {
		_, _ = fmt.Sscanf(note, `"square" is filled with an rmse of %g, and by its mean with one of %g`, &ours, &means)
	}
	if !near(means, math.Sqrt2, 0.2) || ours == 0 || ours > means/2 {
		t.Errorf("training reports %v, and %v for the mean", ours, means)
	}
}

func TestTheTaskOfFillingTakesAnyTableOfTwoColumns(t *testing.T) {
	images := must.Get(feature.FromImages(sensorRows(20, 1), feature.Image{Height: 2, Width: 3}))(t)
	for _, c := range []struct{ table, validation *feature.Table }{
		{curves(t, 1, false), nil}, {curves(t, 9, true), nil}, {curves(t, 30, true), curves(t, 8, true)}, {images, nil},
		{curves(t, 40, false).Select(make([]int, 40)), nil},
	} {
		m := must.Get(evoae.Train(t.Context(), c.table, evoae.Config{Task: "fill", Epochs: 2, Validation: c.validation}))(t)
		if filled := must.Get(m.Fill(c.table))(t); slices.Contains(textsOf(filled, 0), "") {
			t.Errorf("%d rows: got %q", c.table.Len(), textsOf(filled, 0))
		}
	}
	if _, err := evoae.Train(t.Context(), must.Get(feature.FromMatrix([]float32{1, 2.5}, 1))(t), evoae.Config{Task: "fill"}); err == nil {
		t.Error("one column was taken")
	}
}

func BenchmarkTheTaskOfFilling(b *testing.B) {
	values := sensorRows(4500, 1)
	for i := range values {
		if i*i%11 == 1 {
			values[i] = float32(math.NaN())
		}
	}
	table := must.Get(feature.FromMatrix(values, 18))(b)
	for b.Loop() {
		must.Get(evoae.Train(b.Context(), table, evoae.Config{Task: "fill"}))(b)
	}
}
