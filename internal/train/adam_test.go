package train

import (
	"errors"
	"strings"
	"testing"

	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/training"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
)

// noiseTable has no structure to learn.
func noiseTable(t testing.TB, rows, columns int, seed uint64) *feature.Table {
	values := make([]float32, rows*columns)
	kernel.Normal(values, random.NewKey(seed))
	return must.Get(feature.FromMatrix(values, columns))(t)
}

func noteWith(m *model.Model, text string) string {
	for _, note := range m.Training.Notes {
		if strings.Contains(note, text) {
			return note
		}
	}
	return ""
}

func TestOverfittingStopsEarlyAndKeepsTheBestState(t *testing.T) {
	validation := noiseTable(t, 100, 12, 2)
	m := mustTrain(t, noiseTable(t, 30, 12, 1), training.Config{Method: "adam", Hidden: []int{32, 4}, Epochs: 1500, Validation: validation})
	if m.Training.Stop != "converged" || m.Training.Generations >= 1500 {
		t.Errorf("stopped by %q after %d steps", m.Training.Stop, m.Training.Generations)
	}
	got, _ := errorsOf(t, m, validation)
	checks := 0
	for _, p := range m.Training.Curve {
		if p.HeldOut > 0 {
			if checks++; p.HeldOut < got*(1-1e-4) {
				t.Errorf("the model's error is %v, and that of step %d was %v", got, p.Generation, p.HeldOut)
			}
		}
	}
	if checks < 10 {
		t.Errorf("the curve has %d held-out errors", checks)
	}
}

func TestADivergingRateIsAnError(t *testing.T) {
	_, err := Train(t.Context(), noiseTable(t, 40, 6, 1), training.Config{Method: "adam", Code: 2, Epochs: 50, Set: map[string]float64{"rate": 1e6}})
	if !errors.Is(err, descent.ErrDiverged) {
		t.Errorf("the error is %v", err)
	}
}

func TestGradientSettingsThatCannotWorkAreRefused(t *testing.T) {
	plain, labelled := wavesTable(t, 30, 6), labelledWaves(t, 30, 6)
	set := func(key string) map[string]float64 { return map[string]float64{key: 1} }
	for want, try := range map[string]struct {
		table *feature.Table
		training.Config
	}{
		"needs images":     {plain, training.Config{Set: set("shift")}},
		"needs labels":     {plain, training.Config{Finetune: true}},
		"needs `finetune`": {labelled, training.Config{Set: set("finetune-epochs")}},
		"step activation":  {labelled, training.Config{Method: "snes", Activation: "step", Finetune: true}},
		"needs `sparsity`": {plain, training.Config{Set: set("evolve-wiring")}},
		"would undo":       {plain, training.Config{Method: "sgd", Sparsity: 0.5, Set: set("regrow")}},
		"too few":          {labelled, training.Config{Hidden: []int{3}, Sparsity: 0.9}},
	} {
		var refusal *training.SettingError
		if _, err := Resolve(try.table, try.Config); !errors.As(err, &refusal) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

func TestGradientMethodsLearnLayerByLayer(t *testing.T) {
	table := wavesTable(t, 120, 8)
	for _, method := range []string{"adam", "auto"} {
		c := training.Config{Method: method, Hidden: []int{12, 4}, Layerwise: new(true), Scale: "standard", Epochs: 400}
		m := mustTrain(t, table, c)
		if mse, _ := errorsOf(t, m, table); mse > 0.2 {
			t.Errorf("%s: the error is %.3g, where the mean row's is 1", method, mse)
		}
		if curve := m.Training.Curve; curve[0].Stage == curve[len(curve)-1].Stage {
			t.Errorf("%s trained in one stage", method)
		}
	}
}
