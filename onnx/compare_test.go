package onnx_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
		must.Have(onnx.Export(&graph, trials[i].model))
		trials[i].Graph = writeFile(t, graph.String())
	}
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
	for i, trial := range trials {
		t.Run(trial.name, func(t *testing.T) {
			c := comparison{T: t, model: trial.model, unchecked: answers[i]}
			c.table = must.Have(dataset.Read(trial.Data, dataset.Options{Schema: trial.model.Schema()}))
			c.codes()
			c.reconstructions()
			c.scores()
			c.classes()
			for name := range c.unchecked {
				t.Errorf("the graph has a further output %s", name)
			}
			t.Logf("%d rows, largest difference %.1e of a column's scale", c.table.Len(), c.worst)
		})
	}
}

type comparison struct {
	*testing.T
	model     *evoae.Model
	table     *feature.Table
	unchecked map[string][]any
	worst     float64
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

func (c *comparison) reconstructions() {
	want, inputs := must.Have(c.model.Reconstruct(c.table)), c.model.Schema().Inputs()
	var columns [][]any
	if _, ok := c.unchecked["reconstruction"]; ok {
		columns = c.take("reconstruction", len(inputs))
	}
	for i, input := range inputs {
		if len(columns) == i {
			columns = append(columns, c.take("reconstruction."+input.Name, 1)...)
		}
		if input.Kind == feature.Number {
			c.near(input.Name, columns[i], func(row int) (float64, float64) { return want.Number(row, i), input.Unit(want.Number(row, i)) })
		} else {
			c.equal(input.Name, columns[i], func(row int) any { return want.Text(row, i) })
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
