package onnx_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/onnx"
)

// tolerance is in units of a column's scale.
const tolerance = 1e-4

// A trial is a model, and a CSV file for it that evoae and pandas each read.
type trial struct {
	name  string
	model *evoae.Model

	Graph   string         `json:"graph"`
	Data    string         `json:"data"`
	ReadCSV map[string]any `json:"read_csv"`
}

func needPython(t *testing.T) string {
	t.Helper()
	python := os.Getenv("EVOAE_PYTHON")
	if python == "" {
		t.Skip("EVOAE_PYTHON names no Python with onnxruntime")
	}
	return python
}

// compareWithRuntime passes each export through onnx.checker, and compares all
// that onnxruntime computes with the model's own answers.
func compareWithRuntime(t *testing.T, trials []trial) {
	t.Helper()
	for i := range trials {
		var graph bytes.Buffer
		outputs := []string{"code", "reconstruction", "score", "anomaly", "tail_probability", "filled", "probabilities", "label"}
		if trials[i].model.Classes() == nil {
			outputs = outputs[:6]
		}
		if trials[i].model.Schema().Image != nil { // Images without gaps get no filler.
			outputs = slices.Delete(outputs, 5, 6)
		}
		must.Have(onnx.Export(&graph, trials[i].model, outputs...))
		trials[i].Graph = writeFile(t, graph.String())
	}
	answers := runInRuntime(t, trials)
	for i, trial := range trials {
		t.Run(trial.name, func(t *testing.T) {
			c := comparison{T: t, model: trial.model, unchecked: answers[i]}
			c.table = must.Have(dataset.Read(trial.Data, dataset.Options{Schema: trial.model.Schema()}))
			c.codes()
			c.cells("reconstruction", must.Have(c.model.Reconstruct(c.table)))
			if c.model.Schema().Image == nil {
				c.cells("filled", must.Have(c.model.Fill(c.table)))
			}
			c.scores()
			c.classes()
			for name := range c.unchecked {
				t.Errorf("the graph has a further output %s", name)
			}
			t.Logf("%d rows, largest difference %.1e of a column's scale", c.table.Len(), c.worst)
		})
	}
}

// runInRuntime returns the outputs of each trial's graph on its data.
func runInRuntime(t *testing.T, trials []trial) []map[string][]any {
	t.Helper()
	var messages bytes.Buffer
	python := exec.CommandContext(t.Context(), needPython(t), filepath.Join("testdata", "run.py"))
	python.Stdin, python.Stderr = bytes.NewReader(must.Have(json.Marshal(trials))), &messages
	printed, err := python.Output()
	if err != nil || strings.Contains(messages.String(), "onnxruntime:, graph.cc") {
		t.Fatalf("onnxruntime failed or complained: %v\n%s", err, &messages)
	}
	var answers []map[string][]any
	if err := json.Unmarshal(printed, &answers); err != nil {
		t.Fatal(err)
	}
	return answers
}

type comparison struct {
	*testing.T
	model     *evoae.Model
	table     *feature.Table
	unchecked map[string][]any
	worst     float64
	tipped    int // whole numbers rounded the other way
}

// take returns an output's columns.
func (c *comparison) take(name string, width int) [][]any {
	c.Helper()
	if _, ok := c.unchecked[name]; !ok && slices.Contains(c.model.Schema().Names(feature.Input), name) {
		name += "_"
	}
	values := c.unchecked[name]
	if delete(c.unchecked, name); len(values) != c.table.Len()*width {
		c.Fatalf("%s has %d values for %d rows of %d", name, len(values), c.table.Len(), width)
	}
	columns := make([][]any, width)
	for i, v := range values {
		columns[i%width] = append(columns[i%width], v)
	}
	return columns
}

// near compares numbers. want also gives the scale of a difference.
func (c *comparison) near(name string, got []any, want func(row int) (value, scale float64)) {
	c.Helper()
	for row, v := range got {
		value, scale := want(row)
		difference := math.Abs(v.(float64)-value) / scale
		if c.worst = max(c.worst, difference); !(difference <= tolerance) {
			c.Fatalf("%s, row %d: got %v, want %v", name, row, v, value)
		}
	}
}

// equal compares decisions. Rounding may tip a near tie in one row of a thousand.
func (c *comparison) equal(name string, got []any, want func(row int) any) {
	c.Helper()
	allowed := len(got) / 1000
	for row, v := range got {
		if v == want(row) {
			continue
		}
		if allowed--; allowed < 0 {
			c.Fatalf("%s, row %d: got %v, want %v", name, row, v, want(row))
		}
	}
}

func (c *comparison) codes() {
	want := must.Have(c.model.Encode(c.table))
	for i, got := range c.take("code", c.model.CodeSize()) {
		c.near("code", got, func(row int) (float64, float64) { return want.Number(row, i), max(1, math.Abs(want.Number(row, i))) })
	}
}

// cells compares an output that has the model's input columns with a table.
func (c *comparison) cells(output string, want *feature.Table) {
	schema := c.model.Schema()
	text, given := must.Have(schema.Seen(want)), must.Have(schema.Seen(c.table))
	var columns [][]any
	if _, ok := c.unchecked[output]; ok {
		columns = c.take(output, len(schema.Inputs()))
	}
	for i, input := range schema.Inputs() {
		if len(columns) == i {
			columns = append(columns, c.take(output+"."+input.Name, 1)...)
		}
		switch input.Kind {
		case feature.Number:
			c.near(output+" "+input.Name, columns[i], func(row int) (float64, float64) {
				v, _ := strconv.ParseFloat(text(row, i), 64)
				if output == "filled" && input.Whole && math.Abs(columns[i][row].(float64)-v) == 1 && c.tipped < c.table.Len()/1000 {
					c.tipped++
					v = columns[i][row].(float64)
				}
				return v, max(input.Unit(v), 0.01*math.Abs(v-input.Fill))
			})
		default:
			c.equal(output+" "+input.Name, columns[i], func(row int) any {
				if output == "filled" && text(row, i) == given(row, i) { // pandas may have respelt a known cell
					return columns[i][row]
				}
				return text(row, i)
			})
		}
	}
}

func (c *comparison) scores() {
	want := must.Have(c.model.Score(c.table, evoae.ScoreOptions{}))
	c.near("score", c.take("score", 1)[0], func(row int) (float64, float64) { return want[row].Value, max(1, want[row].Value) })
	c.equal("anomaly", c.take("anomaly", 1)[0], func(row int) any { return want[row].Anomaly })
	c.near("tail_probability", c.take("tail_probability", 1)[0], func(row int) (float64, float64) { return want[row].TailProbability, 1 })
}

func (c *comparison) classes() {
	if c.model.Classes() == nil {
		return
	}
	want := must.Have(c.model.Predict(c.table))
	c.equal("label", c.take("label", 1)[0], func(row int) any { return want[row].Label })
	for i, got := range c.take("probabilities", len(c.model.Classes())) {
		c.near("probabilities", got, func(row int) (float64, float64) { return float64(want[row].Probabilities[i]), 1 })
	}
}
