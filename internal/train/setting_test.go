package train

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestAssignReadsTextAndDecodedValues(t *testing.T) {
	var c Config
	for _, entry := range []struct {
		name  string
		value any
	}{
		{"hidden", "500, 250,30"}, {"evaluations", "1e6"}, {"generations", int64(7)}, {"epochs", "1_000"}, {"tied", false},
		{"time", "1m30s"}, {"scale", int64(16)}, {"loss", "MAE"}, {"seed", "18446744073709551615"}, {"missing", "-200,0"},
		{"ignore", []any{"a", int64(65)}}, {"set", "inertia=0.7"}, {"set.regrow", true}, {"set", map[string]any{"drop": int64(2)}},
	} {
		if err := c.Assign(entry.name, entry.value); err != nil {
			t.Fatal(err)
		}
	}
	want := Config{
		Hidden: []int{500, 250, 30}, Evaluations: 1e6, Generations: 7, Epochs: 1000, Tied: new(false), Time: 90 * time.Second,
		Scale: "16", Loss: "mae", Seed: math.MaxUint64, Missing: []string{"-200,0"}, Ignore: []string{"a", "65"},
		Set: map[string]float64{"inertia": 0.7, "regrow": 1, "drop": 2},
	}
	if !reflect.DeepEqual(c, want) {
		t.Errorf("got %v, want %v", c.Values(), want.Values())
	}
}

func wantSettingError(t *testing.T, err error, setting, words string) {
	t.Helper()
	if e, ok := errors.AsType[*SettingError](err); !ok || e.Setting != setting || !strings.Contains(e.Reason, words) {
		t.Errorf("got %v, want a SettingError on %s with %q", err, setting, words)
	}
}

func TestAssignRefusesBadValues(t *testing.T) {
	for _, test := range []struct {
		name  string
		value any
		want  string
	}{
		{"colour", 1, "no such setting"}, {"code", "2.5", "whole number"}, {"code", "NaN", "whole number"}, {"code", "-1", "negative"},
		{"code", "1e30", "too large"}, {"code", []any{1, 2}, "one value"}, {"hidden", "3,,4", "not a number"}, {"time", 30, "such as 30s"},
		{"seed", -1, "from 0 up"}, {"tied", "perhaps", "true nor false"}, {"loss", "huber", "mse, mae, bce"}, {"sparsity", "inf", "finite"},
		{"set", "inertia", "key=value"}, {"set", "inertia=high", "not a number"},
	} {
		wantSettingError(t, new(Config).Assign(test.name, test.value), test.name, test.want)
	}
}

func TestValuesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := Config{
			Hidden: rapid.SliceOfN(rapid.IntRange(1, 1e6), 1, 4).Draw(t, "hidden"), Seed: rapid.Uint64().Draw(t, "seed"),
			Tied: rapid.Ptr(rapid.Bool(), true).Draw(t, "tied"), Time: time.Duration(rapid.Int64Min(0).Draw(t, "time")),
			Sparsity: rapid.Float64Range(0, 1).Draw(t, "sparsity"), Set: map[string]float64{"rate": rapid.Float64().Draw(t, "rate")},
		}
		var back Config
		for name, value := range c.Values() {
			if err := back.Assign(name, value); err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(back, c) {
			t.Fatalf("%v reads back as %v", c.Values(), back.Values())
		}
	})
}

func TestSettingsThatCannotWorkAreRefusedBeforeTraining(t *testing.T) {
	table := wavesTable(t, 9, 4)
	earlier := mustTrain(t, table, Config{Method: "pso", Code: 2, Activation: "step", Generations: 1})
	custom := func(_, _, _ [][]float32) float64 { return 0 }
	type set = map[string]float64
	for _, test := range []struct {
		c             Config
		setting, want string
	}{
		{Config{Method: "cma"}, "method", "pso, es, ga"},
		{Config{Method: "pso", Epochs: 1}, "epochs", "does not apply to the method pso"},
		{Config{Method: "sgd", Population: 4}, "population", "does not apply"},
		{Config{Method: "pso", Population: 1}, "population", "at least 2"},
		{Config{Method: "pso", Population: -1}, "population", "negative"},
		{Config{Method: "vlc-ga", Population: 3}, "population", "no survivor"},
		{Config{Method: "pso", Evaluations: 99}, "evaluations", "at least 100"},
		{Config{Method: "vlc-ga", Hidden: []int{3, 2}, Evaluations: 31}, "evaluations", "at least 32"},
		{Config{Method: "pso", Set: set{"sigma": 1}}, "set", "it has inertia"},
		{Config{Method: "pso", Set: set{"inertia": 7}}, "set", "between 0 and 2"},
		{Config{Method: "pso", Set: set{"classifier-steps": 5}}, "set", "needs labels"},
		{Config{Method: "pso", Code: 2, Hidden: []int{3}}, "code", "set one of them"},
		{Config{Method: "pso", Hidden: []int{3, 0}}, "hidden", "at least 1"},
		{Config{Method: "pso", Hidden: []int{1 << 20, 1 << 20}}, "hidden", "the limit is"},
		{Config{Method: "pso", Loss: "bce"}, "loss", "--scale minmax"},
		{Config{Method: "pso", Resume: true}, "resume", "no checkpoints"},
		{Config{Method: "pso", Loss: "mse", LossFunc: custom}, "loss", "set one of them"},
		{Config{Method: "pso", Hidden: []int{3, 2}, Layerwise: new(true), LossFunc: custom}, "layerwise", "whole network"},
		{Config{Method: "sgd", LossFunc: custom}, "method", "snes"},
		{Config{Method: "vlc-ga", Activation: "step"}, "method", "snes"},
		{Config{Method: "sgd", From: earlier}, "method", "snes"},
		{Config{Method: "pso", From: earlier, Code: 3}, "code", "has 2"},
		{Config{Method: "pso", From: earlier, Scale: "minmax"}, "scale", "leave --scale out"},
	} {
		_, err := Resolve(table, test.c)
		wantSettingError(t, err, test.setting, test.want)
	}
}

func TestAPopulationBeyondMemoryIsRefusedWithTheEstimate(t *testing.T) {
	for _, method := range []string{"pso", "open-es", "vlc-ga"} {
		for _, population := range []int{1e12, math.MaxInt} {
			_, err := Train(t.Context(), wavesTable(t, 9, 64), Config{Method: method, Population: population})
			if err == nil || !strings.Contains(err.Error(), "needs about") || !strings.Contains(err.Error(), "lower --population") {
				t.Errorf("%s with %d: %v", method, population, err)
			}
		}
	}
}
