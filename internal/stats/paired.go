package stats

import (
	"cmp"
	"math"
	"slices"

	"github.com/aclements/go-moremath/mathx"
	"github.com/aclements/go-moremath/stats"
)

// Ranks returns each value's rank from 1 for the lowest. Equal values share their mean rank.
func Ranks(values []float64) []float64 {
	sorted, ranks := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, value := range values {
		below, _ := slices.BinarySearch(sorted, value)
		upTo, _ := slices.BinarySearchFunc(sorted, value, func(a, b float64) int { return cmp.Or(cmp.Compare(a, b), -1) })
		ranks[i] = float64(below+1+upTo) / 2
	}
	return ranks
}

// SignedRank returns the two-sided p-value of Wilcoxon's signed-rank test on the differences
// of pairs. Zeros carry no evidence, and are left out. It is exact up to 100 differences, with
// ties too, and a normal approximation beyond.
func SignedRank(differences []float64) float64 {
	differences = slices.DeleteFunc(slices.Clone(differences), func(d float64) bool { return d == 0 })
	sizes := make([]float64, len(differences))
	for i, d := range differences {
		sizes[i] = math.Abs(d)
	}
	ranks := Ranks(sizes)
	var positive, total, squares float64
	for i, rank := range ranks {
		if total, squares = total+rank, squares+rank*rank; differences[i] > 0 {
			positive += rank
		}
	}
	smaller := min(positive, total-positive)
	if len(ranks) > 100 {
		return 2 * stats.StdNormal.CDF((smaller-total/2)/math.Sqrt(squares/4))
	}
	// atMost[s] is the chance that the ranks so far, each taken on the toss of a coin, sum to s/2 or less.
	atMost := slices.Repeat([]float64{1}, int(2*smaller)+1)
	for _, rank := range ranks {
		for s := range slices.Backward(atMost) {
			if atMost[s] /= 2; s >= int(2*rank) {
				atMost[s] += atMost[s-int(2*rank)] / 2
			}
		}
	}
	return min(1, 2*atMost[len(atMost)-1])
}

// Friedman ranks the methods on each data set, from 1 for the lowest value. It returns their
// mean ranks, and the p-value of Friedman's test that they are all alike, by the chi-squared
// approximation with the correction for ties. values has a row for each data set.
func Friedman(values [][]float64) (meanRanks []float64, p float64) {
	sets, methods := float64(len(values)), float64(len(values[0]))
	meanRanks = make([]float64, len(values[0]))
	var between, total float64
	middle := (methods + 1) / 2
	for _, row := range values {
		for method, rank := range Ranks(row) {
			meanRanks[method] += rank
			total += (rank - middle) * (rank - middle)
		}
	}
	for method, sum := range meanRanks {
		between += (sum - sets*middle) * (sum - sets*middle)
		meanRanks[method] /= sets
	}
	if total == 0 {
		return meanRanks, 1
	}
	return meanRanks, mathx.GammaIncComp((methods-1)/2, (methods-1)*between/total/2)
}

// Resampled takes one value from each of several random splits of the same rows. It returns
// half the width of the confidence interval of their mean, and the two-sided p-value of its
// being zero. The splits overlap, so the variance has the correction of Nadeau and Bengio
// (2003), for which ratio is the number of test rows over that of training rows.
func Resampled(values []float64, ratio float64) (margin, p float64) {
	n, mean := float64(len(values)), stats.Mean(values)
	if n < 2 {
		return 0, 1
	}
	standardError, t := math.Sqrt(stats.Variance(values)*(1/n+ratio)), stats.TDist{V: n - 1}
	switch {
	case standardError > 0:
		return stats.InvCDF(t)(1-Alpha/2) * standardError, 2 * t.CDF(-math.Abs(mean)/standardError)
	case mean == 0:
		return 0, 1
	}
	return 0, 0
}

// Mean returns the mean of at least one value.
func Mean(values []float64) float64 { return stats.Mean(values) }
