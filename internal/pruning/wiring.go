// Package pruning brings networks down to a budget of connections. A missing
// connection is a weight of exactly zero, which gradient steps must keep.
package pruning

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/snapshot"
)

const (
	// The wiring changes once in each of so many equal parts of the budget.
	wiringRounds = 100
	// Gradual pruning runs between these shares of the budget, on the cubic schedule of Zhu and Gupta (2017).
	pruneFrom, pruneUntil = 0.15, 0.6
	// Evolved wiring replaces up to this share of its connections in a round, as in RigL (Evci et al. 2020).
	turnover = 0.2
	// EvolveUntil is the share of the budget after which evolved wiring stays as it is.
	EvolveUntil = 0.75
	// regrown is the size of a regrown weight. It has only to differ from zero.
	regrown = 1e-6
)

// A Goal says how sparse to make a network. Its zero value leaves it dense.
type Goal struct {
	// Share is the least share of the weights that end zero.
	Share float64
	// Evolves starts sparse, and drops and regrows connections, instead of pruning gradually.
	Evolves bool
}

// Kept returns how many weights of net may differ from zero.
func (g Goal) Kept(net *network.Network) int {
	count := CountWeights(net)
	return count - int(math.Ceil(g.Share*float64(count)))
}

// CountWeights returns the number of parameters that are not biases.
func CountWeights(net *network.Network) (count int) {
	for _, span := range net.Weights() {
		count += span.Len
	}
	return count
}

// A Wiring takes a network to a Goal, in rounds.
type Wiring struct {
	Goal
	weights       []network.Span
	total, budget int

	// curvature is a running sum of squared gradients. Times a weight's square,
	// it estimates what losing that weight would add to the loss.
	curvature []float32
	// round counts the finished rounds, and limit is the connections that the last one allowed.
	round, limit int64

	scores []float32
}

// NewWiring returns nil if the goal is a dense network.
func NewWiring(net *network.Network, goal Goal) *Wiring {
	if goal.Share == 0 {
		return nil
	}
	total := CountWeights(net)
	return &Wiring{
		Goal: goal, weights: net.Weights(), total: total, budget: goal.Kept(net),
		curvature: kernel.Floats(net.Size), limit: int64(total), scores: kernel.Floats(net.Size),
	}
}

// Round returns the number of rounds that have begun.
func (w *Wiring) Round() int { return int(w.round) }

// Observe adds a gradient to the curvature.
func (w *Wiring) Observe(gradient []float32) {
	const memory, floor = 0.9, 1e-30 // The floor keeps the sums from becoming denormal.
	kernel.Combine(w.curvature, memory, w.curvature, 0, w.curvature)
	kernel.MulAdd(w.curvature, w.curvature, 1, gradient, gradient)
	kernel.Clamp(w.curvature, floor, math.MaxFloat32)
}

// Due reports whether a round has begun since the last, and moves on to it.
func (w *Wiring) Due(spent float64) bool {
	round := 1 + int64(spent*wiringRounds)
	if round == w.round {
		return false
	}
	w.round, w.limit = round, int64(w.budget)
	if !w.Evolves {
		left := min(max((pruneUntil-spent)/(pruneUntil-pruneFrom), 0), 1)
		w.limit += int64(float64(w.total-w.budget) * left * left * left)
	}
	return true
}

// Rewire applies the present round to params.
func (w *Wiring) Rewire(params, gradient []float32) {
	replaced := 0
	if w.Evolves {
		replaced = int(float64(w.budget) * turnover * max(1-float64(w.round)/wiringRounds/EvolveUntil, 0))
	}
	if int(w.limit)-replaced >= w.total {
		return
	}
	kept := w.prune(params, int(w.limit)-replaced)
	if replaced > 0 {
		w.regrow(params, gradient, w.budget-kept)
	}
}

// prune drops the least useful weights beyond limit, and returns how many are left.
// Its loops work on bits, since branches on the values could not be predicted.
func (w *Wiring) prune(params []float32, limit int) (kept int) {
	for _, span := range w.weights {
		scores, curvature := span.Of(w.scores), span.Of(w.curvature)
		for i, weight := range span.Of(params) {
			// A weight that is not zero has at least the least score.
			scores[i] = math.Float32frombits(max(math.Float32bits(weight*weight*curvature[i]), min(magnitude(weight), 1)))
		}
	}
	kept = keepLargest(w.scores, limit)
	for _, span := range w.weights {
		weights := span.Of(params)
		for i, score := range span.Of(w.scores) {
			weights[i] = onlyIf(weights[i], min(magnitude(score), 1))
		}
	}
	return kept
}

// regrow opens the missing connections on which the gradient is steepest.
func (w *Wiring) regrow(params, gradient []float32, count int) {
	for _, span := range w.weights {
		for i := span.Start; i < span.Start+span.Len; i++ {
			if w.scores[i] = 0; params[i] == 0 {
				w.scores[i] = gradient[i]
			}
		}
	}
	keepLargest(w.scores, count)
	for i, slope := range w.scores {
		if slope != 0 {
			params[i] = float32(math.Copysign(regrown, float64(-slope)))
		}
	}
}

// Enforce prunes params to the budget at once, wherever the schedule stands.
func (w *Wiring) Enforce(params []float32) {
	w.limit = int64(w.budget)
	w.prune(params, w.budget)
}

// Pending reports whether there are connections left to prune.
func (w *Wiring) Pending() bool { return w.limit > int64(w.budget) }

// Excess is the share of the pruning that is still to come.
func (w *Wiring) Excess() float64 { return float64(int(w.limit)-w.budget) / float64(w.total-w.budget) }

// State lists what changes during a run.
func (w *Wiring) State() snapshot.State {
	return snapshot.State{}.With("curvature", w.curvature).With("round", &w.round).With("connections", &w.limit)
}

// magnitude orders values by their size, and is zero for zero alone.
func magnitude(x float32) uint32 { return math.Float32bits(x) << 1 }

// onlyIf returns x if flag is 1, and zero if it is 0.
func onlyIf(x float32, flag uint32) float32 { return math.Float32frombits(math.Float32bits(x) & -flag) }

// keepLargest clears all but the count values of the largest magnitude, of equal
// ones the first, and returns how many non-zeros are left. Sorting a million values
// would be slow, so it counts them by their leading bits, and sorts one such class.
func keepLargest(values []float32, count int) (kept int) {
	const shift = 18
	var sizes [1 << (32 - shift)]int32
	zeros := 0
	for _, x := range values {
		sizes[magnitude(x)>>shift]++
		zeros += 1 - int(min(magnitude(x), 1))
	}
	if kept = min(max(count, 0), len(values)-zeros); kept == len(values)-zeros {
		return kept
	}
	class, room := uint32(len(sizes)-1), kept
	for ; int(sizes[class]) <= room; class-- {
		room -= int(sizes[class])
	}
	var border []int
	for i, x := range values {
		m := magnitude(x)
		if m>>shift == class && m != 0 {
			border = append(border, i)
		}
		values[i] = onlyIf(x, (class-1-m>>shift)>>31)
	}
	slices.SortFunc(border, func(a, b int) int { return cmp.Or(cmp.Compare(magnitude(values[b]), magnitude(values[a])), a-b) })
	for _, i := range border[room:] {
		values[i] = 0
	}
	return kept
}
