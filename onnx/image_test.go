package onnx_test

import (
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
)

func TestRuntimeAgreesOnImageModels(t *testing.T) {
	needPython(t)
	shape := feature.Image{Height: 13, Width: 14, Channels: 2, Max: 255}
	pixels, labels, columns := make([]float32, 60*shape.Size()), strings.Fields(strings.Repeat("a b ", 30)), make([]maker, shape.Size())
	kernel.Uniform(pixels, 1, 40, 215)
	for i := range columns {
		columns[i] = numbers(128, 30)
	}
	table, data := must.Have(feature.FromImages(pixels, shape)), writeCSV(t, 8, strings.Join(cells.Numbered("x", len(columns)), ","), columns...)
	var trials []trial
	for name, c := range map[string]evoae.Config{
		"anomaly": {Task: "anomaly", Network: "conv"}, "denoise": {Task: "denoise"},
		"classifier": {Network: "conv", Code: 37, Finetune: true, Set: map[string]float64{"head": 16, "head-steps": 3, "finetune-epochs": 1}},
	} {
		rows := table
		if c.Generations = 3; c.Finetune {
			rows = must.Have(table.WithLabels(labels))
		}
		trials = append(trials, trial{name: name, model: must.Have(evoae.Train(t.Context(), rows, c)), Data: data})
	}
	compareWithRuntime(t, trials)
}
