package train

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/training"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func storedTable(t *testing.T) *feature.Table {
	rows := [][]float32{{0, 0.25, 1, 0.5}, {1, 0.5, 0, 0.5}, {0.5, 1, 0.25, 0}, {0.75, 0, 0.5, 1}}
	return must.Get(must.Get(feature.FromRows(rows))(t).WithLabels([]string{"a", "b", "a", "b"}))(t)
}

// storedTable2 has enough rows to hold some out, and values that are exact on any CPU.
func storedTable2(t *testing.T) *feature.Table {
	var rows [][]float32
	var labels []string
	for i := range 64 {
		x, y := float32(i%8)/8, float32(i/8)/8
		rows, labels = append(rows, []float32{x, y, x * y, (x + 1 - y) / 2}), append(labels, []string{"a", "b"}[i%8/7])
	}
	return must.Get(must.Get(feature.FromRows(rows))(t).WithLabels(labels))(t)
}

// Every later release must resume these checkpoints, which were saved before the
// last step of a stack or a phase. Never write them anew: add others beside them.
func TestStoredCheckpointsResume(t *testing.T) {
	paths := must.Get(filepath.Glob(filepath.Join("testdata", "v*", "*.checkpoint")))(t)
	if len(paths) == 0 {
		t.Fatal("there are no stored checkpoints")
	}
	for _, path := range paths {
		stored := must.Get(os.ReadFile(path))(t)
		checkpoints := must.Get(driver.OpenCheckpoints(t.Context(), new(resuming(training.Config{}, stored))))(t)
		settings, version := checkpoints.Stored()
		var c training.Config
		for name, value := range settings {
			if err := configure.Assign(&c, name, value); err != nil {
				t.Fatal(path, err)
			}
		}
		table := storedTable2(t)
		if version == 1 {
			if table = storedTable(t); c.Task == "anomaly" {
				checkStoredEnsemble(t, resuming(c, stored))
				continue
			}
		}
		c, _ = migrate(c, settings, version)
		got, want := mustTrain(t, table, resuming(c, stored)).Training, mustTrain(t, table, c).Training
		// The checkpoints come from one kind of CPU, and others round differently.
		tolerance := 1e-3
		if c.Bytes > 0 {
			tolerance = want.BestLoss / 10 // A row that changes its centre moves all later ones.
		}
		if got.Evaluations != want.Evaluations || math.Abs(got.BestLoss-want.BestLoss) > tolerance {
			t.Errorf("%s ends with %v after %d evaluations, and unbroken with %v after %d", path, got.BestLoss, got.Evaluations, want.BestLoss, want.Evaluations)
		}
	}
}

// An unbroken ensemble now draws other batches, so the figures are those of version 1.
func checkStoredEnsemble(t *testing.T, c training.Config) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if m, _ := Train(stopped, storedTable(t), c); m == nil || m.Training.Evaluations != 6 || math.Abs(m.Training.BestLoss-0.127225) > 1e-5 {
		t.Errorf("the stored ensemble is restored as %+v", m)
	}
	if got := mustTrain(t, storedTable(t), c).Training; got.Evaluations != 8 || got.BestLoss > 0.1 {
		t.Errorf("the stored ensemble ends with %v after %d evaluations", got.BestLoss, got.Evaluations)
	}
}
