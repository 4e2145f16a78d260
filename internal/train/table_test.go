package train

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/training"
)

// A name that the check cannot see would let its setting pass without effect.
func TestEveryRefusedSettingCanBeSeen(t *testing.T) {
	c := training.Config{From: mustTrain(t, wavesTable(t, 9, 4), training.Config{Method: "pca"})}
	for _, task := range tasks() {
		for _, m := range append(methods(task), baselines()...) {
			for _, name := range m.Refuses {
				isField := slices.ContainsFunc(configure.Fields(), func(f configure.Field) bool { return f.Name == name })
				if !isField && configure.FirstSet(&c, []string{name}) != name {
					t.Errorf("%s of the task %s refuses %q, which is no setting", m.Name, task.Name, name)
				}
			}
		}
	}
}

func TestTasksRefuseWhatTheyCannotFollow(t *testing.T) {
	plain := wavesTable(t, 60, 4)
	labelled := must.Get(plain.WithLabels(slices.Repeat([]string{"ok", "ok", "bad"}, 20)))(t)
	earlier := mustTrain(t, plain, training.Config{Method: "pca"})
	for _, test := range []struct {
		table         *feature.Table
		c             training.Config
		setting, want string
	}{
		{labelled, training.Config{Task: "series"}, "label", `the labels "bad"`},
		{plain, training.Config{Task: "series", Network: "conv"}, "network", "`task=series`"},
		{plain, training.Config{Task: "series", From: earlier}, "from", "`task=series`"},
		{plain, training.Config{Task: "fill", From: earlier}, "from", "`task=fill`"},
		{labelled, training.Config{Task: "fill", Finetune: true}, "finetune", "`task=fill` trains none"},
		{labelled, training.Config{Task: "anomaly", Normal: "ok", Balance: true}, "balance", "`task=anomaly` trains none"},
		{labelled, training.Config{Task: "denoise", Set: map[string]float64{"head-steps": 5}}, "set", "`task=denoise` trains none"},
		{plain, training.Config{Bytes: 1, Activation: "step"}, "bytes", "needs gradients"},
	} {
		_, err := Resolve(test.table, test.c)
		wantSettingError(t, err, test.setting, test.want)
	}
	must.Get(Resolve(must.Get(plain.WithLabels(slices.Repeat([]string{"ok"}, 60)))(t), training.Config{Task: "series"}))(t)
}

// Studies and checkpoints store the resolved settings, and train from those.
func TestEveryTaskAcceptsItsResolvedSettings(t *testing.T) {
	pixels, _ := waves(60, 64, 1)
	images := must.Get(feature.FromImages(pixels, feature.Image{Height: 8, Width: 8}))(t)
	for _, c := range []training.Config{
		{Task: "denoise"}, {Network: "conv"}, {Network: "conv", Task: "anomaly"}, {Network: "conv", Bytes: 4},
		{Task: "fill"}, {Task: "fill", Hidden: []int{9, 9}}, {Task: "fill", Hidden: []int{9, 9}, Code: 2}, {Task: "series"}, {Task: "series", Window: 4},
		{Task: "anomaly"}, {Task: "anomaly", Hidden: []int{5, 2}}, {Bytes: 2}, {Bytes: 2, Hidden: []int{5, 3}}, {Bytes: 2, Code: 4},
	} {
		once := must.Get(Resolve(images, c))(t)
		if twice, err := Resolve(images, once); err != nil || !maps.Equal(configure.Values(&once), configure.Values(&twice)) {
			t.Errorf("resolved once: %v\ntwice: %v, %v", configure.Values(&once), configure.Values(&twice), err)
		}
	}
}

func TestTrainingSaysWhatATaskLeavesUnused(t *testing.T) {
	says := func(summary training.Summary, words string) bool {
		return strings.Contains(strings.Join(summary.Notes, "\n"), words)
	}
	table := must.Get(feature.FromRows([][]float32{{0, 0.25, 1}, {1, 0.5, 0}, {0.5, 1, 1}, {0.75, 0, 0}}))(t)
	filler := mustTrain(t, table, training.Config{Task: "fill", Label: "3", Generations: 1})
	if !says(filler.Training, "trains no classifier") {
		t.Errorf("a label without a classifier gives the notes %q", filler.Training.Notes)
	}
	next := mustTrain(t, table, training.Config{Method: "adam", From: filler, Generations: 1})
	if !says(next.Training, "was trained for `task=fill`") {
		t.Errorf("another task gives the notes %q", next.Training.Notes)
	}
	if same := mustTrain(t, table, training.Config{Method: "adam", From: next, Generations: 1}); says(same.Training, "was trained for") {
		t.Errorf("the same task gives the notes %q", same.Training.Notes)
	}
}
