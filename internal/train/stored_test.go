package train

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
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

// storedImages are slanted stripes.
func storedImages(t *testing.T) *feature.Table {
	const count, side = 16, 16
	pixels, labels := make([]uint8, count*side*side), make([]string, count)
	for i := range pixels {
		image := i / (side * side)
		pixels[i], labels[image] = uint8(15*((i/side*(image%2)+i+image)%17)), []string{"a", "b"}[image%2]
	}
	return must.Get(must.Get(feature.FromImages(pixels, feature.Image{Height: side, Width: side, Channels: 1, Max: 255}))(t).WithLabels(labels))(t)
}

func storedConfig(t *testing.T, stored []byte) (c training.Config, settings map[string]string, version int) {
	settings, version = must.Get(driver.OpenCheckpoints(t.Context(), new(resuming(c, stored))))(t).Stored()
	for name, value := range settings {
		if err := configure.Assign(&c, name, value); err != nil {
			t.Fatal(err)
		}
	}
	return c, settings, version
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
		c, settings, version := storedConfig(t, stored)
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

// These hold a convolutional network's last step. Their parameters are zero, so that the files are small.
func TestStoredCheckpointsOfImagesResume(t *testing.T) {
	paths := must.Get(filepath.Glob(filepath.Join("testdata", "v*", "*.checkpoint.gz")))(t)
	if len(paths) == 0 {
		t.Fatal("there are no stored checkpoints")
	}
	for _, path := range paths {
		stored := must.Get(io.ReadAll(must.Get(gzip.NewReader(bytes.NewReader(must.Get(os.ReadFile(path))(t))))(t)))(t)
		c, _, _ := storedConfig(t, stored)
		resumed := false
		c.Progress = func(p training.Progress) { resumed = resumed || strings.HasPrefix(p.Note, "resuming") }
		if _, err := Train(t.Context(), storedImages(t), resuming(c, stored)); err != nil || !resumed {
			t.Errorf("%s does not resume: %v", path, err)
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
