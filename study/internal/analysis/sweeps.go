package analysis

import (
	"fmt"
	"maps"
	"slices"

	"github.com/evoae/evoae/study/results"
)

// Sweeps returns, for each method in each group, its variants.
func Sweeps(r *results.Results) (sweeps [][]*results.Variant) {
	for i := range r.Variants {
		v := &r.Variants[i]
		if v.Baseline || v.Tuned {
			continue
		}
		if last := len(sweeps) - 1; last >= 0 && sweeps[last][0].Label == v.Label && sweeps[last][0].Group == v.Group {
			sweeps[last] = append(sweeps[last], v)
		} else {
			sweeps = append(sweeps, []*results.Variant{v})
		}
	}
	return sweeps
}

// chooseWinners marks each sweep's best variant on the validation rows, and the baselines
// of its size.
func chooseWinners(r *results.Results) {
	groupOfWinner, tunedAfter := map[string]string{}, map[string]results.Variant{}
	for _, sweep := range Sweeps(r) {
		winners := winnersOf(r, sweep)
		for _, winner := range winners {
			groupOfWinner[winner.Name] = winner.Group
		}
		if len(distinctNames(winners)) == 1 {
			winners[0].Compared = true
		} else {
			tunedAfter[sweep[len(sweep)-1].Name] = tuned(r, winners)
		}
	}
	var variants []results.Variant
	for _, v := range r.Variants {
		for _, name := range v.BaselineOf {
			if group, won := groupOfWinner[name]; won {
				v.Groups, v.Compared = AddNew(v.Groups, group), true
			}
		}
		variants = append(variants, v)
		if winner, ok := tunedAfter[v.Name]; ok {
			variants = append(variants, winner)
		}
	}
	r.Variants = variants
}

// winnersOf returns a sweep's best variant on each split. Each split chooses by itself,
// because its validation rows are test rows of the others.
func winnersOf(r *results.Results, sweep []*results.Variant) []*results.Variant {
	m := r.Measure.On("validation")
	winners := slices.Repeat(sweep[:1], max(1, r.Splits))
	best := map[int]float64{}
	for _, v := range sweep {
		for split, mean := range meansBy(v, m, splitOf) {
			if lowest, ok := best[split]; !ok || cost(r, m, mean) < lowest {
				best[split], winners[max(split-1, 0)] = cost(r, m, mean), v
			}
		}
	}
	return winners
}

func distinctNames(variants []*results.Variant) (names []string) {
	for _, v := range variants {
		names = AddNew(names, v.Name)
	}
	return names
}

// tuned gathers the runs of each split's winner.
func tuned(r *results.Results, winners []*results.Variant) results.Variant {
	v := *winners[0]
	v.Name, v.Tuned, v.Compared, v.Runs = JoinWords(v.Label, "tuned", v.Group), true, true, nil
	v.Swept = maps.Clone(v.Swept)
	maps.DeleteFunc(v.Swept, func(key, _ string) bool { return !slices.Contains(r.SweptKeys, key) })
	for i, winner := range winners {
		v.Runs = append(v.Runs, slices.DeleteFunc(slices.Clone(winner.Runs), func(o results.Outcome) bool { return o.Split != i+1 })...)
	}
	Summarize(r, &v)
	return v
}

func sweepFindings(r *results.Results) (findings []string) {
	const fair = "Test rows played no part in the choice."
	m := r.Measure.On("validation")
	for _, sweep := range Sweeps(r) {
		winners := winnersOf(r, sweep)
		switch winner, names := winners[0], distinctNames(winners); {
		case len(names) > 1:
			findings = append(findings, fmt.Sprintf("%s takes each split's winner in %s: %s. %s",
				JoinWords(winner.Label, "tuned", winner.Group), r.Describe(m), List(names), fair))
		case len(sweep) > 1 && winner.Summaries[m].Runs > 0:
			findings = append(findings, fmt.Sprintf("%s won its sweep of %d, with a mean %s of %s. %s",
				winner.Name, len(sweep), r.Describe(m), Number(winner.Summaries[m].Mean), fair))
		}
	}
	return findings
}

// disagreements warns of the sweeps that are judged by one thing while their runs minimise
// another. The winner may then only be the value that trains worst.
func disagreements(r *results.Results) (warnings []string) {
	check := func(sweep []*results.Variant, m results.Measure) {
		if len(sweep) > 1 && !slices.ContainsFunc(sweep, func(v *results.Variant) bool { return v.Loss != sweep[0].Loss }) {
			warnings = AddNew(warnings, otherLoss(r, sweep[0]), reversal(r, sweep, m))
		}
	}
	for _, sweep := range Sweeps(r) {
		check(sweep, r.Measure.On("validation"))
	}
	for _, d := range dataSets(r) {
		for _, line := range acrossGroups(r, d) {
			if !line.variants[0].Baseline {
				check(line.variants, r.Measure)
			}
		}
	}
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}

// otherLoss returns a warning if a variant could minimise the metric, and does not.
func otherLoss(r *results.Results, v *results.Variant) string {
	matching := map[string]string{"mse": "mse", "rmse": "mse", "mae": "mae"}[r.Metric]
	if matching == "" || v.Loss == matching || !slices.Contains([]string{"mse", "mae", "bce"}, v.Loss) {
		return ""
	}
	return fmt.Sprintf("The metric disagrees with the loss: %s minimises %s, and its sweep is judged by %s. To tune what is judged, set loss = %q.",
		v.Label, v.Loss, r.Metric, matching)
}

// reversal returns a warning if the variant that is best in m is clearly not the best in the loss.
func reversal(r *results.Results, sweep []*results.Variant, m results.Measure) string {
	const lastLoss, clearEffect = results.Measure("last_loss"), 0.8
	var measured []*results.Variant
	for _, v := range sweep {
		withLoss := &results.Variant{Name: v.Name, Data: v.Data}
		for _, run := range v.Finished() {
			// The loss of an inner layer says little about the whole network.
			if last := len(run.Curve) - 1; last >= 0 && run.Curve[last].Layer == 0 {
				run.Measures = map[results.Measure]float64{m: run.Measures[m], lastLoss: run.Curve[last].Loss}
				withLoss.Runs = append(withLoss.Runs, run)
			}
		}
		if Summarize(r, withLoss); withLoss.Runs == nil {
			return ""
		}
		measured = append(measured, withLoss)
	}
	judged, trained := slices.MinFunc(measured, byMean(r, m)), slices.MinFunc(measured, byMean(r, lastLoss))
	if min(Compare(r, judged, trained, m).Effect, Compare(r, trained, judged, lastLoss).Effect) < clearEffect {
		return ""
	}
	return fmt.Sprintf("The metric disagrees with the loss: %s has the best %s, but %s the lowest training loss (%s against %s).",
		judged.Name, r.Describe(m), trained.Name, Mean(trained, lastLoss), Mean(judged, lastLoss))
}
