// Package pruning brings networks down to a budget of connections. A missing
// connection is a weight of exactly zero, which gradient steps must keep.
package pruning

import (
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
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
	// leastCurvature keeps the sums from becoming denormal.
	leastCurvature = 1e-30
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
	// pieces cuts the weights into tasks.
	pieces        []network.Span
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
	const longest = 16 << 10
	total := CountWeights(net)
	w := &Wiring{Goal: goal, total: total, budget: goal.Kept(net), curvature: kernel.Floats(net.Size), limit: int64(total), scores: kernel.Floats(net.Size)}
	kernel.Clamp(w.curvature, leastCurvature, leastCurvature)
	for _, span := range net.Weights() {
		w.pieces = append(w.pieces, span.Cut(longest)...)
	}
	return w
}

// Round returns the number of rounds that have begun.
func (w *Wiring) Round() int { return int(w.round) }

// Observe adds a gradient to the curvature.
func (w *Wiring) Observe(pool *parallel.Pool, gradient []float32) {
	const memory = 0.9
	pool.Run(len(w.pieces), func(_, i int) {
		curvature, slopes := w.pieces[i].Of(w.curvature), w.pieces[i].Of(gradient)
		kernel.Combine(curvature, memory, curvature, 0, curvature)
		kernel.MulAdd(curvature, curvature, 1, slopes, slopes)
		kernel.Clamp(curvature, leastCurvature, math.MaxFloat32)
	})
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
func (w *Wiring) Rewire(pool *parallel.Pool, params, gradient []float32) {
	replaced := 0
	if w.Evolves {
		replaced = int(float64(w.budget) * turnover * max(1-float64(w.round)/wiringRounds/EvolveUntil, 0))
	}
	if int(w.limit)-replaced >= w.total {
		return
	}
	kept := w.prune(pool, params, int(w.limit)-replaced)
	if replaced > 0 {
		w.regrow(pool, params, gradient, w.budget-kept)
	}
}

// prune drops the least useful weights beyond limit, and returns how many are left.
func (w *Wiring) prune(pool *parallel.Pool, params []float32, limit int) (kept int) {
	const lift = 1 << 60 // keeps the score of a small weight from vanishing
	pool.Run(len(w.pieces), func(_, i int) {
		scores, weights := w.pieces[i].Of(w.scores), w.pieces[i].Of(params)
		kernel.Mul(scores, lift, weights, w.pieces[i].Of(w.curvature))
		kernel.Mul(scores, 1, scores, weights)
	})
	return keepLargest(pool, w.pieces, params, w.scores, limit)
}

// regrow opens the missing connections on which the gradient is steepest.
func (w *Wiring) regrow(pool *parallel.Pool, params, gradient []float32, count int) {
	for _, span := range w.pieces {
		for i := span.Start; i < span.Start+span.Len; i++ {
			if w.scores[i] = 0; params[i] == 0 {
				w.scores[i] = gradient[i]
			}
		}
	}
	keepLargest(pool, w.pieces, w.scores, w.scores, count)
	for i, slope := range w.scores {
		if slope != 0 {
			params[i] = float32(math.Copysign(regrown, float64(-slope)))
		}
	}
}

// Enforce prunes params to the budget at once, wherever the schedule stands.
func (w *Wiring) Enforce(params []float32) {
	w.limit = int64(w.budget)
	w.prune(nil, params, w.budget)
}

// Pending reports whether there are connections left to prune.
func (w *Wiring) Pending() bool { return w.limit > int64(w.budget) }

// Excess is the share of the pruning that is still to come.
func (w *Wiring) Excess() float64 { return float64(int(w.limit)-w.budget) / float64(w.total-w.budget) }

// State lists what changes during a run.
func (w *Wiring) State() snapshot.State {
	return snapshot.State{}.With("curvature", w.curvature).With("round", &w.round).With("connections", &w.limit)
}
