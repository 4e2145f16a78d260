package train

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/evoae/evoae/training"
)

func wantSettingError(t *testing.T, err error, setting, words string) {
	t.Helper()
	if e, ok := errors.AsType[*training.SettingError](err); !ok || e.Setting != setting || !strings.Contains(e.Reason, words) {
		t.Errorf("got %v, want a training.SettingError on %s with %q", err, setting, words)
	}
}

func TestSettingsThatCannotWorkAreRefusedBeforeTraining(t *testing.T) {
	table := wavesTable(t, 9, 4)
	earlier := mustTrain(t, table, training.Config{Method: "pso", Code: 2, Activation: "step", Generations: 1})
	custom := func(_, _, _ [][]float32) float64 { return 0 }
	type set = map[string]float64
	for _, test := range []struct {
		c             training.Config
		setting, want string
	}{
		{training.Config{Method: "cma"}, "method", "pso, es, ga"},
		{training.Config{Method: "pso", Epochs: 1}, "epochs", "does not apply to the method pso"},
		{training.Config{Method: "sgd", Population: 4}, "population", "does not apply"},
		{training.Config{Method: "pso", Population: 1}, "population", "at least 2"},
		{training.Config{Method: "pso", Population: -1}, "population", "negative"},
		{training.Config{Method: "vlc-ga", Population: 3}, "population", "no survivor"},
		{training.Config{Method: "pso", Evaluations: 99}, "evaluations", "at least 100"},
		{training.Config{Method: "vlc-ga", Hidden: []int{3, 2}, Evaluations: 31}, "evaluations", "at least 32"},
		{training.Config{Method: "pso", Set: set{"sigma": 1}}, "set", "it has inertia"},
		{training.Config{Method: "pso", Set: set{"inertia": 7}}, "set", "between 0 and 2"},
		{training.Config{Method: "pso", Set: set{"classifier-steps": 5}}, "set", "needs labels"},
		{training.Config{Method: "pso", Code: 2, Hidden: []int{3}}, "code", "set one of them"},
		{training.Config{Method: "pso", Hidden: []int{3, 0}}, "hidden", "at least 1"},
		{training.Config{Method: "pso", Hidden: []int{1 << 20, 1 << 20}}, "hidden", "the limit is"},
		{training.Config{Method: "pso", Loss: "bce"}, "loss", "`scale=minmax`"},
		{training.Config{Method: "pso", Resume: true}, "resume", "no checkpoints"},
		{training.Config{Method: "pso", Loss: "mse", LossFunc: custom}, "loss", "set one of them"},
		{training.Config{Method: "pso", Hidden: []int{3, 2}, Layerwise: new(true), LossFunc: custom}, "layerwise", "whole network"},
		{training.Config{Method: "sgd", LossFunc: custom}, "method", "snes"},
		{training.Config{Method: "vlc-ga", Activation: "step"}, "method", "snes"},
		{training.Config{Method: "sgd", From: earlier}, "method", "snes"},
		{training.Config{Method: "pso", From: earlier, Code: 3}, "code", "has 2"},
		{training.Config{Method: "pso", From: earlier, Scale: "minmax"}, "scale", "leave `scale` out"},
	} {
		_, err := Resolve(table, test.c)
		wantSettingError(t, err, test.setting, test.want)
	}
}

func TestAPopulationBeyondMemoryIsRefusedWithTheEstimate(t *testing.T) {
	for _, method := range []string{"pso", "open-es", "vlc-ga"} {
		for _, population := range []int{1e12, math.MaxInt} {
			_, err := Train(t.Context(), wavesTable(t, 9, 64), training.Config{Method: method, Population: population})
			if err == nil || !strings.Contains(err.Error(), "needs about") || !strings.Contains(err.Error(), "lower `population`") {
				t.Errorf("%s with %d: %v", method, population, err)
			}
		}
	}
}
