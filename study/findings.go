package study

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/evoae/evoae/internal/stats"
)

// findings puts the statistics into words.
func (r *Results) findings() []string {
	var findings []string
	for _, group := range r.groups() {
		findings = append(findings, r.groupFindings(group)...)
	}
	findings = append(findings, r.runsFinding()...)
	findings = append(findings, r.sweepFindings()...)
	return append(findings, r.cautions()...)
}

// groupFindings gives the leader, and a sentence for each variant on those ranked below it.
func (r *Results) groupFindings(group string) []string {
	ranked := r.ranking(group)
	if len(ranked) == 0 {
		return nil
	}
	prefix, leader := "", ranked[0]
	if group != "" {
		prefix = "With " + group + ", "
	}
	short := func(name string) string { return strings.TrimSuffix(name, " "+group) }
	findings := []string{fmt.Sprintf("%s%s has the best mean %s, %s.",
		prefix, short(leader.Name), r.title(r.Measure), number(leader.Summaries[r.Measure].Mean))}
	for _, v := range ranked {
		others := map[Verdict][]string{}
		for _, c := range r.Comparisons {
			if c.Group == group && c.A == v.Name {
				others[c.Verdict] = append(others[c.Verdict], short(c.B))
			}
		}
		var clauses []string
		for _, kind := range []struct {
			verdict Verdict
			words   string
		}{
			{Holds, "is significantly better than"},
			{NotShown, "does not differ significantly from"},
			{Refuted, "has the better mean but, run for run, is significantly worse than"},
		} {
			if names := others[kind.verdict]; len(names) > 0 {
				clauses = append(clauses, kind.words+" "+list(names))
			}
		}
		if len(clauses) > 0 {
			findings = append(findings, prefix+short(v.Name)+" "+strings.Join(clauses, "; it ")+".")
		}
	}
	return findings
}

// runsFinding says when there are too few runs, and how many would do.
func (r *Results) runsFinding() []string {
	familySizes, undecided, needed := map[[2]string]int{}, 0, 1
	for _, c := range r.Comparisons {
		familySizes[[2]string{c.Group, c.Test}]++
	}
	for _, c := range r.Comparisons {
		if c.Verdict != TooFewRuns {
			continue
		}
		undecided++
		for smallestP(c.Test, needed, needed)*float64(familySizes[[2]string{c.Group, c.Test}]) >= stats.Alpha {
			needed++
		}
	}
	if undecided == 0 {
		return nil
	}
	return []string{fmt.Sprintf("There are too few runs to tell in %d of %d comparisons: even runs that never overlap "+
		"could be chance. That takes at least %d finished runs of each method.", undecided, len(r.Comparisons), needed)}
}

func (r *Results) sweepFindings() []string {
	var findings []string
	m := r.validationMeasure()
	for _, sweep := range r.sweeps() {
		if winner := slices.MinFunc(sweep, byMean(m)); len(sweep) > 1 && winner.Summaries[m].Runs > 0 {
			findings = append(findings, fmt.Sprintf("%s won its sweep of %d, with a mean %s of %s. Test rows played no part in the choice.",
				winner.Name, len(sweep), r.title(m), number(winner.Summaries[m].Mean)))
		}
	}
	return findings
}

// cautions names whatever makes the comparison less than even.
func (r *Results) cautions() []string {
	var cautions, versions, kernels, threads []string
	if d := r.Data; 100*d.RepeatedRows > d.TestRows {
		cautions = append(cautions, fmt.Sprintf("%d of the %d test rows equal a training row, so the results flatter methods that memorise.", d.RepeatedRows, d.TestRows))
	}
	if aspects := r.differences(); len(aspects) > 0 {
		cautions = append(cautions, fmt.Sprintf("The methods differ in %s, which may explain differences in their results.", list(aspects)))
	}
	for _, v := range r.Variants {
		var failures []string
		for _, run := range v.Runs {
			if run.Failure != "" {
				failures = append(failures, run.Failure)
			} else if versions, kernels = addNew(versions, run.Version), addNew(kernels, run.Kernel); !isFixed(v.Method) {
				threads = addNew(threads, strconv.Itoa(run.Threads))
			}
		}
		if len(failures) > 0 {
			cautions = append(cautions, fmt.Sprintf("%d of %d runs of %s failed and are left out of the statistics: %s.",
				len(failures), len(v.Runs), v.Name, failures[0]))
		}
	}
	if len(versions) > 1 {
		cautions = append(cautions, fmt.Sprintf("The runs were made by different versions: %s.", list(versions)))
	}
	if len(kernels) > 1 {
		cautions = append(cautions, fmt.Sprintf("Runs used the %s kernels, so their times are not comparable.", list(kernels)))
	}
	if len(threads) > 1 {
		cautions = append(cautions, fmt.Sprintf("Runs used %s threads, so their times are not comparable.", list(threads)))
	}
	return cautions
}

// differences lists the aspects in which variants that are compared with each other differ.
func (r *Results) differences() []string {
	var aspects []string
	for _, group := range r.groups() {
		trained := slices.DeleteFunc(r.ranking(group), func(v *Variant) bool { return isFixed(v.Method) })
		for _, v := range trained {
			first := trained[0]
			for i, differs := range []bool{v.Network != first.Network, v.Loss != first.Loss, v.Budget != first.Budget} {
				if differs {
					aspects = addNew(aspects, []string{"network", "loss", "budget"}[i])
				}
			}
		}
	}
	return aspects
}

// title names a measure in words.
func (r *Results) title(m Measure) string {
	return strings.NewReplacer("_error", " "+strings.ToUpper(errorMetric(r.Metric)), "_", " ").Replace(string(m))
}

// errorMetric is the metric of a study's errors.
func errorMetric(metric string) string {
	if metric == accuracy {
		return "mse"
	}
	return metric
}

func addNew(words []string, word string) []string {
	if slices.Contains(words, word) {
		return words
	}
	return append(words, word)
}

// list joins words as a sentence does.
func list(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// number writes four significant digits, and large numbers in full.
func number(x float64) string {
	if math.Abs(x) >= 1000 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}
