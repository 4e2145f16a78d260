package train

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/internal/driver"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/training"
)

func smallStack() training.Config {
	return training.Config{Method: "vlc-ga", Scale: "none", Hidden: []int{3, 2}, Generations: 3, Threads: 1}
}

func TestAFreshRunLeavesACheckpointAlone(t *testing.T) {
	table, c := wavesTable(t, 9, 4), smallStack()
	path := filepath.Join(t.TempDir(), "run.checkpoint")
	c.Checkpoints, c.CheckpointEvery = training.CheckpointFile(path), 1
	mustTrain(t, table, c)
	before := must.Get(os.ReadFile(path))(t)
	if _, err := Train(t.Context(), table, c); !errors.Is(err, driver.ErrExists) || !strings.Contains(err.Error(), path) {
		t.Errorf("a second run gives %v", err)
	}
	if !slices.Equal(must.Get(os.ReadFile(path))(t), before) {
		t.Error("the checkpoint changed")
	}
	for range 2 {
		if err := training.CheckpointFile(path).Remove(); err != nil {
			t.Error(err)
		}
	}
	c.Resume = true // with nothing to resume
	mustTrain(t, table, c)
}

func TestResumingNamesWhatDiffers(t *testing.T) {
	values, labels := waves(9, 4, 1)
	labelled := func(values []float32, labels []string, names ...string) *feature.Table {
		return must.Get(must.Get(feature.FromMatrix(values, 4, names...))(t).WithLabels(labels))(t)
	}
	table, changed, relabelled := labelled(values, labels), slices.Clone(values), slices.Clone(labels)
	changed[17] += 1e-6
	slices.Reverse(relabelled)
	_, checkpoints := everyCheckpoint(t, table, smallStack())
	for _, test := range []struct {
		table  *feature.Table
		change func(*training.Config)
		want   string
	}{
		{table, func(c *training.Config) { c.Seed = 5 }, `seed was unset and is now "5"`},
		{table, func(c *training.Config) { c.Generations = 4 }, `generations was "3" and is now "4"`},
		{table, func(c *training.Config) { c.Set = map[string]float64{"decay": 0} }, `set.decay was "0.003" and is now "0"`},
		{table, func(c *training.Config) { c.Method = "pso" }, `another run: method was "vlc-ga" and is now "pso"`},
		{table, func(c *training.Config) { c.Validation = table }, "validation rows differ"},
		{table.Slice(0, 8), nil, "had 9 rows of 4 values and now has 8 of 4"},
		{labelled(changed, labels), nil, "values differ"},
		{labelled(values, relabelled), nil, "labels differ"},
		{labelled(values, labels, "a", "b", "c", "d"), nil, "columns"},
	} {
		c := resuming(smallStack(), checkpoints[1])
		if test.change != nil {
			test.change(&c)
		}
		if _, err := Train(t.Context(), test.table, c); !errors.Is(err, driver.ErrDiffers) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

func TestACutOrAChangedByteIsRefused(t *testing.T) {
	table := wavesTable(t, 5, 4)
	pso := training.Config{Method: "pso", Scale: "none", Code: 1, Population: 2, Generations: 2, Threads: 1}
	for _, c := range []training.Config{smallStack(), pso} {
		_, checkpoints := everyCheckpoint(t, table, c)
		whole := checkpoints[len(checkpoints)-1]
		for i := 0; i < len(whole); i += 1 + min(i, len(whole)-i)/32 { // closely at both ends
			if m, err := Train(t.Context(), table, resuming(c, whole[:i])); m != nil || !errors.Is(err, driver.ErrDamaged) || !strings.Contains(err.Error(), "cut short") {
				t.Fatalf("%s, cut to %d of %d bytes: %v", c.Method, i, len(whole), err)
			}
			changed := slices.Clone(whole)
			changed[i] ^= 0x10
			if m, err := Train(t.Context(), table, resuming(c, changed)); m != nil || err == nil {
				t.Fatalf("%s: a change of byte %d goes unnoticed", c.Method, i)
			}
		}
	}
}

func TestANewerCheckpointIsRefused(t *testing.T) {
	table := wavesTable(t, 5, 4)
	_, checkpoints := everyCheckpoint(t, table, smallStack())
	binary.LittleEndian.PutUint32(checkpoints[0][len("evoae checkpoint\n"):], 3)
	if _, err := Train(t.Context(), table, resuming(smallStack(), checkpoints[0])); err == nil || !strings.Contains(err.Error(), "format version 3") {
		t.Error(err)
	}
}

var errFull = errors.New("no space left on device")

// fillingDisk fails in the middle of every checkpoint after the first few.
type fillingDisk struct {
	training.CheckpointFile
	room int
}

func (d *fillingDisk) Save(ctx context.Context, write func(io.Writer) error) error {
	if d.room--; d.room >= 0 {
		return d.CheckpointFile.Save(ctx, write)
	}
	return d.CheckpointFile.Save(ctx, func(w io.Writer) error { return errors.Join(write(w), errFull) })
}

func TestAFullDiskWarnsOnceAndLeavesTheLastCheckpoint(t *testing.T) {
	table, c := wavesTable(t, 9, 4), smallStack()
	want := fileOf(t, mustTrain(t, table, c))
	file := training.CheckpointFile(filepath.Join(t.TempDir(), "run.checkpoint"))
	c.Checkpoints, c.CheckpointEvery = &fillingDisk{file, 5}, 1
	var notes []string
	c.Progress = func(p training.Progress) { notes = append(notes, p.Note) }
	if !slices.Equal(fileOf(t, mustTrain(t, table, c)), want) || strings.Count(strings.Join(notes, ""), errFull.Error()) != 1 {
		t.Fatalf("the model differs, or the notes are %q", notes)
	}
	c.Checkpoints, c.Resume = file, true
	if !slices.Equal(fileOf(t, mustTrain(t, table, c)), want) || !slices.Contains(notes, "resuming layer 2 of 2 after step 1") {
		t.Errorf("the resumed run differs, or went on from elsewhere: %q", notes)
	}
}
