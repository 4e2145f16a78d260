package series

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/kernel"
)

// Explain names at most so many inputs that made a row's score, the worst first. Each one's
// Excess is its share of the score. It may be called only while the row is being visited.
func (s *Scorer) Explain(r *Result, row []float32, most int) (blames []anomaly.Blame) {
	const leastOfWorst = 0.25
	squares, residual := s.squares(r)
	expected := make([]float32, len(row))
	kernel.Div(expected, residual, s.series.Gain)
	kernel.Combine(expected, 1, row, -1, expected)
	total := 0.0
	for input, c := range s.schema.Inputs() {
		blame := anomaly.Blame{Input: input, Expected: expected}
		for _, square := range squares[c.Start:][:c.Width] {
			blame.Excess += float64(square)
		}
		blames, total = append(blames, blame), total+blame.Excess
	}
	if r.novel >= 0 && r.Score == s.series.Novelty {
		return []anomaly.Blame{{Input: r.novel, Expected: expected, Excess: float64(r.Score)}}
	}
	slices.SortStableFunc(blames, func(a, b anomaly.Blame) int { return cmp.Compare(b.Excess, a.Excess) })
	least := leastOfWorst * blames[0].Excess
	blames = slices.DeleteFunc(blames[:min(most, len(blames))], func(b anomaly.Blame) bool { return b.Excess <= least })
	for i := range blames {
		blames[i].Excess *= float64(r.Score) / total
	}
	return blames
}

// squares returns each feature's part in a row's score, and how far it lies from what was expected.
func (s *Scorer) squares(r *Result) (squares, residual []float32) {
	width := s.schema.Width()
	squares, residual = make([]float32, width), r.block.watched[0].Row(r.index)
	if r.level >= 0 {
		level, watched := &s.series.Levels[r.level], r.block.watched[r.level].Row(r.index)
		kernel.Mul(squares, 1, watched, level.Gain)
		if kernel.Mul(squares, 1, squares, squares); level.Rows == 1 {
			residual = watched
		}
		return squares, residual
	}
	var largest float32
	for i, a := range s.series.Autoencoders {
		if r.Seen < a.Rows() {
			continue
		}
		left, loss := r.block.residuals[i].Row(r.index), r.block.errors[i][r.index]
		for at, v := range left[:a.Judged*width] {
			squares[at%width] += a.Weights[at] * v * v
		}
		// A linear autoencoder follows a fault part of the way, so its reconstruction is no expectation.
		if a.Rank == 0 && loss > largest {
			largest, residual = loss, left[:width]
		}
	}
	return squares, residual
}
