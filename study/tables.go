package study

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// tables lays out the statistics. Tables without a row are left out.
func (r *Results) tables() []Table {
	tables := []Table{r.summaryTable(), r.comparisonTable(), r.meansTable(), r.settingsTable(), r.failureTable()}
	return slices.DeleteFunc(tables, func(t Table) bool { return len(t.Rows) == 0 })
}

func (r *Results) summaryTable() Table {
	t := Table{
		Name:   "summary",
		Title:  "Results: " + r.title(r.Measure),
		Header: []string{"method", "runs", "mean", "95% interval", "median", "best", "worst", "seconds", "evaluations", "gradient steps"},
		Note: fmt.Sprintf("%d rows to train on and %d to test on. The interval is that of the mean. Time and work are means per run.",
			r.Data.TrainRows, r.Data.TestRows),
	}
	for _, v := range r.Variants {
		s, finished := v.Summaries[r.Measure]
		row := []string{v.Name, strconv.Itoa(s.Runs), "", "", "", "", "", v.mean(Seconds), v.mean(Evaluations), v.mean(GradientSteps)}
		if failed := len(v.Runs) - v.Summaries[TestError].Runs; failed > 0 {
			row[1] += fmt.Sprintf(" (%d failed)", failed)
		}
		if finished {
			copy(row[2:], []string{number(s.Mean), s.interval(), number(s.Median), number(s.Best), number(s.Worst)})
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// mean is a table's cell for the mean of a measure.
func (v *Variant) mean(m Measure) string {
	s, ok := v.Summaries[m]
	switch {
	case !ok:
		return ""
	case m == Seconds && s.Mean < 1:
		return fmt.Sprintf("%.3f", s.Mean)
	}
	return number(s.Mean)
}

func (s Summary) interval() string {
	if s.Runs < 2 {
		return ""
	}
	return number(s.Low) + " to " + number(s.High)
}

func (r *Results) comparisonTable() Table {
	t := Table{
		Name:   "comparisons",
		Title:  "Is A better than B in " + r.title(r.Measure) + "?",
		Header: []string{"A", "B", "test", "p", "p after Holm", "effect", "verdict"},
		Note: "Two-sided tests at the 5% level. The effect is the chance that a run of A beats a run of B. " +
			"The mean row and PCA do not vary, so runs are compared with them by the sign test.",
	}
	for _, c := range r.Comparisons {
		t.Rows = append(t.Rows, []string{c.A, c.B, c.Test, number(c.P), number(c.Holm), fmt.Sprintf("%.2f", c.Effect), string(c.Verdict)})
	}
	return t
}

func (r *Results) meansTable() Table {
	t := Table{Name: "means", Title: "Means of the other measures", Header: []string{"method"}}
	shown := slices.DeleteFunc(r.measured(), func(m Measure) bool { return m == Seconds || m == Evaluations || m == GradientSteps })
	for _, m := range shown {
		t.Header = append(t.Header, r.title(m))
	}
	for _, v := range r.Variants {
		row := []string{v.Name}
		for _, m := range shown {
			row = append(row, v.mean(m))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// measured lists the measures that every study has, and the others that some run has.
func (r *Results) measured() []Measure {
	return slices.DeleteFunc(slices.Clone(measures), func(m Measure) bool {
		return !slices.Contains([]Measure{TrainError, TestError, ZeroShare, Seconds}, m) &&
			!slices.ContainsFunc(r.Variants, func(v Variant) bool { return v.Summaries[m].Runs > 0 })
	})
}

func (r *Results) settingsTable() Table {
	t := Table{
		Name:   "settings",
		Title:  "Networks, losses and budgets",
		Header: []string{"method", "network", "loss", "budget"},
		Note:   "The methods that are compared differ in " + cmp.Or(list(r.differences()), "none of these") + ".",
	}
	for _, v := range r.Variants {
		t.Rows = append(t.Rows, []string{v.Name, v.Network, v.Loss, v.Budget})
	}
	return t
}

func (r *Results) failureTable() Table {
	t := Table{Name: "failures", Title: "Failed runs", Header: []string{"method", "run", "failure"}}
	for _, v := range r.Variants {
		for _, run := range v.Runs {
			if run.Failure != "" {
				t.Rows = append(t.Rows, []string{v.Name, strconv.Itoa(run.Run), run.Failure})
			}
		}
	}
	return t
}
