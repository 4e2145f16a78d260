package train

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
)

// In many tables a few far-out rows hold most of the squared error. Met once in
// an epoch, each gives a jolt that Adam scales away, and is never learnt. Dealt n
// times at 1/n of its weight, it leaves the loss the same and is learnt like any row.

// repeatsOf returns how often to deal each row, or nil if each is dealt once.
// Together the repeats add at most a quarter to the rows that linear was fitted on.
func (r *run) repeatsOf(rows kernel.Matrix, linear *pca.PCA) []int {
	const usual, most = 4, 1 << 20 // times the mean squared distance from the centre
	if r.cfg.loss() != network.MSE || r.net.OutputActivation != network.Linear || !(linear.TotalVariance > 0) {
		return nil
	}
	repeats, offset := make([]int, rows.Rows), make([]float32, rows.Cols)
	for i := range repeats {
		kernel.Combine(offset, 1, rows.Row(i), -1, linear.Mean)
		repeats[i] = 1 + int(min(kernel.Dot(offset, offset)/linear.TotalVariance/usual, most))
	}
	return repeats
}

// repeatFarRows makes the split deal far-out rows more often, and keeps one of
// them from deciding which state of a network is best.
func (r *run) repeatFarRows(s *split, linear *pca.PCA) {
	if s.repeats = r.repeatsOf(r.data.rows, linear); s.repeats == nil {
		return
	}
	s.judgeRepeats = r.repeatsOf(s.judge, linear)
	for _, row := range s.trained {
		for range s.repeats[row] - 1 {
			s.trained = append(s.trained, row)
		}
	}
}

// discount divides each row's part in the last forward pass by its repeats, and
// returns the squared error that this takes away. scale is the objective's.
func discount(pass *network.Pass, repeats []int, scale float32) (removed float64) {
	for i, n := range repeats {
		if n > 1 {
			delta, weight := pass.OutputDelta().Row(i), 1/float64(n)
			removed += (1 - weight) * kernel.Dot(delta, delta) / float64(4*scale*scale)
			kernel.Combine(delta, float32(weight), delta, 0, delta)
		}
	}
	return removed
}
