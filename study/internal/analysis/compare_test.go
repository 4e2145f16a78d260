package analysis

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/study/results"
)

func TestVerdictsInWords(t *testing.T) {
	r := analysed(made("ga", steps(30, 10)...), made("pso", steps(1, 10)...), made("es", steps(1.5, 10)...), made("pca", 0.5))
	want := []string{
		"pca has the best mean test MSE, 0.5.",
		"pca is significantly better than pso, es and ga.",
		"pso is significantly better than ga; it does not differ significantly from es.",
		"es is significantly better than ga.",
	}
	if got := r.Findings; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	c := r.Comparisons[1]
	if c.A != "pso" || c.B != "ga" || math.Abs(c.P-1.0825e-5) > 1e-9 || math.Abs(c.Holm-3*c.P) > 1e-12 || c.Effect != 1 {
		t.Errorf("got %+v", c)
	}
}

func TestTooFewRunsAreCalledSo(t *testing.T) {
	for runs, want := range map[int]results.Verdict{1: results.TooFewRuns, 3: results.TooFewRuns, 4: results.Holds} {
		r := analysed(made("pso", steps(1, runs)...), made("ga", steps(30, runs)...))
		said := strings.Contains(strings.Join(r.Findings, " "), "at least 4 finished runs")
		if got := r.Comparisons[0].Verdict; got != want || said != (want == results.TooFewRuns) {
			t.Errorf("%d runs: %s, %q", runs, got, r.Findings)
		}
	}
}

func TestRoundingIsNoWinOverPCA(t *testing.T) {
	r := analysed(made("auto", slices.Repeat([]float64{0.11059999}, 10)...), made("pca", 0.1106))
	if c := r.Comparisons[0]; c.P != 1 || c.Effect != 0.5 || c.Verdict != results.NotShown {
		t.Errorf("got %+v", c)
	}
}

func TestValidationRowsChooseTheWinner(t *testing.T) {
	lucky, sound := made("pso population=5", 1, 1), made("pso population=9", 5, 5)
	for i, v := range []*results.Variant{&sound, &lucky} {
		v.Label = "pso"
		for _, run := range v.Runs {
			run.Measures[results.ValidationError] = float64(i)
		}
	}
	r := analysed(lucky, sound, made("ga", 3, 3))
	if len(r.Comparisons) != 1 || r.Comparisons[0].A != "ga" || r.Comparisons[0].B != sound.Name || r.Variants[0].Compared {
		t.Errorf("got %+v", r.Comparisons)
	}
}

func TestHigherAccuracyIsBetter(t *testing.T) {
	r := &results.Results{Metric: "accuracy", HigherIsBetter: true, Measure: results.TestAccuracy, Variants: []results.Variant{made("low", steps(1, 5)...), made("high", steps(10, 5)...)}}
	for _, v := range r.Variants {
		for _, run := range v.Runs {
			run.Measures[results.TestAccuracy] = run.Measures[results.TestError]
		}
	}
	Analyse(r)
	if c, s := r.Comparisons[0], r.Variants[1].Summaries[results.TestAccuracy]; c.A != "high" || c.Verdict != results.Holds || s.Best != 14 || s.Worst != 10 {
		t.Errorf("got %+v and %+v", c, s)
	}
}

// made returns a variant whose runs have these test errors.
func made(name string, testErrors ...float64) results.Variant {
	v := results.Variant{Name: name, Method: name, Label: name, Deterministic: name == "pca"}
	for i, value := range testErrors {
		v.Runs = append(v.Runs, results.Outcome{Run: i + 1, Measures: map[results.Measure]float64{results.TestError: value}})
	}
	return v
}

// steps returns n values from start, one apart.
func steps(start float64, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = start + float64(i)
	}
	return values
}

func analysed(variants ...results.Variant) *results.Results {
	r := &results.Results{Metric: "mse", Measure: results.TestError, Variants: variants, Data: results.Data{TrainRows: 80, TestRows: 20}}
	Analyse(r)
	return r
}

// The differences are small beside the spread of the starts, so only a paired test sees them.
func TestEqualStartsArePaired(t *testing.T) {
	r := analysed(made("pso", steps(1, 8)...), made("es", steps(1.1, 8)...))
	apart := r.Comparisons[0]
	r.SameStart = true
	if Analyse(r); apart.Verdict != results.NotShown || r.Comparisons[0].Verdict != results.Holds || r.Comparisons[0].P != 2.0/256 {
		t.Errorf("got %+v, and in pairs %+v", apart, r.Comparisons[0])
	}
}

