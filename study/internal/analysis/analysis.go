// Package analysis turns the outcomes of a study's runs into statistics, findings, tables
// and charts. It trains nothing and reads no file.
package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/stats"
	"github.com/evoae/evoae/study/results"
)

// Analyse fills in all that follows from the variants' runs.
func Analyse(r *results.Results) {
	for i := range r.Variants {
		Summarize(r, &r.Variants[i])
	}
	chooseWinners(r)
	r.Comparisons = []results.Comparison{}
	for _, group := range r.Groups() {
		r.Comparisons = append(r.Comparisons, compareAll(r, group)...)
	}
	r.Rankings = rankAcrossData(r)
	r.Findings, r.Tables, r.Charts = findings(r), tables(r), charts(r)
}

// Summarize sets a variant's statistics of every measure that its runs have.
func Summarize(r *results.Results, v *results.Variant) {
	v.Summaries = map[results.Measure]results.Summary{}
	for _, run := range v.Runs {
		for m := range run.Measures {
			if _, done := v.Summaries[m]; !done {
				v.Summaries[m] = summary(r, v, m)
			}
		}
	}
}

func summary(r *results.Results, v *results.Variant, m results.Measure) results.Summary {
	values := v.Values(m)
	s := stats.Summarize(values)
	if higherIsBetter(r, m) {
		s.Min, s.Max = s.Max, s.Min
	}
	if r.Splits > 1 {
		means := meansBy(v, m, splitOf)
		var inOrder []float64
		for _, split := range slices.Sorted(maps.Keys(means)) {
			inOrder = append(inOrder, means[split])
		}
		margin, _ := stats.Resampled(inOrder, testRatio(r, v))
		s.Mean = stats.Mean(inOrder)
		s.Low, s.High = s.Mean-margin, s.Mean+margin
	}
	return results.Summary{Runs: len(values), Best: s.Min, Worst: s.Max, Mean: s.Mean, Median: s.Median, Low: s.Low, High: s.High}
}

func splitOf(o results.Outcome) int { return o.Split }

// meansBy returns the mean of a measure over the runs that share a key.
func meansBy(v *results.Variant, m results.Measure, key func(results.Outcome) int) map[int]float64 {
	values, means := map[int][]float64{}, map[int]float64{}
	for _, run := range v.Runs {
		if value, ok := run.Measures[m]; ok {
			values[key(run)] = append(values[key(run)], value)
		}
	}
	for key, values := range values {
		means[key] = stats.Mean(values)
	}
	return means
}

func dataSets(r *results.Results) []results.Data {
	if r.DataSets == nil {
		return []results.Data{r.Data}
	}
	return r.DataSets
}

// testRatio is the number of a variant's test rows over that of its training rows.
func testRatio(r *results.Results, v *results.Variant) float64 {
	d := dataSets(r)[max(0, slices.IndexFunc(r.DataSets, func(d results.Data) bool { return d.Name == v.Data }))]
	return float64(d.TestRows) / float64(d.TrainRows)
}

func higherIsBetter(r *results.Results, m results.Measure) bool {
	if m.On("test") == r.Measure {
		return r.HigherIsBetter
	}
	return m == results.ZeroShare || slices.Contains(scores, m.On("test"))
}

// scores are the built-in metrics that are no errors.
var scores = []results.Measure{results.TestAccuracy, "test_roc_auc", "test_average_precision"}

// cost turns a value into one that is better when lower.
func cost(r *results.Results, m results.Measure, value float64) float64 {
	if higherIsBetter(r, m) {
		return -value
	}
	return value
}

// byMean orders variants from the best mean to the worst, and then those without any.
func byMean(r *results.Results, m results.Measure) func(a, b *results.Variant) int {
	costOf := func(v *results.Variant) float64 {
		if s, ok := v.Summaries[m]; ok {
			return cost(r, m, s.Mean)
		}
		return math.Inf(1)
	}
	return func(a, b *results.Variant) int { return cmp.Compare(costOf(a), costOf(b)) }
}

// Ranked returns the variants of a group that can be compared, best first.
func Ranked(r *results.Results, group string) []*results.Variant {
	return slices.SortedStableFunc(slices.Values(Compared(r, group)), byMean(r, r.Measure))
}

// Compared returns the variants of a group that can be compared, in the study's order.
func Compared(r *results.Results, group string) []*results.Variant {
	return slices.DeleteFunc(r.Members(group), func(v *results.Variant) bool { return !v.Compared || v.Summaries[r.Measure].Runs == 0 })
}

// Measured lists the measures that every study has and the others that some run has, in
// the order of their columns.
func Measured(r *results.Results) (measures []results.Measure) {
	for _, m := range slices.Concat([]results.Measure{results.TestError}, scores, []results.Measure{r.Measure}) {
		measures = AddNew(measures, m.On("train"), m, m.On("validation"))
	}
	measures = append(measures, results.ZeroShare, results.Seconds, results.Evaluations, results.GradientSteps)
	return slices.DeleteFunc(measures, func(m results.Measure) bool {
		return !slices.Contains([]results.Measure{results.TrainError, results.TestError, results.ZeroShare, results.Seconds}, m) &&
			!slices.ContainsFunc(r.Variants, func(v results.Variant) bool { return v.Summaries[m].Runs > 0 })
	})
}

// sweptPart is what a variant's group says beside its data set.
func sweptPart(v *results.Variant) string {
	if v.Data == "" {
		return v.Group
	}
	return strings.TrimSpace(strings.TrimPrefix(v.Group, "data="+v.Data))
}
