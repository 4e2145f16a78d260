package study

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func TestVerdictsInWords(t *testing.T) {
	r := analysed(made("ga", steps(30, 10)...), made("pso", steps(1, 10)...), made("es", steps(1.5, 10)...), made(pcaBaseline, 0.5))
	want := []string{
		"pca has the best mean test MSE, 0.5.",
		"pca is significantly better than pso, es and ga.",
		"pso is significantly better than ga; it does not differ significantly from es.",
		"es is significantly better than ga.",
	}
	if got := r.findings(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	c := r.Comparisons[1]
	if c.A != "pso" || c.B != "ga" || math.Abs(c.P-1.0825e-5) > 1e-9 || math.Abs(c.Holm-3*c.P) > 1e-12 || c.Effect != 1 {
		t.Errorf("got %+v", c)
	}
}

func TestTooFewRunsAreCalledSo(t *testing.T) {
	for runs, want := range map[int]Verdict{1: TooFewRuns, 3: TooFewRuns, 4: Holds} {
		r := analysed(made("pso", steps(1, runs)...), made("ga", steps(30, runs)...))
		said := strings.Contains(strings.Join(r.findings(), " "), "at least 4 finished runs")
		if got := r.Comparisons[0].Verdict; got != want || said != (want == TooFewRuns) {
			t.Errorf("%d runs: %s, %q", runs, got, r.findings())
		}
	}
}

func TestRoundingIsNoWinOverPCA(t *testing.T) {
	r := analysed(made("auto", slices.Repeat([]float64{0.11059999}, 10)...), made(pcaBaseline, 0.1106))
	if c := r.Comparisons[0]; c.P != 1 || c.Effect != 0.5 || c.Verdict != NotShown {
		t.Errorf("got %+v", c)
	}
}

func TestValidationRowsChooseTheWinner(t *testing.T) {
	lucky, sound := made("pso population=5", 1, 1), made("pso population=9", 5, 5)
	for i, v := range []*Variant{&sound, &lucky} {
		v.Label = "pso"
		for _, run := range v.Runs {
			run.Measures[ValidationError] = float64(i)
		}
	}
	r := analysed(lucky, sound, made("ga", 3, 3))
	if len(r.Comparisons) != 1 || r.Comparisons[0].A != "ga" || r.Comparisons[0].B != sound.Name || r.Variants[0].Compared {
		t.Errorf("got %+v", r.Comparisons)
	}
}

func TestHigherAccuracyIsBetter(t *testing.T) {
	r := &Results{Metric: accuracy, Measure: TestAccuracy, Variants: []Variant{made("low", steps(1, 5)...), made("high", steps(10, 5)...)}}
	for _, v := range r.Variants {
		for _, run := range v.Runs {
			run.Measures[TestAccuracy] = run.Measures[TestError]
		}
	}
	r.analyse()
	if c, s := r.Comparisons[0], r.Variants[1].Summaries[TestAccuracy]; c.A != "high" || c.Verdict != Holds || s.Best != 14 || s.Worst != 10 {
		t.Errorf("got %+v and %+v", c, s)
	}
}

func TestClaimsFallEitherWay(t *testing.T) {
	r := analysed(made("low", steps(1, 6)...), made("near", steps(1.5, 6)...), made("high", steps(20, 6)...), made("once", 99))
	low, near, high, once := &r.Variants[0], &r.Variants[1], &r.Variants[2], &r.Variants[3]
	for i, c := range []struct {
		pairs         []pair
		better, alike Verdict
	}{
		{[]pair{{low, high}}, Holds, Refuted},
		{[]pair{{high, low}}, Refuted, Refuted},
		{[]pair{{low, near}}, NotShown, Holds},
		{[]pair{{low, high}, {low, near}}, NotShown, Refuted},
		{[]pair{{low, once}}, TooFewRuns, TooFewRuns},
		{[]pair{{low, high}, {low, nil}}, TooFewRuns, Refuted},
		{nil, TooFewRuns, TooFewRuns},
	} {
		if better, alike := claimBetter("", TestError, c.pairs...), claimAlike("", TestError, c.pairs...); better.Verdict != c.better || alike.Verdict != c.alike {
			t.Errorf("case %d: better %s, alike %s", i, better.Verdict, alike.Verdict)
		}
	}
}
