package train

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"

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
		var h header
		if err := newSectionReader(bytes.NewReader(stored)).readHeader(&h); err != nil {
			t.Fatal(path, err)
		}
		var c Config
		for name, value := range h.Settings {
			if err := c.Assign(name, value); err != nil {
				t.Fatal(path, err)
			}
		}
		got, want := mustTrain(t, storedTable(t), resuming(c, stored)).Training, mustTrain(t, storedTable(t), c).Training
		// The checkpoints come from one kind of CPU, and others round differently.
		if got.Evaluations != want.Evaluations || math.Abs(got.BestLoss-want.BestLoss) > 1e-3 {
			t.Errorf("%s ends with %v after %d evaluations, and unbroken with %v after %d", path, got.BestLoss, got.Evaluations, want.BestLoss, want.Evaluations)
		}
	}
}
