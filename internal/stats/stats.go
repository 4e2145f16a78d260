// Package stats holds the statistics with which studies compare methods.
package stats

import (
	"cmp"
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// Alpha is the significance level of every test and interval.
const Alpha = 0.05

// A Summary describes a sample.
type Summary struct {
	Min, Max, Mean, Median float64
	// Low and High bound Student's confidence interval of the mean.
	// A single value has no interval, and both are that value.
	Low, High float64
}

// Summarize describes a sample of at least one value.
func Summarize(values []float64) Summary {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	s := Summary{Min: sorted[0], Max: sorted[n-1], Median: (sorted[(n-1)/2] + sorted[n/2]) / 2}
	if s.Min == s.Max {
		s.Mean, s.Low, s.High = s.Min, s.Min, s.Min
		return s
	}
	s.Mean, s.Low, s.High = stats.MeanCI(sorted, 1-Alpha)
	return s
}

// RankSum returns the two-sided p-value of the Wilcoxon rank-sum (Mann-Whitney) test: twice
// the smaller tail. It is exact up to 50 values a side, or 25 with ties, and a normal
// approximation beyond. Samples that are empty or all equal give 1.
func RankSum(a, b []float64) float64 {
	// Ties skew the distribution, and the library's two-sided test assumes that it is symmetric.
	return min(1, 2*min(lowerTail(a, b), lowerTail(b, a)))
}

func lowerTail(a, b []float64) float64 {
	test, err := stats.MannWhitneyUTest(a, b, stats.LocationLess)
	if err != nil {
		return 1
	}
	return test.P
}

// SmallestP returns the p-value of two samples of these sizes that do not overlap at all.
// Where it is not below the significance level, no result could show a difference.
func SmallestP(n, m int) float64 {
	p := 2.0
	for i := 1; i <= n; i++ {
		p *= float64(i) / float64(m+i)
	}
	return min(1, p)
}

// Holm corrects a family of p-values for multiple testing by Holm's step-down method.
func Holm(p []float64) []float64 {
	order := make([]int, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(p[i], p[j]) })
	corrected := make([]float64, len(p))
	floor := 0.0
	for rank, i := range order {
		floor = math.Max(floor, float64(len(p)-rank)*p[i])
		corrected[i] = min(1, floor)
	}
	return corrected
}

// ChanceBelow returns the chance that a value of a lies below a value of b, ties counting half.
// This is Vargha and Delaney's effect size A: 0.5 is no effect.
func ChanceBelow(a, b []float64) float64 {
	wins := 0.0
	for _, x := range a {
		for _, y := range b {
			wins += float64(1+cmp.Compare(y, x)) / 2
		}
	}
	return wins / float64(len(a)*len(b))
}

// Sign returns the exact two-sided p-value of the sign test: whether a sample lies to one
// side of a fixed value. Values equal to it carry no evidence, and are left out.
func Sign(sample []float64, fixed float64) float64 {
	below, above := 0, 0
	for _, x := range sample {
		if x < fixed {
			below++
		} else if x > fixed {
			above++
		}
	}
	return min(1, 2*stats.BinomialDist{N: below + above, P: 0.5}.CDF(float64(min(below, above))))
}
