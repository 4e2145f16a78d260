package papers

import (
	"testing"

	"github.com/evoae/evoae/study/results"
)

func TestClaimsFallEitherWay(t *testing.T) {
	r := &results.Results{Metric: "mse", Measure: results.TestError}
	for _, values := range [][]float64{{1, 2, 3, 4, 5, 6}, {1.5, 2.5, 3.5, 4.5, 5.5, 6.5}, {20, 21, 22, 23, 24, 25}, {99}} {
		var v results.Variant
		for _, value := range values {
			v.Runs = append(v.Runs, results.Outcome{Measures: map[results.Measure]float64{results.TestError: value}})
		}
		r.Variants = append(r.Variants, v)
	}
	low, near, high, once := &r.Variants[0], &r.Variants[1], &r.Variants[2], &r.Variants[3]
	for i, c := range []struct {
		pairs         []pair
		better, alike results.Verdict
	}{
		{[]pair{{low, high}}, results.Holds, results.Refuted},
		{[]pair{{high, low}}, results.Refuted, results.Refuted},
		{[]pair{{low, near}}, results.NotShown, results.Holds},
		{[]pair{{low, high}, {low, near}}, results.NotShown, results.Refuted},
		{[]pair{{low, once}}, results.TooFewRuns, results.TooFewRuns},
		{[]pair{{low, high}, {low, nil}}, results.TooFewRuns, results.Refuted},
		{nil, results.TooFewRuns, results.TooFewRuns},
	} {
		if better, alike := better(r, "", results.TestError, c.pairs...), alike(r, "", results.TestError, c.pairs...); better.Verdict != c.better || alike.Verdict != c.alike {
			t.Errorf("case %d: better %s, alike %s", i, better.Verdict, alike.Verdict)
		}
	}
}

func TestOnlyASmallerBudgetIsNoted(t *testing.T) {
	paper := budget{generations: []int{100, 300}}
	for _, c := range []struct {
		generations []string
		notes       int
	}{{[]string{"100", "300"}, 0}, {[]string{"50", "100", "300"}, 0}, {[]string{"500"}, 0}, {[]string{"100"}, 1}, {[]string{"30", "300"}, 1}} {
		var r results.Results
		for _, count := range c.generations {
			r.Variants = append(r.Variants, results.Variant{Method: sgd, Runs: []results.Outcome{{Settings: map[string]string{"generations": count}}}})
		}
		if notes := paper.shortfalls(&r); len(notes) != c.notes {
			t.Errorf("%v: %q", c.generations, notes)
		}
	}
}
