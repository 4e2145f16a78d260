package auto

import (
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
)

func TestOneLuckyRowIsNotAClearGain(t *testing.T) {
	theirs, lucky, steady := make([]float64, 200), make([]float64, 200), make([]float64, 200)
	stream := random.NewKey(1).Stream()
	for i := range theirs {
		theirs[i] = 1 + stream.Float64()
		lucky[i], steady[i] = 1+stream.Float64(), 0.8*(1+stream.Float64())
	}
	if !clearlyBetter(steady, theirs) || clearlyBetter(steady[:10], theirs[:10]) {
		t.Error("a gain of a fifth should count on 200 rows, and not on 10")
	}
	if !clearlyBetter([]float64{0.4, 0.5, 0.6, 0.4, 0.5, 0.6}, theirs[:6]) {
		t.Error("a third of the error should count on 6 rows")
	}
	if theirs[0] = 1000; clearlyBetter(lucky, theirs) {
		t.Error("one row decides")
	}
}

func TestRepeatingFarRowsLeavesEachRowItsWeight(t *testing.T) {
	const count = 60
	x := kernel.NewMatrix(count, 4)
	kernel.Normal(x.Data, 1)
	x.Row(0)[0], x.Row(2)[1] = 40, -25
	split := repeatFarRows(nil, minibatch.Split{Source: rows.Of(x, nil), Trained: rows.Range(0, count)}, must.Get(pca.Fit(t.Context(), nil, x, 2))(t))
	if len(split.Trained) < count+10 || len(split.Trained) > count*5/4 {
		t.Fatalf("%d rows are drawn as %d", count, len(split.Trained))
	}
	var batch rows.Batch
	split.Source.Gather(&batch, split.Trained, rows.Draw{})
	totals := make([]float64, count)
	for i, row := range split.Trained {
		totals[row] += float64(batch.Weights[i])
	}
	if slices.Min(totals) < 0.9999 || slices.Max(totals) > 1.0001 {
		t.Errorf("the rows' weights in an epoch are %v", totals)
	}
}
