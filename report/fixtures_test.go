package report

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/study"
)

// Names that are markup somewhere, and must stay text everywhere.
const (
	scriptName = "<script>"
	latexName  = "a_b%"
)

// sampleResults makes up a study with hostile names, a failed run and a lost sweep.
func sampleResults() *study.Results {
	variant := func(name string, evaluations, final float64, compared bool) study.Variant {
		v := study.Variant{Name: name, Loss: "mae", Compared: compared}
		for run := range 5 {
			outcome := study.Outcome{Run: run + 1, Measures: map[study.Measure]float64{study.TestError: final * (1 + 0.04*float64(run))}}
			for x := 1.0; x <= evaluations; x *= 1.5 {
				loss := final*(1+0.1*float64(run)) + 0.3/(1+30*x/evaluations)
				outcome.Curve = append(outcome.Curve, study.Point{Evaluations: x, Seconds: x / evaluations, Loss: loss})
			}
			v.Runs = append(v.Runs, outcome)
		}
		return v
	}
	failed := variant(scriptName, 1e5, 0.11, true)
	failed.Runs[4] = study.Outcome{Run: 5, Failure: "out of memory"}
	ramp := []float32{0, 0.2, 0.4, 0.6, 0.8, float32(math.NaN())}
	return &study.Results{
		Title: "Study of " + scriptName, Version: "test", Metric: "mae", Measure: study.TestError,
		Data:     study.Data{Name: latexName, Checksum: fmt.Sprintf("%064x", 1), Inputs: 6, TrainRows: 12000, TestRows: 3000},
		Variants: []study.Variant{failed, variant(latexName, 1e3, 0.07, true), variant("loser", 1e5, 0.2, false), variant("pca", 0, 0.04, true)},
		Findings: []string{scriptName + " is worse than " + latexName + "."},
		Tables: []study.Table{{
			Name: "results", Title: "Errors of " + latexName, Note: "Lower is better.", Header: []string{"method", "mean", "change", "remark"},
			Rows: [][]string{
				{scriptName, "0.110", "-0.5", "a remark that is long enough to need wrapping on a narrow screen"},
				{latexName, "0.070", "1e-3", "=SUM(A1)"},
				{"[x] | \\input{y}\n--z", "0.040"},
			},
		}},
		Charts: []study.Chart{{
			Name: "../Sweep", Title: "Sweep", XLabel: scriptName, YLabel: latexName, Ticks: []string{scriptName, latexName, "c"},
			Lines: []study.Line{{Name: scriptName, X: []float64{0, 1, 2}, Y: []float64{3, 1, 2}, Low: []float64{2, 0.5, 1}, High: []float64{4, 2, 3}}},
		}},
		Sheets: []study.Sheet{{
			Name: "sweep", Title: "Images", Width: 3, Height: 2, Channels: 1,
			Rows: []study.SheetRow{{Label: scriptName, Images: [][]float32{ramp, ramp}}, {Label: latexName, Images: [][]float32{ramp}}},
		}},
	}
}

const (
	sampleRows = 3000
	outlierRow = 1234
)

// sampleTable has hostile names, a gap, and one far-out value in latexName.
func sampleTable(t testing.TB) *feature.Table {
	rng := rand.New(rand.NewPCG(1, 2))
	records := make([][]string, sampleRows)
	for i := range records {
		x, class := rng.NormFloat64(), []string{scriptName, latexName}[i%2]
		values := []float64{x, 2*x + 0.1*rng.NormFloat64(), 50 + 9*rng.NormFloat64()}
		if i == outlierRow {
			values[1] = 40
		}
		for _, value := range values {
			records[i] = append(records[i], strconv.FormatFloat(value, 'f', 2, 64))
		}
		records[i] = append(records[i], []string{"</svg>", "north", "south"}[rng.IntN(3)], class)
	}
	records[7][2] = ""
	table, err := feature.FromRecords([]string{scriptName, latexName, "weight", "region", "class"}, records)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func digitsTable(t testing.TB) *feature.Table {
	table, err := dataset.Read("digits", dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// trained returns a roughly trained model of the table's first rows.
func trained(t testing.TB, table *feature.Table, config evoae.Config) *evoae.Model {
	config.Method, config.Evaluations, config.Threads = "open-es", 3000, 1
	m, err := evoae.Train(t.Context(), table.Slice(0, 200), config)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func modelPage(t testing.TB, m *evoae.Model, chunks ...*feature.Table) (*Model, []byte) {
	r, err := NewModel(m, ModelOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, chunk := range chunks {
		if err := r.Add(chunk); err != nil {
			t.Fatal(err)
		}
	}
	var page bytes.Buffer
	if err := r.Write(&page); err != nil {
		t.Fatal(err)
	}
	return r, page.Bytes()
}
