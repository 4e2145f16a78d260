package train

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/training"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func TestRowsWithoutALabelTrainOnlyTheAutoencoder(t *testing.T) {
	_, labels := waves(300, 8, 1)
	some := slices.Clone(labels)
	clear(some[100:])
	table := wavesTable(t, 300, 8)
	c := training.Config{Method: "sgd", Code: 4, Generations: 200}
	m := mustTrain(t, must.Get(table.WithLabels(some))(t), c)
	if unlabelled := mustTrain(t, table, c).Members[0].Parameters; !slices.Equal(m.Members[0].Parameters[:len(unlabelled)], unlabelled) {
		t.Error("labels changed the autoencoder")
	}
	probabilities, right := make([]float32, 300*3), 0
	predictorOf(t, m).Classify(probabilities, must.Get(m.Schema.Transform(table))(t).Values)
	for i := 100; i < 300; i++ {
		if p := probabilities[3*i:][:3]; m.Classes()[slices.Index(p, slices.Max(p))] == labels[i] {
			right++
		}
	}
	if right < 175 {
		t.Errorf("%d of the 200 rows without a label are classed rightly", right)
	}
}

func TestLabelsCanJoinAnEarlierModel(t *testing.T) {
	c := training.Config{Method: "sgd", Code: 4, Generations: 5}
	earlier := mustTrain(t, wavesTable(t, 30, 8), c)
	c.From = earlier
	labelled := mustTrain(t, labelledWaves(t, 20, 8), c)
	if len(labelled.Classes()) != 3 || labelled.Schema.Inputs()[0].Offset != earlier.Schema.Inputs()[0].Offset {
		t.Errorf("classes %v, first column %+v", labelled.Classes(), labelled.Schema.Inputs()[0])
	}
	// Without labels, the classifier could not follow the changed codes.
	c.From = labelled
	if again := mustTrain(t, wavesTable(t, 30, 8), c); again.Classes() != nil || len(again.Training.Notes) == 0 {
		t.Errorf("classes %v, notes %q", again.Classes(), again.Training.Notes)
	}
}

func TestTheNotedAccuracyIsThatOfNewRows(t *testing.T) {
	noted := func(table *feature.Table) (accuracy float64) {
		m := mustTrain(t, table, training.Config{Method: "adam", Code: 30, Epochs: 20})
		var rows int
		must.Get(fmt.Sscanf(noteWith(m, "accuracy"), "accuracy on %d held-out rows: %g%%", &rows, &accuracy))(t)
		return accuracy
	}
	if got := noted(labelledWaves(t, 300, 40)); got < 85 {
		t.Errorf("%v%% for classes that the rows show", got)
	}
	// Thirty numbers let a classifier learn some of these labels by heart.
	labels := make([]string, 200)
	for i := range labels {
		labels[i] = fmt.Sprint("class ", i%20)
	}
	if got := noted(must.Get(noiseTable(t, 200, 40, 1).WithLabels(labels))(t)); got > 20 {
		t.Errorf("%v%% for twenty classes of noise", got)
	}
}

func TestConstantCodesGiveTheClassesShares(t *testing.T) {
	table := must.Get(feature.FromMatrix(slices.Repeat([]float32{0.1, 0.7, 0.4, 0.2}, 4), 4))(t)
	for balance, want := range map[bool]float64{false: 0.25, true: 0.5} {
		for _, method := range []string{"sgd", "auto"} {
			m := mustTrain(t, must.Get(table.WithLabels([]string{"a", "b", "b", "b"}))(t), training.Config{Method: method, Scale: "none", Generations: 2, Balance: balance})
			p := make([]float32, 2)
			if predictorOf(t, m).Classify(p, must.Get(m.Schema.Transform(table))(t).Row(0)); math.Abs(float64(p[0])-want) > 2e-3 {
				t.Errorf("%s, balanced %v: the probabilities are %v", method, balance, p)
			}
		}
	}
}

func TestLabelsOfOneClassAreRefused(t *testing.T) {
	_, err := Resolve(must.Get(wavesTable(t, 3, 4).WithLabels([]string{"bad", "", "bad"}))(t), training.Config{})
	wantSettingError(t, err, "label", "`anomalous`")
}
