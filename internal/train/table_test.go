package train

import (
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
