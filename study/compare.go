package study

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/stats"
)

const (
	rankSumTest = "rank-sum"
	signTest    = "sign"
)

// measures lists all measures, in the order of their columns.
var measures = []Measure{
	TrainError, TestError, ValidationError, TrainAccuracy, TestAccuracy, ValidationAccuracy,
	ZeroShare, Seconds, Evaluations, GradientSteps,
}

// isFixed reports whether a method gives the same result in every run, and so runs once.
func isFixed(method string) bool { return method == meanBaseline || method == pcaBaseline }

// analyse derives the statistics from the variants' runs.
func (r *Results) analyse() {
	for i := range r.Variants {
		r.Variants[i].summarize(measures...)
	}
	r.chooseWinners()
	for _, group := range r.groups() {
		r.Comparisons = append(r.Comparisons, compareAll(group, r.ranking(group), r.Measure)...)
	}
}

func (v *Variant) summarize(measures ...Measure) {
	v.Summaries = map[Measure]Summary{}
	for _, m := range measures {
		values := v.Values(m)
		if len(values) == 0 {
			continue
		}
		s := stats.Summarize(values)
		if m.higherIsBetter() {
			s.Min, s.Max = s.Max, s.Min
		}
		v.Summaries[m] = Summary{len(values), s.Min, s.Max, s.Mean, s.Median, s.Low, s.High}
	}
}

// byMean orders variants from the best mean to the worst, and then those without any.
func byMean(m Measure) func(a, b *Variant) int {
	cost := func(v *Variant) float64 {
		s, ok := v.Summaries[m]
		if !ok {
			return math.Inf(1)
		}
		return m.cost(s.Mean)
	}
	return func(a, b *Variant) int { return cmp.Compare(cost(a), cost(b)) }
}

// cost turns a value into one that is better when lower.
func (m Measure) cost(value float64) float64 {
	if m.higherIsBetter() {
		return -value
	}
	return value
}

// validationMeasure is the counterpart of Measure that chooses between a sweep's variants.
func (r *Results) validationMeasure() Measure {
	if r.Measure == TestAccuracy {
		return ValidationAccuracy
	}
	return ValidationError
}

// sweeps returns, for each method in each group, its variants.
func (r *Results) sweeps() [][]*Variant {
	var sweeps [][]*Variant
	for i := range r.Variants {
		v := &r.Variants[i]
		if v.Baseline {
			continue
		}
		if last := len(sweeps) - 1; last >= 0 && sweeps[last][0].Label == v.Label && sweeps[last][0].Group == v.Group {
			sweeps[last] = append(sweeps[last], v)
		} else {
			sweeps = append(sweeps, []*Variant{v})
		}
	}
	return sweeps
}

// chooseWinners marks each sweep's best variant on the validation rows, and the baselines
// of its size.
func (r *Results) chooseWinners() {
	var winners []*Variant
	for _, sweep := range r.sweeps() {
		winner := slices.MinFunc(sweep, byMean(r.validationMeasure()))
		winner.Compared = true
		winners = append(winners, winner)
	}
	for i := range r.Variants {
		if v := &r.Variants[i]; v.Baseline {
			v.groups = slices.DeleteFunc(slices.Clone(v.groups), func(group string) bool {
				return !slices.ContainsFunc(winners, func(w *Variant) bool { return w.Group == group && v.isBaselineOf(w) })
			})
			v.Compared = len(v.groups) > 0
		}
	}
}

func (v *Variant) isBaselineOf(other *Variant) bool {
	switch v.Method {
	case pcaBaseline:
		return v.code() == other.code()
	case adamBaseline:
		return slices.Equal(v.hidden, other.hidden)
	}
	return true
}

// code is the size of the code, or 0 for a variant without a network.
func (v *Variant) code() int {
	if len(v.hidden) == 0 {
		return 0
	}
	return v.hidden[len(v.hidden)-1]
}

func (r *Results) groups() []string {
	var groups []string
	for _, v := range r.Variants {
		if !v.Baseline && !slices.Contains(groups, v.Group) {
			groups = append(groups, v.Group)
		}
	}
	return groups
}

// ranking returns the variants of a group that can be compared, best first.
func (r *Results) ranking(group string) []*Variant {
	var ranked []*Variant
	for i := range r.Variants {
		if v := &r.Variants[i]; v.Compared && slices.Contains(v.groups, group) && v.Summaries[r.Measure].Runs > 0 {
			ranked = append(ranked, v)
		}
	}
	slices.SortStableFunc(ranked, byMean(r.Measure))
	return ranked
}

// compareAll tests every pair of the ranked variants that chance could have told apart.
func compareAll(group string, ranked []*Variant, m Measure) []Comparison {
	families := map[string][]Comparison{}
	for i, a := range ranked {
		for _, b := range ranked[i+1:] {
			if !isFixed(a.Method) || !isFixed(b.Method) {
				c := compare(a, b, m)
				c.Group = group
				families[c.Test] = append(families[c.Test], c)
			}
		}
	}
	return append(judge(families[rankSumTest]), judge(families[signTest])...)
}

// compare tests whether a and b differ in m. Both must have a finished run.
func compare(a, b *Variant, m Measure) Comparison {
	costs := func(v *Variant) []float64 {
		values := v.Values(m)
		for i, value := range values {
			values[i] = m.cost(value)
		}
		return values
	}
	x, y := costs(a), costs(b)
	c := Comparison{A: a.Name, B: b.Name, Test: rankSumTest}
	runs, others := x, y
	if isFixed(a.Method) {
		runs, others = y, x
	}
	if isFixed(a.Method) || isFixed(b.Method) {
		tieWithinRounding(runs, others[0])
		c.Test, c.P = signTest, stats.Sign(runs, others[0])
	} else {
		c.P = stats.RankSum(runs, others)
	}
	c.Effect, c.smallestP = stats.ChanceBelow(x, y), smallestP(c.Test, len(runs), len(others))
	return c
}

// tieWithinRounding keeps a network that computes PCA from winning every run by a last digit.
func tieWithinRounding(values []float64, fixed float64) {
	const rounding = 1e-5
	for i, value := range values {
		if math.Abs(value-fixed) <= rounding*math.Abs(fixed) {
			values[i] = fixed
		}
	}
}

// smallestP is the p-value of a test in which all n runs beat all m others.
func smallestP(test string, n, m int) float64 {
	if test == signTest {
		return math.Ldexp(2, -n)
	}
	return stats.SmallestP(n, m)
}

// judge corrects a family of tests, and says of each whether A is the better.
func judge(family []Comparison) []Comparison {
	p := make([]float64, len(family))
	for i, c := range family {
		p[i] = c.P
	}
	for i, holm := range stats.Holm(p) {
		c := &family[i]
		c.Holm = holm
		switch {
		case holm < stats.Alpha && c.Effect > 0.5:
			c.Verdict = Holds
		case holm < stats.Alpha:
			c.Verdict = Refuted
		case c.smallestP*float64(len(family)) >= stats.Alpha:
			c.Verdict = TooFewRuns
		default:
			c.Verdict = NotShown
		}
	}
	return family
}
