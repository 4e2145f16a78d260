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

// Every later release must resume these checkpoints, which were saved before the
// last step of a stack or a phase. Never write them anew: add others beside them.
func TestStoredCheckpointsResume(t *testing.T) {
	paths := must.Get(filepath.Glob(filepath.Join("testdata", "v1", "*.checkpoint")))(t)
	if len(paths) == 0 {
		t.Fatal("there are no stored checkpoints")
	}
	for _, path := range paths {
		stored := must.Get(os.ReadFile(path))(t)
		checkpoints := must.Get(driver.OpenCheckpoints(t.Context(), new(resuming(training.Config{}, stored))))(t)
		settings, _ := checkpoints.Stored()
		var c training.Config
		for name, value := range settings {
			if err := configure.Assign(&c, name, value); err != nil {
				t.Fatal(path, err)
			}
		}
		if c.Task == "anomaly" {
			checkStoredEnsemble(t, resuming(c, stored))
			continue
		}
		c, _ = migrate(c, settings, 1)
		got, want := mustTrain(t, storedTable(t), resuming(c, stored)).Training, mustTrain(t, storedTable(t), c).Training
		// The checkpoints come from one kind of CPU, and others round differently.
		if got.Evaluations != want.Evaluations || math.Abs(got.BestLoss-want.BestLoss) > 1e-3 {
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
