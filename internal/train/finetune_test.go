package train

import (
	"slices"
	"strconv"
	"testing"

	"github.com/evoae/evoae/training"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
)

// faintClasses has a class that follows the one column which a code of two
// values has no room for. Only one row in every has its label.
func faintClasses(t *testing.T, rows, every int, seed uint64) *feature.Table {
	const width = 9
	noise, values, labels := noiseTable(t, rows, 3, seed), make([]float32, rows*width), make([]string, rows)
	for i := range rows {
		for j := range width {
			values[i*width+j] = float32(noise.Number(i, j/4))
		}
		if i%every == 0 {
			labels[i] = strconv.FormatBool(noise.Number(i, 2) > 0)
		}
	}
	return must.Get(must.Get(feature.FromMatrix(values, width))(t).WithLabels(labels))(t)
}

func accuracyOf(t *testing.T, m *model.Model, table *feature.Table) (share float64) {
	rows, labels := must.Get(m.Schema.Transform(table))(t), must.Get(m.Schema.Labels(table))(t)
	predictor, probabilities := predictorOf(t, m), make([]float32, len(m.Classes()))
	for i, label := range labels {
		if predictor.Classify(probabilities, rows.Row(i)); probabilities[label] == slices.Max(probabilities) {
			share += 1 / float64(len(labels))
		}
	}
	return share
}

func TestFinetuningPutsTheClassIntoTheCode(t *testing.T) {
	test := faintClasses(t, 300, 1, 2)
	for method, every := range map[string]int{"auto": 1, "adam": 3, "sgd": 1, "snes": 3} {
		table, c := faintClasses(t, 240, every, 1), training.Config{Method: method, Hidden: []int{6, 2}, Activation: "tanh", Loss: "mse", Generations: 200}
		c.Set = map[string]float64{"head": 0}
		before := accuracyOf(t, mustTrain(t, table, c), test)
		if c.Finetune = true; method == "snes" {
			c.Set["finetune-weight"] = 100 // Its code holds no trace of the class to start from.
		}
		m := mustTrain(t, table, c)
		if after := accuracyOf(t, m, test); after < 0.9 || after < before+0.05 {
			t.Errorf("%s: the accuracy went from %.2f to %.2f", method, before, after)
		}
		if mse, _ := errorsOf(t, m, table); mse > 0.8 || !near(m.Training.BestLoss, mse) {
			t.Errorf("%s: the reconstruction error is %v, and is reported as %v", method, mse, m.Training.BestLoss)
		}
	}
}

func near(a, b float64) bool { return a < b*1.0001 && b < a*1.0001 }

func TestFinetuningIsRepeatable(t *testing.T) {
	checkRepeatable(t, faintClasses(t, 40, 2, 1), training.Config{Hidden: []int{6, 2}, Epochs: 3, Finetune: true, Set: map[string]float64{"finetune-epochs": 12, "head-steps": 12}})
}
