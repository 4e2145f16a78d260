package onnx_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/onnx"
)

// byteTrials have no search, as a graph has none.
func byteTrials(t *testing.T) (trials []trial) {
	const header = "a,b,c,d,e"
	groups := network.Codebooks{Groups: []network.Group{{Values: 3, Bytes: 3}, {Values: 2, Bytes: 1}}}
	numeric := []maker{numbers(0, 1), numbers(50, 9), numbers(-3, 0.2), numbers(0, 4e3), numbers(7, 1)}
	for name, around := range map[string]network.Architecture{
		"bytes of columns":   {Inputs: 5},
		"bytes of a network": {Inputs: 5, Hidden: []int{7, 5}, Activation: network.SiLU, Bypass: true, Tied: true},
	} {
		m := untrained(t, writeCSV(t, 300, header, numeric...), feature.Options{}, design{Architecture: network.WithCode(around, groups)})
		trials = append(trials, trial{name: name, model: m, Data: writeCSV(t, 200, header, numeric...)})
	}
	mixed := []maker{numbers(0, 1), numbers(50, 9).sometimes(""), words("x", "y", "z"), words("yes", "no"), words("p", "q")}
	table := must.Have(dataset.Read(writeCSV(t, 300, header, mixed...), dataset.Options{}))
	m := must.Have(evoae.Train(t.Context(), table, evoae.Config{Bytes: 1, Label: "e", Epochs: 20}))
	return append(trials, trial{name: "trained bytes", model: must.Have(m.WithEffort(0)), Data: writeCSV(t, 200, header, mixed...)})
}

func TestRuntimeAgreesOnBytesAndDecoders(t *testing.T) {
	needPython(t)
	trials := byteTrials(t)
	compareWithRuntime(t, trials)

	tied := design{Architecture: network.Architecture{Hidden: []int{7, 3}, Activation: network.Tanh, Bypass: true, Tied: true}}
	data := writeCSV(t, 50, "a,b", numbers(0, 1), numbers(5, 2))
	trials = append(trials, trial{name: "floats", model: untrained(t, data, feature.Options{}, tied), Data: data})
	codes := make([]*feature.Table, len(trials))
	for i, trial := range trials {
		codes[i] = must.Have(trial.model.Encode(must.Have(dataset.Read(trial.Data, dataset.Options{Schema: trial.model.Schema()}))))
		var graph bytes.Buffer
		must.Have(onnx.ExportDecoder(&graph, trial.model))
		lines := []string{strings.Join(codes[i].Names(), ",")}
		for row := range codes[i].Len() {
			var values []string
			for column := range trial.model.CodeSize() {
				values = append(values, fmt.Sprint(codes[i].Number(row, column)))
			}
			lines = append(lines, strings.Join(values, ","))
		}
		trials[i].Graph, trials[i].Data = writeFile(t, graph.String()), writeFile(t, strings.Join(lines, "\n"))
	}
	for i, answer := range runInRuntime(t, trials) {
		t.Run("decoder of "+trials[i].name, func(t *testing.T) {
			c := comparison{T: t, model: trials[i].model, table: must.Have(trials[i].model.Decode(codes[i])), unchecked: answer}
			c.cells("reconstruction", c.table)
		})
	}
}
