package metrics

import (
	"slices"
	"sort"
)

// Ranking measures how well scores set positive rows, such as anomalies, above negative ones.
type Ranking struct{ negative, positive []float32 }

// NewRanking sorts and keeps both lists of scores, neither of which may be empty.
func NewRanking(negative, positive []float32) Ranking {
	slices.Sort(negative)
	slices.Sort(positive)
	return Ranking{negative, positive}
}

// ROCAUC returns the chance that a positive row scores above a negative one. A tie counts half.
func (r Ranking) ROCAUC() float64 {
	sum := 0.0
	for _, score := range r.positive {
		below, _ := slices.BinarySearch(r.negative, score)
		notAbove := sort.Search(len(r.negative), func(i int) bool { return r.negative[i] > score })
		sum += float64(below+notAbove) / 2
	}
	return sum / float64(len(r.negative)) / float64(len(r.positive))
}

// AveragePrecision returns the mean of the precisions at the scores of the positive rows.
func (r Ranking) AveragePrecision() float64 {
	sum := 0.0
	for _, score := range r.positive {
		sum += r.At(float64(score)).Precision
	}
	return sum / float64(len(r.positive))
}

// OperatingPoint is the outcome of flagging the rows that reach a threshold.
type OperatingPoint struct {
	// Recall is the share of positive rows, and FalseAlarms that of negative ones, that are flagged.
	Recall, FalseAlarms float64
	// Precision is the share of flagged rows that are positive, or 0 if there are none.
	Precision float64
}

// At returns the outcome of flagging the rows that score threshold or more.
func (r Ranking) At(threshold float64) OperatingPoint {
	hits, alarms := atLeast(r.positive, threshold), atLeast(r.negative, threshold)
	return OperatingPoint{share(hits, len(r.positive)), share(alarms, len(r.negative)), share(hits, hits+alarms)}
}

func atLeast(sorted []float32, score float64) int {
	return len(sorted) - sort.Search(len(sorted), func(i int) bool { return float64(sorted[i]) >= score })
}