// onSplits puts two runs on each split, and gives them validation errors.
func onSplits(v results.Variant, label string, validation ...float64) results.Variant {
	for i := range v.Runs {
		v.Runs[i].Split, v.Runs[i].Measures[results.ValidationError] = 1+i/2, validation[i/2]
	}
	v.Label = label
	return v
}

func TestEachSplitChoosesItsOwnWinner(t *testing.T) {
	r := &results.Results{Metric: "mse", Measure: results.TestError, Splits: 3, Data: results.Data{TrainRows: 80, TestRows: 20}, Variants: []results.Variant{
		onSplits(made("pso a", 1, 3, 90, 90, 4, 4), "pso", 0, 1, 0), onSplits(made("pso b", 80, 80, 2, 4, 70, 70), "pso", 1, 0, 1),
		onSplits(made("ga", 3, 3, 5, 5, 7, 7), "ga", 0, 0, 0),
	}}
	Analyse(r)
	// The differences are 1, 2 and 3, so t = 2/sqrt(1/3 + 1/4), for which SciPy gives this p.
	c, tuned := r.Comparisons[0], r.Variants[2]
	if len(r.Comparisons) != 1 || c.A != "pso tuned" || math.Abs(c.P-0.1201173) > 1e-6 || c.Effect != 1 {
		t.Errorf("got %+v", r.Comparisons)
	}
	if s := tuned.Summaries[results.TestError]; s.Mean != 3 || math.Abs(s.High-3-4.3026527*math.Sqrt(7.0/12)) > 1e-6 {
		t.Errorf("got %+v", s)
	}
}

func TestMethodsAreRankedAcrossDataSets(t *testing.T) {
	r := &results.Results{Metric: "mse", Measure: results.TestError}
	for set := range 8 {
		name := string(rune('a' + set))
		r.DataSets = append(r.DataSets, results.Data{Name: name})
		for i, method := range []string{"ga", "pso", "es"} {
			v := made(method, []float64{30, 10, 10.5 - float64(set%2)}[i]*math.Pow(2, float64(set)))
			v.Name, v.Data, v.Group = method+" data="+name, name, "data="+name
			if r.Variants = append(r.Variants, v); set == 7 && i == 0 {
				r.Variants[len(r.Variants)-1].Runs[0] = results.Outcome{Failure: "no"}
			}
		}
	}
	Analyse(r)
	// SciPy's friedmanchisquare gives this p on the first seven.
	want := []string{
		"Across 7 data sets, pso has the best mean rank in test MSE, 1.429. Friedman's test finds that the methods differ (p = 0.005063).",
		"Across 7 data sets, pso is significantly better than ga; it does not differ significantly from es.",
		"Across 7 data sets, es is significantly better than ga.",
		"The ranks leave out 1 of 8 data sets, on which a method has no result.",
	}
	if !slices.Equal(r.Findings[:len(want)], want) {
		t.Errorf("got %q", r.Findings)
	}
}

func TestASweepWarnsWhenItsMetricDisagreesWithTheLoss(t *testing.T) {
	for _, c := range []struct {
		loss       string
		winnerLoss float64
		want       string
	}{
		{"mse", 1, ""},
		{"mse", 3, "pso a has the best validation MSE, but pso b the lowest training loss"},
		{"mae", 1, "pso minimises mae, and its sweep is judged by mse"},
	} {
		a, b := made("pso a", 1, 2, 3), made("pso b", 7, 8, 9)
		for i, v := range []*results.Variant{&a, &b} {
			v.Label, v.Loss = "pso", c.loss
			for k := range v.Runs {
				v.Runs[k].Measures[results.ValidationError] = v.Runs[k].Measures[results.TestError]
				v.Runs[k].Curve = []results.Point{{Loss: []float64{c.winnerLoss, 2}[i]}}
			}
		}
		text := strings.Join(analysed(a, b).Findings, " ")
		if !strings.Contains(text, c.want) || strings.Contains(text, "disagrees") != (c.want != "") {
			t.Errorf("%+v: %s", c, text)
		}
	}
}
