package metrics

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

func TestRankingAgreesWithGonumsCurve(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		tied := rapid.SliceOfN(rapid.SampledFrom([]float32{-1, 0, 0.5, 1, 2, 7}), 1, 40)
		negative, positive := tied.Draw(r, "negative"), tied.Draw(r, "positive")
		var scores []float64
		var classes []bool
		for i, score := range slices.Concat(negative, positive) {
			scores, classes = append(scores, float64(score)), append(classes, i >= len(negative))
		}
		stat.SortWeightedLabeled(scores, classes, nil)
		recalls, alarms, thresholds := stat.ROC(nil, scores, classes, nil)
		ranking, average := NewRanking(negative, positive), 0.0
		for i := 1; i < len(thresholds); i++ {
			hits := recalls[i] * float64(len(positive))
			precision := hits / (hits + alarms[i]*float64(len(negative)))
			average += precision * (recalls[i] - recalls[i-1])
			if p := ranking.At(thresholds[i]); math.Abs(p.Recall-recalls[i])+math.Abs(p.FalseAlarms-alarms[i])+math.Abs(p.Precision-precision) > 1e-9 {
				r.Fatalf("at %v: %+v, not %v, %v, %v", thresholds[i], p, recalls[i], alarms[i], precision)
			}
		}
		if area := integrate.Trapezoidal(alarms, recalls); math.Abs(ranking.ROCAUC()-area)+math.Abs(ranking.AveragePrecision()-average) > 1e-9 {
			r.Fatalf("the areas are %v and %v, not %v and %v", ranking.ROCAUC(), ranking.AveragePrecision(), area, average)
		}
	})
}

func TestManyClassesHaveRecallButNoMatrix(t *testing.T) {
	c := NewConfusion(100_000)
	c.Add(7, 7)
	c.Add(7, 99_999)
	if c.Matrix() != nil || c.Recall(7) != 0.5 || c.Precision(7) != 1 || c.Support(7) != 2 || c.Recall(8) != 0 {
		t.Errorf("recall %v, precision %v", c.Recall(7), c.Precision(7))
	}
}
