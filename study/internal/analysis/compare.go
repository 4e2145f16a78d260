package analysis

import (
	"maps"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/stats"
	"github.com/evoae/evoae/study/results"
)

const (
	rankSumTest    = "rank-sum"
	signTest       = "sign"
	signedRankTest = "signed-rank"
	resampledTest  = "resampled t"
)

// compareAll tests every pair of a group's variants that chance could have told apart.
func compareAll(r *results.Results, group string) (comparisons []results.Comparison) {
	ranked, families := Ranked(r, group), map[string][]results.Comparison{}
	for i, a := range ranked {
		for _, b := range ranked[i+1:] {
			if !a.Deterministic || !b.Deterministic || r.Splits > 1 {
				c := Compare(r, a, b, r.Measure)
				c.Group = group
				families[c.Test] = append(families[c.Test], c)
			}
		}
	}
	for _, test := range []string{rankSumTest, signedRankTest, resampledTest, signTest} {
		comparisons = append(comparisons, Decide(families[test])...)
	}
	return comparisons
}

// Compare tests whether a and b differ in m, by the test that suits the study's design.
// Both must have a finished run. The verdict is left to [Decide].
func Compare(r *results.Results, a, b *results.Variant, m results.Measure) results.Comparison {
	costs := func(v *results.Variant) []float64 {
		values := v.Values(m)
		for i, value := range values {
			values[i] = cost(r, m, value)
		}
		return values
	}
	pairedBy := func(key func(results.Outcome) int) (differences []float64) {
		x, y := meansBy(a, m, key), meansBy(b, m, key)
		for _, k := range slices.Sorted(maps.Keys(x)) {
			if _, ok := y[k]; ok {
				differences = append(differences, cost(r, m, difference(x[k], y[k])))
			}
		}
		return differences
	}
	var c results.Comparison
	switch x, y := costs(a), costs(b); {
	case r.Splits > 1:
		differences := pairedBy(splitOf)
		c = paired(resampledTest, differences)
		_, c.P = stats.Resampled(differences, testRatio(r, a))
	case a.Deterministic || b.Deterministic:
		var differences []float64 // One of the two has a single value.
		for i := range max(len(x), len(y)) {
			differences = append(differences, difference(x[i%len(x)], y[i%len(y)]))
		}
		c = paired(signTest, differences)
		c.P = stats.Sign(differences, 0)
	case r.SameStart:
		c = signedRank(pairedBy(func(o results.Outcome) int { return o.Run }))
	default:
		c = results.Comparison{Test: rankSumTest, P: stats.RankSum(x, y), Effect: stats.ChanceBelow(x, y), SmallestP: stats.SmallestP(len(x), len(y))}
	}
	c.A, c.B = a.Name, b.Name
	return c
}

// difference keeps a network that computes PCA from winning every run by a last digit.
func difference(x, y float64) float64 {
	const rounding = 1e-5
	if math.Abs(x-y) <= rounding*math.Abs(y) {
		return 0
	}
	return x - y
}

// paired starts a comparison of differences, which are negative where A wins.
func paired(test string, differences []float64) results.Comparison {
	c := results.Comparison{Test: test, Effect: 0.5, SmallestP: smallestP(test, len(differences))}
	if len(differences) > 0 {
		c.Effect = stats.ChanceBelow(differences, []float64{0})
	}
	return c
}

func signedRank(differences []float64) results.Comparison {
	c := paired(signedRankTest, differences)
	c.P = stats.SignedRank(differences)
	return c
}

// smallestP is the p-value of a test in which one side wins all of n runs, splits or data sets.
func smallestP(test string, n int) float64 {
	switch {
	case test == rankSumTest:
		return stats.SmallestP(n, n)
	case test == resampledTest && n > 1:
		return 0
	}
	return math.Ldexp(2, -n)
}

// Decide corrects a family of tests, and says of each whether A is the better.
func Decide(family []results.Comparison) []results.Comparison {
	p := make([]float64, len(family))
	for i, c := range family {
		p[i] = c.P
	}
	for i, holm := range stats.Holm(p) {
		c := &family[i]
		c.Holm = holm
		switch {
		case holm < stats.Alpha && c.Effect > 0.5:
			c.Verdict = results.Holds
		case holm < stats.Alpha:
			c.Verdict = results.Refuted
		case c.SmallestP*float64(len(family)) >= stats.Alpha:
			c.Verdict = results.TooFewRuns
		default:
			c.Verdict = results.NotShown
		}
	}
	return family
}

// needed is the size of sample at which a test can be significant in a family of this size.
func needed(test string, family int) int {
	n := 1
	for smallestP(test, n)*float64(family) >= stats.Alpha {
		n++
	}
	return n
}
