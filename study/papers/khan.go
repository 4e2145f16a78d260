package papers

import (
	"slices"

	"github.com/evoae/evoae/study/internal/analysis"
	"github.com/evoae/evoae/study/results"
)

const (
	vlcGA = "vlc-ga"
	gaBP  = "ga-bp"
	sgd   = "sgd"
)

// khanVariation reports Khan's Experiment 1.
func khanVariation(r *results.Results, _ Materials) ([]results.Claim, error) {
	addFigure(r, "figure-2-left", "Figure 2, left: accuracy against the chromosomes' variation")
	return []results.Claim{better(r, "VLC-GA is most accurate at a variation of 20%.", results.TestAccuracy, against(r, "set.variation", "0.2")...)}, nil
}

// khanPopulation reports Khan's Experiment 2.
func khanPopulation(r *results.Results, _ Materials) ([]results.Claim, error) {
	addFigure(r, "figure-2-right", "Figure 2, right: accuracy against the population")
	pairs := against(r, "population", "8")
	return []results.Claim{
		alike(r, "A population above 8 hardly changes the accuracy.", results.TestAccuracy, pairs...),
		better(r, "A population above 8 takes longer (seconds).", results.Seconds, pairs...),
	}, nil
}

// khanSmall reports Khan's Experiment 3.
func khanSmall(r *results.Results, _ Materials) ([]results.Claim, error) {
	r.Charts = append([]results.Chart{
		groupFigure(r, "figure-3-left", "Figure 3, left: test accuracy after training on 1,000 rows", results.TestAccuracy),
		groupFigure(r, "figure-3-middle", "Figure 3, middle: training accuracy on 1,000 rows", results.TrainAccuracy),
	}, r.Charts...)
	const short, long = "generations=100", "generations=1000"
	return slices.Concat([]results.Claim{
		better(r, "On test rows VLC-GA is more accurate than ga-bp, except at 100 generations.", results.TestAccuracy, vlcAgainst(r, gaBP, short)...),
		better(r, "On test rows VLC-GA is more accurate than sgd.", results.TestAccuracy, vlcAgainst(r, sgd)...),
		better(r, "On training rows VLC-GA is more accurate than both, except for sgd at 1,000 generations.", results.TrainAccuracy,
			append(vlcAgainst(r, gaBP), vlcAgainst(r, sgd, long)...)...),
	}, costClaims(r)), nil
}

// khanFull reports Khan's Experiment 4.
func khanFull(r *results.Results, _ Materials) ([]results.Claim, error) {
	r.Charts = slices.Insert(r.Charts, 0, groupFigure(r, "figure-3-right", "Figure 3, right: test accuracy after training on all rows", results.TestAccuracy))
	return slices.Concat([]results.Claim{
		better(r, "On test rows VLC-GA is more accurate than ga-bp.", results.TestAccuracy, vlcAgainst(r, gaBP)...),
		better(r, "On test rows VLC-GA is more accurate than sgd.", results.TestAccuracy, vlcAgainst(r, sgd)...),
	}, costClaims(r)), nil
}

func costClaims(r *results.Results) []results.Claim {
	return []results.Claim{
		better(r, "VLC-GA's networks are sparser than those of ga-bp (share of zeros).", results.ZeroShare, vlcAgainst(r, gaBP)...),
		better(r, "VLC-GA's networks are sparser than those of sgd (share of zeros).", results.ZeroShare, vlcAgainst(r, sgd)...),
		better(r, "VLC-GA is faster than ga-bp (seconds).", results.Seconds, vlcAgainst(r, gaBP)...),
	}
}

// vlcAgainst pairs VLC-GA with a rival in every group but those excepted.
func vlcAgainst(r *results.Results, rival string, except ...string) []pair {
	var pairs []pair
	for _, group := range r.Groups() {
		if !slices.Contains(except, group) {
			pairs = append(pairs, pair{find(r, vlcGA, group), find(r, rival, group)})
		}
	}
	return pairs
}

// against pairs each sweep's variant that has a value with the sweep's others.
func against(r *results.Results, key, value string) []pair {
	var pairs []pair
	for _, sweep := range analysis.Sweeps(r) {
		favourite := slices.IndexFunc(sweep, func(v *results.Variant) bool { return v.Swept[key] == value })
		for i, v := range sweep {
			if favourite >= 0 && i != favourite {
				pairs = append(pairs, pair{sweep[favourite], v})
			}
		}
	}
	return pairs
}

// addFigure adds the last chart once more, as one of the paper's figures.
func addFigure(r *results.Results, name, title string) {
	if last := len(r.Charts) - 1; last >= 0 {
		r.Charts = slices.Insert(r.Charts, 0, asFigure(r.Charts[last], name, title))
	}
}

func groupFigure(r *results.Results, name, title string, m results.Measure) results.Chart {
	return asFigure(analysis.GroupChart(r, r.Data, m), name, title)
}

// asFigure leaves out the mean row, beside whose accuracy all others would look the same.
// The study's own chart has it.
func asFigure(chart results.Chart, name, title string) results.Chart {
	chart.Name, chart.Title = name, title
	chart.Lines = slices.DeleteFunc(slices.Clone(chart.Lines), func(l results.Line) bool { return l.Name == "mean" })
	return chart
}
