package anomaly

import (
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

const (
	// Knots lie this share of their rank apart, so all of the highest ranks are kept.
	knotSpacing = 0.04
	// decayRank is the highest rank that the estimate of the decay rests on.
	decayRank = 8
	// widestGap is the most decays by which the highest score counts as above the next; one is usual.
	widestGap = 2
	// leastDecay is that of values that spread by about 1.
	leastDecay = 0.2
)

// newTail sorts scores, of which there is at least one.
func newTail(scores []float32) model.Tail {
	kernel.Sort(scores)
	decay := findDecay(scores)
	drawIn(scores, decay)
	return placeKnots(scores, decay, knotSpacing, 1, 0)
}

// newSmoothTail is newTail for values that spread by about 1. It has no steep stretch, which
// would add noise to a score, and passes over the highest few, which then score as fresh ones would.
func newSmoothTail(values []float32, passed int) model.Tail {
	const spacing, leastGap = 0.25, 0.02
	kernel.Sort(values)
	return placeKnots(values, max(findDecay(values), leastDecay), spacing, min(1+passed, len(values)), leastGap)
}

// placeKnots sets knots down to leastRank, a share of their rank and more than gap apart.
func placeKnots(sorted []float32, decay, share float64, leastRank int, gap float32) model.Tail {
	t, n := model.Tail{Decay: decay}, len(sorted)
	for rank := n; rank >= leastRank; rank -= max(1, int(share*float64(rank))) {
		if score := sorted[n-rank]; rank == n || score > t.Scores[len(t.Scores)-1]+gap {
			first, _ := slices.BinarySearch(sorted, score)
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

func knot(t *model.Tail, i int) float64 { return float64(t.Ranks[i]) / (float64(t.Ranks[0]) + 1) }

// Probability returns the tail probability of a score.
func Probability(t *model.Tail, score float32) float64 {
	i, fall := locate(t, score)
	return knot(t, i) * math.Exp(-fall)
}

func logProbability(t *model.Tail, score float32) float64 {
	i, fall := locate(t, score)
	return logRank(t.Ranks[i]) - logRank(t.Ranks[0]+1) - fall
}

// locate returns the last knot up to a score, and how far the logarithm of the probability falls from there.
func locate(t *model.Tail, score float32) (int, float64) {
	i, exact := slices.BinarySearch(t.Scores, score)
	switch {
	case exact || i == 0:
		return i, 0
	case i == len(t.Scores):
		return i - 1, float64(score-t.Scores[i-1]) / t.Decay
	}
	along := float64(score-t.Scores[i-1]) / float64(t.Scores[i]-t.Scores[i-1])
	return i - 1, along * (logRank(t.Ranks[i-1]) - logRank(t.Ranks[i]))
}

// logRanks remembers the logarithms of ranks, of which every row would take a dozen. Zero means not yet known.
var logRanks [maxTailRows + 2]atomic.Uint64

func logRank(rank int) float64 {
	if rank >= len(logRanks) {
		return math.Log(float64(rank))
	}
	bits := logRanks[rank].Load()
	if bits == 0 && rank > 1 {
		bits = math.Float64bits(math.Log(float64(rank)))
		logRanks[rank].Store(bits)
	}
	return math.Float64frombits(bits)
}

// Certainty returns the least tail probability that a calibration's rows can show. Any lower one is extrapolated.
func Certainty(c *model.Calibration) float64 { return 1 / (float64(c.Tail.Ranks[0]) + 1) }

// LeastProbability returns the least tail probability that is reported for rows flagged at a rate.
func LeastProbability(c *model.Calibration, rate float64) float64 {
	if !c.Bounded {
		return 0
	}
	return min(Certainty(c), rate)
}

// Threshold returns the score from which the tail probability is rate or less.
func Threshold(t *model.Tail, rate float64) float64 {
	i := sort.Search(len(t.Ranks), func(i int) bool { return knot(t, i) <= rate })
	if i == 0 {
		return 0
	}
	from, fall := float64(t.Scores[i-1]), math.Log(knot(t, i-1)/rate)
	if i == len(t.Scores) {
		return from + fall*t.Decay
	}
	return from + (float64(t.Scores[i])-from)*fall/math.Log(knot(t, i-1)/knot(t, i))
}
