package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/stats"
	"github.com/evoae/evoae/study/results"
)

// rankAcrossData follows Demšar, "Statistical Comparisons of Classifiers over Multiple Data
// Sets" (2006): Friedman's test on the ranks, and signed-rank tests on the pairs.
func rankAcrossData(r *results.Results) (rankings []results.Ranking) {
	var parts []string
	groups := map[string][]string{}
	for _, sweep := range Sweeps(r) {
		if v, part := sweep[0], sweptPart(sweep[0]); v.Data != "" {
			parts, groups[part] = AddNew(parts, part), AddNew(groups[part], v.Group)
		}
	}
	for _, part := range parts {
		ranking := results.Ranking{Group: part}
		labels, costs := costsByData(r, groups[part], &ranking)
		if len(labels) > 1 && len(costs) > 1 {
			rankings = append(rankings, rank(ranking, labels, costs))
		}
	}
	return rankings
}

// costsByData returns a row of the methods' means for each data set on which all have one.
// Where a baseline ran in several sizes, its best counts.
func costsByData(r *results.Results, groups []string, ranking *results.Ranking) (labels []string, costs [][]float64) {
	for _, group := range groups {
		for _, v := range Compared(r, group) {
			labels = AddNew(labels, v.Label)
		}
	}
	for _, group := range groups {
		var row []float64
		ranked := Ranked(r, group)
		for _, label := range labels {
			if i := slices.IndexFunc(ranked, func(v *results.Variant) bool { return v.Label == label }); i >= 0 {
				row = append(row, cost(r, r.Measure, ranked[i].Summaries[r.Measure].Mean))
			}
		}
		if len(row) > 0 && len(row) == len(labels) {
			costs, ranking.DataSets = append(costs, tieWithinRounding(row)), append(ranking.DataSets, ranked[0].Data)
		}
	}
	return labels, costs
}

func tieWithinRounding(row []float64) []float64 {
	for i, value := range row {
		row[i] = row[slices.IndexFunc(row, func(other float64) bool { return difference(value, other) == 0 })]
	}
	return row
}

func rank(ranking results.Ranking, labels []string, costs [][]float64) results.Ranking {
	var ranks []float64
	ranks, ranking.P = stats.Friedman(costs)
	order := sortedPlaces(ranks)
	for place, a := range order {
		ranking.Methods, ranking.MeanRanks = append(ranking.Methods, labels[a]), append(ranking.MeanRanks, ranks[a])
		for _, b := range order[place+1:] {
			var differences []float64
			for _, row := range costs {
				differences = append(differences, row[a]-row[b])
			}
			c := signedRank(differences)
			c.Group, c.A, c.B = ranking.Group, labels[a], labels[b]
			ranking.Comparisons = append(ranking.Comparisons, c)
		}
	}
	Decide(ranking.Comparisons)
	return ranking
}

// sortedPlaces lists the places of values from the lowest value up.
func sortedPlaces(values []float64) []int {
	places := make([]int, len(values))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	return places
}

func rankFindings(r *results.Results, ranking results.Ranking) []string {
	prefix := fmt.Sprintf("Across %d data sets", len(ranking.DataSets))
	if ranking.Group != "" {
		prefix += " with " + ranking.Group
	}
	verdict := "finds that the methods differ"
	if ranking.P >= stats.Alpha {
		verdict = "does not show that the methods differ"
	}
	findings := []string{fmt.Sprintf("%s, %s has the best mean rank in %s, %s. Friedman's test %s (p = %s).",
		prefix, ranking.Methods[0], r.Describe(r.Measure), Number(ranking.MeanRanks[0]), verdict, Number(ranking.P))}
	findings = append(findings, pairFindings(prefix+", ", ranking.Methods, ranking.Comparisons)...)
	if ranking.Comparisons[0].Verdict == results.TooFewRuns {
		findings = append(findings, fmt.Sprintf("There are too few data sets to tell pairs of methods apart across them. That takes at least %d.",
			needed(signedRankTest, len(ranking.Comparisons))))
	}
	if left := len(r.DataSets) - len(ranking.DataSets); left > 0 {
		findings = append(findings, fmt.Sprintf("The ranks leave out %d of %d data sets, on which a method has no result.", left, len(r.DataSets)))
	}
	return findings
}

// rankTables returns the mean ranks, and the tests of pairs.
func rankTables(r *results.Results) (ranks, pairs results.Table) {
	ranks = results.Table{
		Name: "ranks", Title: "Ranks across data sets: " + r.Describe(r.Measure), Header: []string{"method", "mean rank", "data sets", "Friedman's p"},
		Note: "On each data set, the method with the best mean has rank 1.",
	}
	var comparisons []results.Comparison
	for _, ranking := range r.Rankings {
		for i, method := range ranking.Methods {
			ranks.Rows = append(ranks.Rows, []string{
				JoinWords(method, ranking.Group), fmt.Sprintf("%.2f", ranking.MeanRanks[i]), fmt.Sprint(len(ranking.DataSets)), Number(ranking.P),
			})
		}
		comparisons = append(comparisons, ranking.Comparisons...)
	}
	pairs = comparisonTable("rank-comparisons", "Is A better than B across data sets?", comparisons)
	pairs.Note = "Two-sided tests at the 5% level, on each data set's means. The effect is the share of the data sets on which A wins."
	return ranks, pairs
}
