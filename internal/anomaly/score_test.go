package anomaly

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/model/modeltest"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
)

// referenceScore follows the formula on Calibration, in float64 and one row at a time.
func referenceScore(t *testing.T, m *model.Model, x []float32, gaps []feature.Gap) (score float64) {
	c, width := m.Calibration, len(x)
	clamped, errs := make([]float32, width), make([]float64, width)
	for f := range x {
		clamped[f] = min(max(x[f], c.Low[f]), c.High[f])
	}
	for i, member := range m.Members {
		y := make([]float32, width)
		network.NewPredictor(must.Get(network.New(member.Architecture))(t), member.Parameters).Reconstruct(y, clamped)
		for f := range x {
			errs[f] += float64(c.Weights[i*width+f]) * math.Pow(float64(x[f])-float64(y[f]), 2)
		}
	}
	for i, column := range m.Schema.Inputs() {
		switch gap := slices.IndexFunc(gaps, func(g feature.Gap) bool { return int(g.Input) == i }); {
		case gap >= 0 && gaps[gap].Unseen:
			score += float64(c.Unseen)
		case gap >= 0:
			score += float64(c.Missing[i])
		default:
			for f := column.Start; f < column.Start+column.Width; f++ {
				score += math.Log1p(errs[f]) + float64(c.Outside)*math.Log1p(math.Pow(float64(c.Beyond[f])*float64(x[f]-clamped[f]), 2))
			}
		}
	}
	return score
}

func oddTable() *feature.Table {
	return must.Have(feature.FromRecords([]string{"level", "gappy", "colour", "open"}, [][]string{
		{"900", "0", "red", "true"}, {"", "0", "red", "true"}, {"100", "-1e9", "pink", "maybe"}, {"100", "", "", "false"},
	}))
}

func TestScoresFollowTheFormula(t *testing.T) {
	m := randomModel(t, 0.3, modeltest.Rich, modeltest.Small)
	for _, table := range []*feature.Table{modeltest.MixedTable(t, 600, 2), oddTable()} {
		rows := must.Get(m.Schema.Transform(table))(t)
		scores := Scores(nil, NewScorer(must.Have(model.NewRunner(m))), model.Sample{Matrix: rows})
		for row, got := range scores {
			if want := referenceScore(t, m, rows.Row(row), model.GapsOf(rows.Gaps, row)); !(math.Abs(float64(got)-want) <= 1e-5*want) {
				t.Fatalf("row %d scores %v, not %v", row, got, want)
			}
		}
	}
}

func TestCalibrationIsTheSameOnAnyPool(t *testing.T) {
	m, pool := randomModel(t, 0, modeltest.Rich, modeltest.Small), parallel.NewPool(3)
	defer pool.Close()
	want := m.Calibration
	if err := Calibrate(pool, m, Evidence{Trained: model.Sample{Matrix: must.Get(m.Schema.Transform(modeltest.MixedTable(t, 300, 1)))(t)}}); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(m.Calibration, want) || want.Source != model.Trained {
		t.Errorf("the calibrations differ, or their source is %q", want.Source)
	}
}

func TestGrossErrorsDoNotBluntAColumn(t *testing.T) {
	sizes := slices.Repeat([]float32{1}, 1000)
	copy(sizes, []float32{1e9, 1e6, 1e6, noError})
	if usual := usualSize(sizes); usual < 1 || usual > 1.1 {
		t.Errorf("the usual size is %v", usual)
	}
}

// Whatever the distribution, the mean share of fresh scores flagged is the rate.
func TestTailProbabilitiesAreRightOnAverage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const trials = 400
	for _, rate := range []float64{0.2, 0.01, 0.002} {
		share := 0.0
		for range trials {
			scores := make([]float32, 600)
			for i := range scores {
				scores[i] = float32(math.Exp(random.NormFloat64()))
			}
			tail := newTail(scores)
			share += math.Erfc(math.Log(Threshold(&tail, rate))/math.Sqrt2) / 2 / trials
		}
		if math.Abs(share-rate) > 0.15*rate {
			t.Errorf("at a rate of %v, %v of fresh scores are flagged", rate, share)
		}
	}
}

func TestOneFreakRowDoesNotSetTheThreshold(t *testing.T) {
	for _, rows := range []int{40, 100, 130, 190} {
		scores := make([]float32, rows)
		for i := range scores { // the quantiles of an exponential distribution, whose 1% point is 4.6
			scores[i] = float32(math.Log(float64(rows+1) / float64(rows-i)))
		}
		plain := newTail(slices.Clone(scores))
		scores[rows-1] = 1e6
		spoilt := newTail(scores)
		if got, want := Threshold(&spoilt, 0.01), Threshold(&plain, 0.01); got < want || got > want+widestGap {
			t.Errorf("among %d rows, one freak moves the threshold from %v to %v", rows, want, got)
		}
	}
}

func TestThresholdInvertsAFallingProbability(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var scores []float32
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 50), 1, 300).Draw(r, "scores") {
			scores = append(scores, float32(n))
		}
		tail := newTail(scores)
		if !slices.IsSorted(tail.Scores) || len(slices.Compact(slices.Clone(tail.Ranks))) != len(tail.Scores) {
			r.Fatalf("the tail is out of order: %+v", tail)
		}
		rate := rapid.Float64Range(1e-6, 0.49).Draw(r, "rate")
		threshold := float32(Threshold(&tail, rate))
		if below, above := Probability(&tail, threshold-0.001), Probability(&tail, threshold+0.001); below < rate || above > rate {
			r.Fatalf("the probability goes from %v to %v at the threshold for %v", below, above, rate)
		}
	})
}

func TestLabelsSplitHoweverTheyAreSpelt(t *testing.T) {
	for normal, labels := range map[string][]string{"0": {"0.0", "1", "", "0", "fine"}, "ok": {"OK", "bad", "", "ok.", "fine"}} {
		normals, others, err := SplitLabels(labels, normal, []string{"fine=" + normal, "bad=worse"})
		if err != nil || !slices.Equal(normals, []int{0, 3, 4}) || !slices.Equal(others, []int{1}) {
			t.Errorf("%q: normal %v, others %v, error %v", labels, normals, others, err)
		}
	}
}
