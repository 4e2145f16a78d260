package optimize

import (
	"math"
	"slices"
)

// rank fills order with the indices of losses from best to worst, the lower
// index first among equals.
func rank(order []int, losses []float64) {
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		switch {
		case losses[a] < losses[b]:
			return -1
		case losses[a] > losses[b]:
			return 1
		}
		return a - b
	})
}

// unscored returns n losses that any finite one beats.
func unscored(n int) []float64 { return slices.Repeat([]float64{math.Inf(1)}, n) }

// scored is a set of genomes with their losses.
type scored struct {
	genomes [][]float32
	losses  []float64
	order   []int
}

func (r *run) scored(n int) scored { return scored{r.vectors(n), unscored(n), make([]int, n)} }

// keepBest moves the n best genomes to the end. It swaps as few
// slices as it can, and so leaves the rest in the cache of the worker that made them.
func (h *scored) keepBest(n int) {
	rank(h.order, h.losses)
	first, losers := len(h.genomes)-n, h.order[n:]
	for _, winner := range h.order[:n] {
		if winner >= first {
			continue
		}
		for losers[0] < first {
			losers = losers[1:]
		}
		loser := losers[0]
		h.genomes[winner], h.genomes[loser] = h.genomes[loser], h.genomes[winner]
		h.losses[winner], h.losses[loser] = h.losses[loser], h.losses[winner]
		losers = losers[1:]
	}
}
