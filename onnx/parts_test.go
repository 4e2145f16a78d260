package onnx_test

import (
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/must"
)

func TestRuntimeAgreesOnDetectors(t *testing.T) {
	needPython(t)
	var trials []trial
	for name, c := range map[string]struct{ numbers, rows int }{"narrow": {1, 900}, "projected": {70, 300}, "few rows": {70, 100}} {
		header := "constant,gappy,word,class," + strings.Join(cells.Numbered("x", c.numbers), ",")
		columns := []maker{words("7"), numbers(50, 9).sometimes(""), words("x", "y", "z"), words("ok").sometimes("bad")}
		for range c.numbers {
			columns = append(columns, numbers(3, 2))
		}
		table := must.Have(dataset.Read(writeCSV(t, c.rows, header, columns...), dataset.Options{}))
		columns[0], columns[2], columns[4] = columns[0].sometimes("8"), columns[2].sometimes("new", ""), columns[4].sometimes("40", "-1e12", "")
		m := must.Have(evoae.Train(t.Context(), table, evoae.Config{Task: "anomaly", Label: "class", Anomalous: "bad", Generations: 3}))
		trials = append(trials, trial{name: name, model: m, Data: writeCSV(t, 200, header, columns...)})
	}
	compareWithRuntime(t, trials)
}
