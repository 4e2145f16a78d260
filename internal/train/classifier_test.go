package train

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
)

// At the minimum of a convex objective its gradient, here in float64 and on the
// codes as they came, is zero.
func TestSoftmaxReachesTheMinimum(t *testing.T) {
	const rows, width, classes, decay = 2*blockRows + 7, 4, 3, 2.0
	stream, codes, labels := random.NewKey(3).Stream(), kernel.NewMatrix(rows, width), make([]int32, rows)
	for i := range rows {
		labels[i] = int32(stream.IntN(classes))
		for j := range width {
			codes.Row(i)[j] = float32(5 + 0.02*stream.Float64())
		}
		codes.Row(i)[labels[i]] += 0.01
	}
	s := newSoftmax(kernel.NewEngine(nil, kernel.Float32), kernel.View(slices.Clone(codes.Data), rows, width), labels, classes, decay)
	layer := make([]float32, (width+1)*classes)
	must.Get(s.fit(t.Context(), layer, 100))(t)

	gradient := make([]float64, len(layer))
	for i := range rows {
		p, total := widen(layer[width*classes:]), 0.0
		for k := range p {
			for j, x := range codes.Row(i) {
				p[k] += float64(x) * float64(layer[j*classes+k])
			}
		}
		largest := slices.Max(p)
		for k := range p {
			p[k] = math.Exp(p[k] - largest)
			total += p[k]
		}
		p[labels[i]] -= total
		for k := range p {
			gradient[width*classes+k] += p[k] / total
			for j, x := range codes.Row(i) {
				gradient[j*classes+k] += p[k] / total * (float64(x) - s.mean[j]) * s.scale
			}
		}
	}
	for i, g := range gradient {
		if i < width*classes {
			g += decay * float64(layer[i]) / s.scale
		}
		if math.Abs(g/rows) > 2e-4 {
			t.Errorf("the gradient for parameter %d is %.3g", i, g/rows)
		}
	}
}

func TestRowsWithoutALabelTrainOnlyTheAutoencoder(t *testing.T) {
	_, labels := waves(300, 8, 1)
	some := slices.Clone(labels)
	clear(some[100:])
	table := wavesTable(t, 300, 8)
	c := Config{Method: "sgd", Code: 4, Generations: 200}
	m := mustTrain(t, must.Get(table.WithLabels(some))(t), c)
	if unlabelled := mustTrain(t, table, c).Members[0].Parameters; !slices.Equal(m.Members[0].Parameters[:len(unlabelled)], unlabelled) {
		t.Error("labels changed the autoencoder")
	}
	codes, probabilities, right := make([]float32, 300*4), make([]float32, 300*3), 0
	predictorOf(t, m).Encode(codes, must.Get(m.Schema.Transform(table))(t).Values)
	predictorOf(t, m).Classify(probabilities, codes)
	for i := 100; i < 300; i++ {
		if p := probabilities[3*i:][:3]; m.Classes()[slices.Index(p, slices.Max(p))] == labels[i] {
			right++
		}
	}
	if right < 175 {
		t.Errorf("%d of the 200 rows without a label are classed rightly", right)
	}
}

func TestOneClassAndConstantCodesGiveAFiniteClassifier(t *testing.T) {
	table := wavesTable(t, 1, 4).Select([]int{0, 0, 0, 0})
	for _, labels := range [][]string{{"a", "a", "a", "a"}, {"a", "b", "b", "b"}} {
		m := mustTrain(t, must.Get(table.WithLabels(labels))(t), Config{Method: "sgd", Scale: "none", Generations: 2})
		codes, p := make([]float32, 2), make([]float32, len(m.Classes()))
		predictorOf(t, m).Encode(codes, must.Get(m.Schema.Transform(table))(t).Row(0))
		predictorOf(t, m).Classify(p, codes)
		if want := []float64{1, 0.25}[len(p)-1]; math.Abs(float64(p[0])-want) > 1e-3 {
			t.Errorf("labels %v give %v", labels, p)
		}
	}
}

func TestLabelsCanJoinAnEarlierModel(t *testing.T) {
	c := Config{Method: "sgd", Code: 4, Generations: 5}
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
		notes := mustTrain(t, table, Config{Method: "adam", Code: 30, Epochs: 20}).Training.Notes
		var rows int
		must.Get(fmt.Sscanf(notes[len(notes)-1], "accuracy on %d held-out rows: %g%%", &rows, &accuracy))(t)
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
