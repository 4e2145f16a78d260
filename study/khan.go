package study

import "slices"

const (
	vlcGA = "vlc-ga"
	gaBP  = "ga-bp"
	sgd   = "sgd"
)

// annotateVariation reports Khan's Experiment 1.
func annotateVariation(r *Results) {
	r.addSweepFigure("figure-2-left", "Figure 2, left: accuracy against the chromosomes' variation")
	r.addClaims(claimBetter("VLC-GA is most accurate at a variation of 20%.", TestAccuracy, r.against("set.variation", "0.2")...))
}

// annotatePopulation reports Khan's Experiment 2.
func annotatePopulation(r *Results) {
	r.addSweepFigure("figure-2-right", "Figure 2, right: accuracy against the population")
	pairs := r.against("population", "8")
	r.addClaims(
		claimAlike("A population above 8 hardly changes the accuracy.", TestAccuracy, pairs...),
		claimBetter("A population above 8 takes longer (seconds).", Seconds, pairs...))
}

// annotateSmallComparison reports Khan's Experiment 3.
func annotateSmallComparison(r *Results) {
	r.Charts = []Chart{
		r.groupFigure("figure-3-left", "Figure 3, left: test accuracy after training on 1,000 rows", TestAccuracy),
		r.groupFigure("figure-3-middle", "Figure 3, middle: training accuracy on 1,000 rows", TrainAccuracy),
	}
	const short, long = "generations=100", "generations=1000"
	r.addClaims(slices.Concat([]Claim{
		claimBetter("On test rows VLC-GA is more accurate than ga-bp, except at 100 generations.", TestAccuracy, r.vlcAgainst(gaBP, short)...),
		claimBetter("On test rows VLC-GA is more accurate than sgd.", TestAccuracy, r.vlcAgainst(sgd)...),
		claimBetter("On training rows VLC-GA is more accurate than both, except for sgd at 1,000 generations.", TrainAccuracy,
			append(r.vlcAgainst(gaBP), r.vlcAgainst(sgd, long)...)...),
	}, r.costClaims())...)
}

// annotateFullComparison reports Khan's Experiment 4.
func annotateFullComparison(r *Results) {
	r.Charts = []Chart{r.groupFigure("figure-3-right", "Figure 3, right: test accuracy after training on all rows", TestAccuracy)}
	r.addClaims(slices.Concat([]Claim{
		claimBetter("On test rows VLC-GA is more accurate than ga-bp.", TestAccuracy, r.vlcAgainst(gaBP)...),
		claimBetter("On test rows VLC-GA is more accurate than sgd.", TestAccuracy, r.vlcAgainst(sgd)...),
	}, r.costClaims())...)
}

func (r *Results) costClaims() []Claim {
	return []Claim{
		claimBetter("VLC-GA's networks are sparser than those of ga-bp (share of zeros).", ZeroShare, r.vlcAgainst(gaBP)...),
		claimBetter("VLC-GA's networks are sparser than those of sgd (share of zeros).", ZeroShare, r.vlcAgainst(sgd)...),
		claimBetter("VLC-GA is faster than ga-bp (seconds).", Seconds, r.vlcAgainst(gaBP)...),
	}
}

// vlcAgainst pairs VLC-GA with a rival in every group but those excepted.
func (r *Results) vlcAgainst(rival string, except ...string) []pair {
	var pairs []pair
	for _, group := range r.groups() {
		if !slices.Contains(except, group) {
			pairs = append(pairs, pair{r.method(vlcGA, group), r.method(rival, group)})
		}
	}
	return pairs
}

// against pairs each sweep's variant that has a value with the sweep's others.
func (r *Results) against(key, value string) []pair {
	var pairs []pair
	for _, sweep := range r.sweeps() {
		favourite := slices.IndexFunc(sweep, func(v *Variant) bool { return v.Swept[key] == value })
		for i, v := range sweep {
			if favourite >= 0 && i != favourite {
				pairs = append(pairs, pair{sweep[favourite], v})
			}
		}
	}
	return pairs
}

// addSweepFigure gives the last sweep's chart the paper's name for it.
func (r *Results) addSweepFigure(name, title string) {
	if last := len(r.Charts) - 1; last >= 0 {
		r.Charts[last].Name, r.Charts[last].Title = name, title
	}
}

func (r *Results) groupFigure(name, title string, m Measure) Chart {
	chart := r.groupChart(name, m)
	chart.Title = title
	return chart
}
