package analysis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evoae/evoae/study/results"
)

// findings puts the statistics into words.
func findings(r *results.Results) (findings []string) {
	for _, ranking := range r.Rankings {
		findings = append(findings, rankFindings(r, ranking)...)
	}
	for _, group := range r.Groups() {
		findings = append(findings, groupFindings(r, group)...)
	}
	return slices.Concat(findings, runsFinding(r), sweepFindings(r), disagreements(r), cautions(r), runCautions(r))
}

// groupFindings gives the leader and the baselines, and then what the tests show.
func groupFindings(r *results.Results, group string) []string {
	ranked := Ranked(r, group)
	if len(ranked) == 0 {
		return nil
	}
	prefix := ""
	if group != "" {
		prefix = "With " + group + ", "
	}
	var names, baselines []string
	short := map[string]string{}
	for i, v := range ranked {
		short[v.Name] = r.NameIn(group, v)
		if names = append(names, short[v.Name]); v.Baseline && i > 0 {
			baselines = append(baselines, short[v.Name]+" "+Mean(v, r.Measure))
		}
	}
	leader := fmt.Sprintf("%s%s has the best mean %s, %s.", prefix, names[0], r.Describe(r.Measure), Mean(ranked[0], r.Measure))
	if baselines != nil {
		leader += " Baselines: " + strings.Join(baselines, ", ") + "."
	}
	var comparisons []results.Comparison
	for _, c := range r.Comparisons {
		if c.Group == group {
			c.A, c.B = short[c.A], short[c.B]
			comparisons = append(comparisons, c)
		}
	}
	return append([]string{leader}, pairFindings(prefix, names, comparisons)...)
}

// pairFindings has a sentence for each of the names on those ranked below it.
func pairFindings(prefix string, names []string, comparisons []results.Comparison) (findings []string) {
	for _, name := range names {
		others := map[results.Verdict][]string{}
		for _, c := range comparisons {
			if c.A == name {
				others[c.Verdict] = append(others[c.Verdict], c.B)
			}
		}
		var clauses []string
		for _, kind := range []struct {
			verdict results.Verdict
			words   string
		}{
			{results.Holds, "is significantly better than"},
			{results.NotShown, "does not differ significantly from"},
			{results.Refuted, "has the better mean but, run for run, is significantly worse than"},
		} {
			if names := others[kind.verdict]; len(names) > 0 {
				clauses = append(clauses, kind.words+" "+List(names))
			}
		}
		if len(clauses) > 0 {
			findings = append(findings, prefix+name+" "+strings.Join(clauses, "; it ")+".")
		}
	}
	return findings
}

// runsFinding says when there are too few runs, and how many would do.
func runsFinding(r *results.Results) []string {
	familySizes, undecided, runs := map[[2]string]int{}, 0, 1
	for _, c := range r.Comparisons {
		familySizes[[2]string{c.Group, c.Test}]++
	}
	for _, c := range r.Comparisons {
		if c.Verdict == results.TooFewRuns {
			undecided, runs = undecided+1, max(runs, needed(c.Test, familySizes[[2]string{c.Group, c.Test}]))
		}
	}
	if undecided == 0 {
		return nil
	}
	return []string{fmt.Sprintf("There are too few runs to tell in %d of %d comparisons: even runs that never overlap "+
		"could be chance. That takes at least %d finished runs of each method.", undecided, len(r.Comparisons), runs)}
}

// cautions names what makes the comparison less than even by design.
func cautions(r *results.Results) (cautions []string) {
	for _, d := range dataSets(r) {
		if 100*d.RepeatedRows > d.TestRows {
			cautions = append(cautions, fmt.Sprintf("For %s, %d of the %d test rows equal a training row, so the results flatter methods that memorise.",
				d.Name, d.RepeatedRows, d.TestRows))
		}
	}
	if aspects := differences(r); len(aspects) > 0 {
		cautions = append(cautions, fmt.Sprintf("The methods differ in %s, which may explain differences in their results.", List(aspects)))
	}
	for _, v := range r.Variants {
		if v.Caveat != "" {
			cautions = AddNew(cautions, v.Caveat)
		}
	}
	return cautions
}

// runCautions names what went wrong or differed as the runs were made.
func runCautions(r *results.Results) (cautions []string) {
	var versions, kernels, threads []string
	for _, v := range r.Variants {
		var failures []string
		for _, run := range v.Runs {
			if run.Failure != "" {
				failures = append(failures, run.Failure)
			} else if versions, kernels = AddNew(versions, run.Version), AddNew(kernels, run.Kernel); !v.Deterministic {
				threads = AddNew(threads, strconv.Itoa(run.Threads))
			}
		}
		if len(failures) > 0 && !v.Tuned {
			cautions = append(cautions, fmt.Sprintf("%d of %d runs of %s failed and are left out of the statistics: %s.",
				len(failures), len(v.Runs), v.Name, failures[0]))
		}
	}
	if len(versions) > 1 {
		cautions = append(cautions, fmt.Sprintf("The runs were made by different versions: %s.", List(versions)))
	}
	if len(kernels) > 1 {
		cautions = append(cautions, fmt.Sprintf("Runs used the %s kernels, so their times are not comparable.", List(kernels)))
	}
	if len(threads) > 1 {
		cautions = append(cautions, fmt.Sprintf("Runs used %s threads, so their times are not comparable.", List(threads)))
	}
	return cautions
}

// differences lists the aspects in which variants that are compared with each other differ.
func differences(r *results.Results) (aspects []string) {
	for _, group := range r.Groups() {
		trained := slices.DeleteFunc(Ranked(r, group), func(v *results.Variant) bool { return v.Deterministic })
		for _, v := range trained {
			first := trained[0]
			for i, differs := range []bool{v.Network != first.Network, v.Loss != first.Loss, v.Budget != first.Budget} {
				if differs {
					aspects = AddNew(aspects, []string{"network", "loss", "budget"}[i])
				}
			}
		}
	}
	return aspects
}
