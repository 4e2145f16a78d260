package train

import (
	"bytes"
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/training"
)

// byteError is the mean squared error of what a table's bytes decode to.
func byteError(t *testing.T, m *model.Model, table *feature.Table) float64 {
	runner := must.Get(model.NewRunner(m))(t)
	sums := make([]float64, table.Len())
	if err := runner.EachBlock(table, func(b *model.Block, first int) { sums[first], _, _ = b.Errors() }); err != nil {
		t.Fatal(err)
	}
	sum := 0.0
	for _, s := range sums {
		sum += s
	}
	return sum / float64(table.Len()*m.Schema.Width())
}

func madeUp(t *testing.T, rows, columns int, value func(*random.Stream) float64) *feature.Table {
	values, stream := make([]float64, rows*columns), random.NewKey(uint64(rows)).Stream()
	for i := range values {
		values[i] = value(&stream)
	}
	return must.Get(feature.FromMatrix(values, columns))(t)
}

func says(m *model.Model, text string) bool {
	return slices.ContainsFunc(m.Training.Notes, func(note string) bool { return strings.Contains(note, text) })
}

func TestBytesChooseWhatSuitsTheRows(t *testing.T) {
	// Each byte can hold four independent bits exactly.
	bit := func(s *random.Stream) float64 { return float64(s.IntN(2)) }
	m := mustTrain(t, madeUp(t, 400, 8, bit), training.Config{Bytes: 2, Epochs: 5})
	if mse := byteError(t, m, madeUp(t, 100, 8, bit)); mse > 1e-8 || !says(m, "the model is codebooks for groups of columns") {
		t.Errorf("on bits the error is %v, after %q", mse, m.Training.Notes)
	}
	table := wavesTable(t, 500, 24)
	m = mustTrain(t, table, training.Config{Bytes: 2, Scale: "none"})
	if mse := byteError(t, m, table); mse > 2e-5 || math.Abs(m.Training.BestLoss-mse) > 1e-3*mse || !says(m, "the model is the network") {
		t.Errorf("on a surface the error is %v, and reported as %v, after %q", mse, m.Training.BestLoss, m.Training.Notes)
	}
}

func TestBytesAreExactlyAsManyAsAsked(t *testing.T) {
	for _, size := range [][3]int{{1, 4, 1}, {2, 2, 3}, {9, 1, 4}, {30, 40, 1}, {30, 5, 17}} {
		table := wavesTable(t, size[0], size[1])
		m := mustTrain(t, table, training.Config{Bytes: size[2], Generations: 2})
		if got := must.Get(model.NewRunner(m))(t).Bytes(); got != size[2] || !(byteError(t, m, table) < 1) {
			t.Errorf("%v: %d bytes, with an error of %v", size, got, byteError(t, m, table))
		}
	}
}

func TestBytesRepeatOnAnyThreadsAndAfterAStop(t *testing.T) {
	table := labelledWaves(t, 60, 7)
	c := training.Config{Bytes: 1, Generations: 6, Threads: 1, Set: map[string]float64{"head-steps": 4}}
	want := fileOf(t, mustTrain(t, table, c))
	once := must.Get(Resolve(table, c))(t)
	if twice := must.Get(Resolve(table, once))(t); !reflect.DeepEqual(configure.Values(&once), configure.Values(&twice)) {
		t.Errorf("resolved once: %v\ntwice: %v", configure.Values(&once), configure.Values(&twice))
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	store := &memoryStore{}
	store.onSave = func() error {
		if len(store.saved) == 2 {
			cancel()
		}
		return nil
	}
	c.Checkpoints, c.CheckpointEvery, c.Threads = store, 1, 3
	if partial, err := Train(ctx, table, c); !errors.Is(err, context.Canceled) || partial == nil || !(byteError(t, partial, table) < 1) {
		t.Fatalf("a stop gave the error %v, and a model: %v", err, partial != nil)
	}
	if c.Resume = true; !bytes.Equal(fileOf(t, mustTrain(t, table, c)), want) {
		t.Error("resuming on more threads gives another file")
	}
}

func TestBytesKeepAmountsOnALinearScale(t *testing.T) {
	table := madeUp(t, 300, 2, func(s *random.Stream) float64 {
		return math.Exp(4 * (s.Float64() + s.Float64() + s.Float64() + s.Float64()))
	})
	for size, want := range []bool{true, false} {
		if m := mustTrain(t, table, training.Config{Bytes: size, Generations: 2}); (m.Schema.Inputs()[0].Log > 0) != want {
			t.Errorf("with %d bytes, a logarithmic scale should be %v", size, want)
		}
	}
}

func TestBytesRefuseWhatTheyCannotDo(t *testing.T) {
	table := wavesTable(t, 20, 6)
	earlier := mustTrain(t, table, training.Config{Bytes: 1, Generations: 2})
	for name, c := range map[string]training.Config{
		"bytes": {Bytes: 25}, "method": {Bytes: 2, Method: "pso"}, "sparsity": {Bytes: 2, Sparsity: 0.5},
		"loss": {Bytes: 2, Loss: "mae"}, "code": {Bytes: 17, Code: 1}, "from": {From: earlier},
	} {
		var refusal *training.SettingError
		if _, err := Resolve(table, c); !errors.As(err, &refusal) || refusal.Setting != name {
			t.Errorf("%s: %v", name, err)
		}
	}
}
