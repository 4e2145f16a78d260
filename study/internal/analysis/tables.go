package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/evoae/evoae/study/results"
)

// tables lays out the statistics. Tables without a row are left out.
func tables(r *results.Results) []results.Table {
	ranks, rankPairs := rankTables(r)
	pairs := comparisonTable("comparisons", "Is A better than B in "+r.Describe(r.Measure)+"?", r.Comparisons)
	pairs.Note = comparisonNote(r)
	tables := []results.Table{ranks, summaryTable(r), rankPairs, pairs, meansTable(r), settingsTable(r), dataTable(r), failureTable(r)}
	return slices.DeleteFunc(tables, func(t results.Table) bool { return len(t.Rows) == 0 })
}

func summaryTable(r *results.Results) results.Table {
	t := results.Table{
		Name:   "summary",
		Title:  "Results: " + r.Describe(r.Measure),
		Header: []string{"method", "runs", "mean", "95% interval", "median", "best", "worst", "seconds", "evaluations", "gradient steps"},
		Note:   "The interval is that of the mean. Time and work are means per run.",
	}
	if r.Splits > 1 {
		t.Note = fmt.Sprintf("The interval is that of the mean over %d splits. Time and work are means per run.", r.Splits)
	}
	if r.DataSets == nil {
		t.Note = fmt.Sprintf("%d rows to train on and %d to test on. %s", r.Data.TrainRows, r.Data.TestRows, t.Note)
	}
	for _, v := range r.Variants {
		s, finished := v.Summaries[r.Measure]
		row := []string{v.Name, strconv.Itoa(s.Runs), "", "", "", "", "", Mean(&v, results.Seconds), Mean(&v, results.Evaluations), Mean(&v, results.GradientSteps)}
		if failed := len(v.Runs) - len(v.Finished()); failed > 0 {
			row[1] += fmt.Sprintf(" (%d failed)", failed)
		}
		if finished {
			copy(row[2:], []string{Number(s.Mean), "", Number(s.Median), Number(s.Best), Number(s.Worst)})
		}
		if s.Runs > 1 {
			row[3] = Number(s.Low) + " to " + Number(s.High)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Mean is a table's cell for the mean of a measure.
func Mean(v *results.Variant, m results.Measure) string {
	s, ok := v.Summaries[m]
	switch {
	case !ok:
		return ""
	case m == results.Seconds && s.Mean < 1:
		return fmt.Sprintf("%.3f", s.Mean)
	}
	return Number(s.Mean)
}

func comparisonTable(name, title string, comparisons []results.Comparison) results.Table {
	t := results.Table{Name: name, Title: title, Header: []string{"A", "B", "test", "p", "p after Holm", "effect", "verdict"}}
	// The names of baselines do not tell which of their groups is meant.
	grouped := slices.ContainsFunc(comparisons, func(c results.Comparison) bool { return c.Group != "" })
	for _, c := range comparisons {
		row := []string{c.A, c.B, c.Test, Number(c.P), Number(c.Holm), fmt.Sprintf("%.2f", c.Effect), string(c.Verdict)}
		if grouped {
			row = append(row, c.Group)
		}
		t.Rows = append(t.Rows, row)
	}
	if grouped {
		t.Header = append(t.Header, "with")
	}
	return t
}

func comparisonNote(r *results.Results) string {
	const start, fixed = "Two-sided tests at the 5% level. The effect is ", " The mean row and PCA do not vary, so runs are compared with them by the sign test."
	switch {
	case r.Splits > 1:
		return start + "the share of the splits on which A wins. The t-test pairs the splits' means, and is corrected for their overlap."
	case r.SameStart:
		return start + "the share of the starting weights from which A wins." + fixed
	}
	return start + "the chance that a run of A beats a run of B." + fixed
}

func meansTable(r *results.Results) results.Table {
	t := results.Table{Name: "means", Title: "Means of the other measures", Header: []string{"method"}}
	shown := Measured(r)
	shown = shown[:slices.Index(shown, results.Seconds)] // The summary has time and work.
	for _, m := range shown {
		t.Header = append(t.Header, r.Describe(m))
	}
	for _, v := range r.Variants {
		row := []string{v.Name}
		for _, m := range shown {
			row = append(row, Mean(&v, m))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func settingsTable(r *results.Results) results.Table {
	t := results.Table{
		Name:   "settings",
		Title:  "Networks, losses and budgets",
		Header: []string{"method", "network", "loss", "budget"},
		Note:   "The methods that are compared differ in " + cmp.Or(List(differences(r)), "none of these") + ".",
	}
	for _, v := range r.Variants {
		if !v.Tuned {
			t.Rows = append(t.Rows, []string{v.Name, v.Network, v.Loss, v.Budget})
		}
	}
	return t
}

func dataTable(r *results.Results) results.Table {
	t := results.Table{Name: "data-sets", Title: "Data sets", Header: []string{"name", "inputs", "training rows", "validation rows", "test rows"}}
	for _, d := range r.DataSets {
		t.Rows = append(t.Rows, []string{d.Name, strconv.Itoa(d.Inputs), strconv.Itoa(d.TrainRows), strconv.Itoa(d.ValidationRows), strconv.Itoa(d.TestRows)})
	}
	return t
}

func failureTable(r *results.Results) results.Table {
	t := results.Table{Name: "failures", Title: "Failed runs", Header: []string{"method", "run", "failure"}}
	for _, v := range r.Variants {
		for _, run := range v.Runs {
			number := strconv.Itoa(run.Run)
			if run.Split > 0 {
				number += fmt.Sprint(" on split ", run.Split)
			}
			if run.Failure != "" && !v.Tuned {
				t.Rows = append(t.Rows, []string{v.Name, number, run.Failure})
			}
		}
	}
	return t
}
