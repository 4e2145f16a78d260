package cli

import (
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
)

func TestEndlessStreamTellsOfEachDriftOnce(t *testing.T) {
	f := newFolder(t)
	table := func(rows, seed int, shift float64) *feature.Table {
		table, err := dataset.Read("-", dataset.Options{Stdin: strings.NewReader(sensorTable(rows, seed, shift))})
		f.must(err)
		return table
	}
	model, err := evoae.Train(t.Context(), table(1000, 1, 0), evoae.Config{Task: "anomaly", Ignore: []string{"state"}, Epochs: 10})
	f.must(err)
	var told []int
	watch := &driftWatch{
		newMonitor: func() (*evoae.Monitor, error) { return model.NewMonitor(evoae.ScoreOptions{}) },
		tell:       func(drift *evoae.Drift) { told = append(told, drift.Rows) },
	}
	f.must(watch.restart())
	for _, chunk := range []*feature.Table{table(driftRows, 2, 0), table(50, 3, 20), table(50, 4, 0)} {
		_, err := watch.score(chunk)
		f.must(err)
	}
	if len(told) != 1 || told[0] != 50 {
		t.Errorf("told of drift in periods of %v rows, want only the 50 shifted ones", told)
	}
}
