package configure

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/evoae/evoae/training"
	"pgregory.net/rapid"
)

func TestAssignReadsTextAndDecodedValues(t *testing.T) {
	var c training.Config
	for _, entry := range []struct {
		name  string
		value any
	}{
		{"hidden", "500, 250,30"}, {"evaluations", "1e6"}, {"generations", int64(7)}, {"epochs", "1_000"}, {"tied", false},
		{"time", "1m30s"}, {"scale", int64(16)}, {"loss", "MAE"}, {"seed", "18446744073709551615"}, {"missing", "-200,0"},
		{"ignore", []any{"a", int64(65)}}, {"set", "inertia=0.7"}, {"set.regrow", true}, {"set", map[string]any{"drop": int64(2)}},
	} {
		if err := Assign(&c, entry.name, entry.value); err != nil {
			t.Fatal(err)
		}
	}
	want := training.Config{
		Hidden: []int{500, 250, 30}, Evaluations: 1e6, Generations: 7, Epochs: 1000, Tied: new(false), Time: 90 * time.Second,
		Scale: "16", Loss: "mae", Seed: math.MaxUint64, Missing: []string{"-200,0"}, Ignore: []string{"a", "65"},
		Set: map[string]float64{"inertia": 0.7, "regrow": 1, "drop": 2},
	}
	if !reflect.DeepEqual(c, want) {
		t.Errorf("got %v, want %v", Values(&c), Values(&want))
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
		err := Assign(new(training.Config), test.name, test.value)
		if e, ok := errors.AsType[*training.SettingError](err); !ok || e.Setting != test.name || !strings.Contains(e.Reason, test.want) {
			t.Errorf("got %v, want a SettingError on %s with %q", err, test.name, test.want)
		}
	}
}

func TestValuesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := training.Config{
			Hidden: rapid.SliceOfN(rapid.IntRange(1, 1e6), 1, 4).Draw(t, "hidden"), Seed: rapid.Uint64().Draw(t, "seed"),
			Tied: rapid.Ptr(rapid.Bool(), true).Draw(t, "tied"), Time: time.Duration(rapid.Int64Min(0).Draw(t, "time")),
			Sparsity: rapid.Float64Range(0, 1).Draw(t, "sparsity"), Set: map[string]float64{"rate": rapid.Float64().Draw(t, "rate")},
		}
		var back training.Config
		for name, value := range Values(&c) {
			if err := Assign(&back, name, value); err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(back, c) {
			t.Fatalf("%v reads back as %v", Values(&c), Values(&back))
		}
	})
}
