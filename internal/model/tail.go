package model

import (
	"math"
	"slices"
	"sort"
)

const (
	// Knots lie this share of their rank apart, so all of the highest ranks are kept.
	knotSpacing = 0.04
	// decayRank is the highest rank that the estimate of the decay rests on.
	decayRank = 8
	// widestGap is the most decays by which the highest score counts as above the next; one is usual.
	widestGap = 2
)

// newTail sorts scores, of which there is at least one.
func newTail(scores []float32) Tail {
	slices.Sort(scores)
	n := len(scores)
	t := Tail{Decay: findDecay(scores)}
	drawIn(scores, t.Decay)
	for rank := n; rank >= 1; rank -= max(1, int(knotSpacing*float64(rank))) {
		score := scores[n-rank]
		if len(t.Scores) == 0 || score > t.Scores[len(t.Scores)-1] {
			first, _ := slices.BinarySearch(scores, score)
			t.Scores, t.Ranks = append(t.Scores, score), append(t.Ranks, n-first)
		}
	}
	return t
}

func findDecay(sorted []float32) (decay float64) {
	// The probability falls to a quarter between rank 4k and rank k. Unlike a mean excess,
	// this estimate survives a few gross errors among the rows.
	n := len(sorted)
	if k := min(decayRank, n/4); k > 0 {
		decay = float64(sorted[n-k]-sorted[n-4*k]) / math.Log(4)
	}
	// Rows that all score alike must not be flagged for a rounding error.
	return max(decay, 0.01, 1e-4*float64(sorted[n/2]))
}

// drawIn lowers the highest score if it stands far apart. Among a few hundred
// rows it all but sets the threshold, and one freak would switch the alarms off.
// Whatever the distribution, that adds at most 1/(n+1) to a false-alarm rate.
func drawIn(sorted []float32, decay float64) {
	if n := len(sorted); n >= 4*decayRank {
		sorted[n-1] = min(sorted[n-1], sorted[n-2]+float32(widestGap*decay))
	}
}

func (t *Tail) knot(i int) float64 { return float64(t.Ranks[i]) / (float64(t.Ranks[0]) + 1) }

// Probability returns the tail probability of a score.
func (t *Tail) Probability(score float32) float64 {
	i, exact := slices.BinarySearch(t.Scores, score)
	switch {
	case exact || i == 0:
		return t.knot(i)
	case i == len(t.Scores):
		return t.knot(i-1) * math.Exp(-float64(score-t.Scores[i-1])/t.Decay)
	}
	along := float64(score-t.Scores[i-1]) / float64(t.Scores[i]-t.Scores[i-1])
	return t.knot(i-1) * math.Exp(along*math.Log(float64(t.Ranks[i])/float64(t.Ranks[i-1])))
}

// Threshold returns the score from which the tail probability is rate or less.
func (t *Tail) Threshold(rate float64) float64 {
	i := sort.Search(len(t.Ranks), func(i int) bool { return t.knot(i) <= rate })
	if i == 0 {
		return 0
	}
	from, fall := float64(t.Scores[i-1]), math.Log(t.knot(i-1)/rate)
	if i == len(t.Scores) {
		return from + fall*t.Decay
	}
	return from + (float64(t.Scores[i])-from)*fall/math.Log(t.knot(i-1)/t.knot(i))
}
