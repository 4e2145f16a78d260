package train

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/training"
)

// lowRank returns rows that mix a few normal factors in a fixed way, with noise.
func lowRank(rows, width, rank int, noise float32, seed random.Key) []float32 {
	factors, mixing, x := kernel.NewMatrix(rows, rank), kernel.NewMatrix(rank, width), kernel.NewMatrix(rows, width)
	kernel.Normal(mixing.Data, 1)
	kernel.Normal(factors.Data, seed.With(0))
	kernel.Normal(x.Data, seed.With(1))
	kernel.Combine(x.Data, noise, x.Data, 0, x.Data)
	kernel.NewEngine(nil, kernel.Float32).Multiply(&kernel.Product{C: x, A: factors, B: mixing, Accumulate: true})
	return x.Data
}

func tableOf(t *testing.T, values []float32, width int) *feature.Table {
	return must.Get(feature.FromMatrix(values, width))(t)
}

func TestCopiesFlatterNeitherTheErrorNorTheThreshold(t *testing.T) {
	const width = 30
	train, fresh := tableOf(t, slices.Repeat(lowRank(200, width, 7, 0.7, 1), 3), width), lowRank(2000, width, 7, 0.7, 2)
	m := mustTrain(t, train, training.Config{Code: 7, Epochs: 300})
	if got, _ := errorsOf(t, m, tableOf(t, fresh, width)); got > 1.02*pcaError(t, m, train, tableOf(t, fresh, width)) {
		t.Errorf("the error on fresh rows is %v, which is above PCA's; notes %q", got, m.Training.Notes)
	}
	for _, m := range []*model.Model{
		m, mustTrain(t, train, training.Config{Task: "anomaly"}), mustTrain(t, train, training.Config{Task: "anomaly", Method: "adam", Code: 7, Epochs: 300}),
	} {
		if share := shareFlagged(t, m, fresh); share > 0.04 {
			t.Errorf("%s for %s flags %v of fresh rows", m.Training.Method, m.Training.Task, share)
		}
	}
}

func TestPCASetsItsThresholdOnRowsThatItWasNotFittedTo(t *testing.T) {
	const width, tables = 60, 6
	share := 0.0
	for seed := range random.Key(tables) {
		m := mustTrain(t, tableOf(t, lowRank(150, width, 8, 1, seed), width), training.Config{Epochs: 5})
		if noteWith(m, "the model is PCA") == "" || m.Calibration.Source != model.HeldOut {
			t.Fatalf("calibrated on %s rows; notes %q", m.Calibration.Source, m.Training.Notes)
		}
		share += shareFlagged(t, m, lowRank(2000, width, 8, 1, tables)) / tables
	}
	if share < 0.002 || share > 0.02 {
		t.Errorf("%v of fresh rows are flagged", share)
	}
}

func TestAGapIsNoTargetForAnyMethod(t *testing.T) {
	const width = 8
	values, stream := lowRank(400, width, 1, 0.01, 1), random.NewKey(1).Stream()
	for i := range values {
		if i%width > 1 && stream.Float64() < 0.3 {
			values[i] = float32(math.NaN())
		}
	}
	table := tableOf(t, values, width)
	for method, steps := range map[string]int{"auto": 300, "adam": 1500, "sgd": 1500, "cma-es": 600} {
		m := mustTrain(t, table, training.Config{Method: method, Hidden: []int{1}, Activation: "linear", Loss: "mse", Generations: steps})
		// Means in the gaps would leave about 0.15.
		if m.Training.BestLoss > 0.01 {
			t.Errorf("%s ends with an error of %v", method, m.Training.BestLoss)
		}
	}
}

// rareClass marks the few rows that lie beyond a line, in a direction that a code of one value has no room for.
func rareClass(t *testing.T, rows int, blur float64, seed random.Key) *feature.Table {
	const width = 6
	values, labels, stream := lowRank(rows, width, 1, 0.5, seed), make([]string, rows), seed.Stream()
	for i := range labels {
		values[i*width] = float32(stream.Float64() + stream.Float64() + stream.Float64())
		labels[i] = strconv.FormatBool(float64(values[i*width])+blur*(stream.Float64()-0.5) > 2.5)
	}
	return must.Get(tableOf(t, values, width).WithLabels(labels))(t)
}

func rareRecall(t *testing.T, m *model.Model, table *feature.Table) float64 {
	var rare []int
	for row, label := range must.Get(m.Schema.LabelTexts(table))(t) {
		if label == "true" {
			rare = append(rare, row)
		}
	}
	return accuracyOf(t, m, table.Select(rare))
}

func TestARareClassIsFoundThroughANarrowCode(t *testing.T) {
	table, c := rareClass(t, 1500, 0, 1), training.Config{Code: 1, Epochs: 5}
	m := mustTrain(t, table, c)
	if recall := rareRecall(t, m, rareClass(t, 5000, 0, 2)); recall < 0.45 || !strings.Contains(noteWith(m, `class "true"`), "recall") {
		t.Errorf("the recall is %v; notes %q", recall, m.Training.Notes)
	}
	if recall := rareRecall(t, mustTrain(t, table, training.Config{Code: 1, Epochs: 5, Set: map[string]float64{"head": 0}}), table); recall > 0.1 {
		t.Errorf("the code alone gives a recall of %v, so it is not too narrow", recall)
	}
	c.Ignore = []string{"label"}
	if plain := mustTrain(t, table, c).Members[0].Parameters; !slices.Equal(m.Members[0].Parameters[:len(plain)], plain) {
		t.Error("the labels changed the autoencoder")
	}
}

func TestBalancingTradesAccuracyForARareClassesRecall(t *testing.T) {
	table, fresh := rareClass(t, 6000, 1.5, 1), rareClass(t, 5000, 1.5, 2)
	for _, c := range []training.Config{{Code: 1, Epochs: 1}, {Method: "pca", Code: 6}} {
		plain := rareRecall(t, mustTrain(t, table, c), fresh)
		c.Balance = true
		if balanced := rareRecall(t, mustTrain(t, table, c), fresh); balanced < max(0.7, plain+0.3) {
			t.Errorf("%q: the recall goes from %v to %v", c.Method, plain, balanced)
		}
	}
}

func TestTheClassifierKeepsATimeBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var last training.Progress
		c := training.Config{Time: 100 * time.Second, Threads: 1, Progress: func(p training.Progress) {
			last = p
			time.Sleep(time.Second)
		}}
		if mustTrain(t, labelledWaves(t, 300, 6), c); last.Elapsed > 108*time.Second {
			t.Errorf("training took %v", last.Elapsed)
		}
	})
}
