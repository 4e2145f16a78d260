package train

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/evoae/evoae/training"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
)

// pcaError is the error on test of gonum's PCA, fitted to train in m's units.
func pcaError(t *testing.T, m *model.Model, train, test *feature.Table) (mse float64) {
	dense := func(table *feature.Table) *mat.Dense {
		scaled := must.Get(m.Schema.Transform(table))(t)
		d := mat.NewDense(scaled.Rows, scaled.Width, nil)
		d.Apply(func(i, j int, _ float64) float64 { return float64(scaled.Values[i*scaled.Width+j]) }, d)
		return d
	}
	x, y := dense(train), dense(test)
	rows, width := y.Dims()
	var components stat.PC
	var vectors, centred, rebuilt mat.Dense
	components.PrincipalComponents(x, nil)
	components.VectorsTo(&vectors)
	means := make([]float64, width)
	for j := range means {
		means[j] = stat.Mean(mat.Col(nil, j, x), nil)
	}
	centred.Apply(func(_, j int, v float64) float64 { return v - means[j] }, y)
	leading := vectors.Slice(0, width, 0, codeOf(t, m))
	rebuilt.Product(&centred, leading, leading.T())
	for i := range rows {
		for j := range width {
			value := rebuilt.At(i, j) + means[j]
			if m.Schema.Unit {
				value = min(max(value, 0), 1)
			}
			mse += math.Pow(value-y.At(i, j), 2) / float64(rows*width)
		}
	}
	return mse
}

func TestAutoAnswersWithPCAWhereThereIsNothingMoreToLearn(t *testing.T) {
	train, test := noiseTable(t, 80, 10, 1), noiseTable(t, 200, 10, 2)
	for name, c := range map[string]training.Config{
		"default": {Code: 3}, "clipped": {Code: 3, Scale: "minmax"}, "one layer": {Hidden: []int{3}},
		"tied": {Hidden: []int{8, 3}, Tied: new(true)}, "one tied layer": {Hidden: []int{3}, Tied: new(true)}, "sparse": {Code: 3, Sparsity: 0.9},
	} {
		c.Epochs = 30
		m := mustTrain(t, train, c)
		got, _ := errorsOf(t, m, test)
		if want := pcaError(t, m, train, test); math.Abs(got/want-1) > 1e-4 || noteWith(m, "the model is PCA") == "" {
			t.Errorf("%s: the error is %v and PCA's is %v; notes %q", name, got, want, m.Training.Notes)
		}
	}
}

func TestAutoBeatsPCAOnACurvedSurface(t *testing.T) {
	all := wavesTable(t, 700, 8)
	train, test := all.Slice(0, 500), all.Slice(500, 700)
	m := mustTrain(t, train, training.Config{Code: 2, Epochs: 60})
	got, _ := errorsOf(t, m, test)
	if linear := pcaError(t, m, train, test); got > linear/2 || noteWith(m, "for PCA") == "" {
		t.Errorf("the error is %v and PCA's is %v; notes %q", got, linear, m.Training.Notes)
	}
}

func TestTheCodeFollowsTheDataAndSaysWhy(t *testing.T) {
	const rows, width, rank = 300, 20, 4
	factors, values := make([]float32, rows*rank), make([]float32, rows*width)
	kernel.Normal(factors, 1)
	for i := range values {
		values[i] = factors[i/width*rank+i%rank]
	}
	m := mustTrain(t, must.Get(feature.FromMatrix(values, width))(t), training.Config{Epochs: 1})
	if code := codeOf(t, m); code != rank || noteWith(m, "of the variance") == "" {
		t.Errorf("the code has %d values; notes %q", code, m.Training.Notes)
	}
	if code := must.Get(Resolve(noiseTable(t, rows, width, 1), training.Config{}))(t).Code; code != width/2 {
		t.Errorf("the code of noise has %d values", code)
	}
}

func TestMoreTimeBuysAWiderNetwork(t *testing.T) {
	table := noiseTable(t, 200, 30, 1)
	usual, generous := must.Get(Resolve(table, training.Config{Code: 4}))(t), must.Get(Resolve(table, training.Config{Code: 4, Time: time.Minute}))(t)
	if generous.Hidden[0] <= usual.Hidden[0] || generous.Epochs != 0 {
		t.Errorf("by default %v; with a minute %v and %d epochs", usual.Hidden, generous.Hidden, generous.Epochs)
	}
}

func TestWhiteningLearnsFaster(t *testing.T) {
	// Columns that share a large common part make plain steps zigzag.
	const rows, width = 400, 24
	values, _ := waves(rows, width, 1)
	for i := range values {
		values[i] += 3
	}
	table := must.Get(feature.FromMatrix(values, width))(t)
	earlier := mustTrain(t, table, training.Config{Method: "adam", Scale: "none", Hidden: []int{32, 2}, Epochs: 1})
	errorWith := func(whitening float64) float64 {
		set := map[string]float64{"whitening": whitening, "noise": 0, "rate": 0.01}
		return mustTrain(t, table, training.Config{From: earlier, Population: 1, Epochs: 60, Set: set}).Training.BestLoss
	}
	if plain, whitened := errorWith(0), errorWith(0.65); whitened > 0.75*plain {
		t.Errorf("the error is %v with whitening and %v without", whitened, plain)
	}
}

// checkRepeatable tests c as the conformance tests do each method's defaults.
func checkRepeatable(t *testing.T, table *feature.Table, c training.Config) *model.Model {
	t.Helper()
	c.Threads = 1
	want, checkpoints := everyCheckpoint(t, table, c)
	c.Threads = 3
	for i := range 4 {
		at := (i + 1) * (len(checkpoints) - 1) / 4
		if !bytes.Equal(fileOf(t, mustTrain(t, table, resuming(c, checkpoints[at]))), fileOf(t, want)) {
			t.Errorf("resuming on other threads from checkpoint %d gives other bytes", at)
		}
	}
	return want
}

func TestALargeNetworkOnImagesIsRepeatable(t *testing.T) {
	pixels, _ := waves(150, 400, 1)
	table := must.Get(feature.FromImages(pixels, feature.Image{Height: 20, Width: 20, Channels: 1, Max: 1}))(t)
	m := checkRepeatable(t, table, training.Config{Hidden: []int{128, 2}, Generations: 10})
	if noteWith(m, "whitened AdamW") == "" || noteWith(m, "moved by a pixel") == "" {
		t.Errorf("the notes are %q", m.Training.Notes)
	}
}
