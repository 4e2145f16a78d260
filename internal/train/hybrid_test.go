package train

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/training"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

func zeroShare(t testing.TB, m *model.Model) float64 {
	t.Helper()
	zeros, total := 0, 0
	for _, span := range must.Get(network.New(m.Members[0].Architecture))(t).Weights() {
		total += span.Len
		for _, w := range span.Of(m.Members[0].Parameters) {
			if w == 0 {
				zeros++
			}
		}
	}
	return float64(zeros) / float64(total)
}

func TestMasksSurviveTrainingUnlessWeightsRegrow(t *testing.T) {
	table := wavesTable(t, 30, 40)
	c := training.Config{Method: "vlc-ga", Scale: "none", Hidden: []int{30, 20}, Generations: 30}
	if share := zeroShare(t, mustTrain(t, table, c)); share < 0.005 || share > 0.2 {
		t.Errorf("%.1f%% of the weights are zero", 100*share)
	}
	c.Set = map[string]float64{"regrow": 1}
	if share := zeroShare(t, mustTrain(t, table, c)); share != 0 {
		t.Errorf("with regrowth, %.1f%% of the weights are zero", 100*share)
	}
}

func TestBlocksAddUpToTheFullBatch(t *testing.T) {
	// Repeating the rows changes neither the mean loss nor its gradient.
	values, _ := waves(700, 6, 2)
	c := training.Config{Method: "sgd", Scale: "none", Code: 4, Generations: 5}
	once := mustTrain(t, must.Get(feature.FromMatrix(values, 6))(t), c).Members[0].Parameters
	for i, w := range mustTrain(t, must.Get(feature.FromMatrix(slices.Repeat(values, 4), 6))(t), c).Members[0].Parameters {
		if math.Abs(float64(w-once[i])) > 1e-5 {
			t.Fatalf("parameter %d is %v, and %v on the rows once", i, w, once[i])
		}
	}
}

func TestMiniBatchesResume(t *testing.T) {
	table := wavesTable(t, 33, 6)
	c := training.Config{Method: "vlc-ga", Scale: "none", Epochs: 2, Set: map[string]float64{"batch": 16}}
	want, checkpoints := everyCheckpoint(t, table, c)
	if want.Training.Generations != 6 || want.Training.Stop != "epochs" {
		t.Errorf("%d generations, stopped by %s", want.Training.Generations, want.Training.Stop)
	}
	if !slices.Equal(fileOf(t, mustTrain(t, table, resuming(c, checkpoints[4]))), fileOf(t, want)) {
		t.Error("resuming within an epoch gives other bytes")
	}
}

func TestDefaultRateIsStableOutsideThePapersNetwork(t *testing.T) {
	table := wavesTable(t, 50, 120) // strongly correlated columns, the steepest case
	for _, activation := range []string{"sigmoid", "tanh", "relu", "silu", "linear"} {
		for _, layerwise := range []bool{true, false} {
			m := mustTrain(t, table, training.Config{Method: "sgd", Activation: activation, Layerwise: &layerwise, Generations: 150})
			if mse, _ := errorsOf(t, m, table); !(mse < 1) { // The mean row scores 1 on standardised columns.
				t.Errorf("%s, layerwise %v: the error is %.3g", activation, layerwise, mse)
			}
		}
	}
}

func TestDivergenceIsAnError(t *testing.T) {
	c := training.Config{Method: "vlc-ga", Activation: "linear", Generations: 200, Set: map[string]float64{"rate": 1000}}
	if m, err := Train(t.Context(), wavesTable(t, 20, 6), c); m != nil || !errors.Is(err, descent.ErrDiverged) {
		t.Errorf("model %v, error %v", m != nil, err)
	}
}
