package descent

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/rows"
)

// halves serves a network whose products are too short to share among threads.
// Each half of a batch goes through all layers on a thread of its own. They are
// halves on any number of threads, so that the sums are the same.
type halves struct {
	trainer *Trainer
	pool    *parallel.Pool
	spaces  [2]*workspace

	number int
	draw   rows.Draw
	list   []int
	losses [2]network.Totals
	// task is bound once, because binding allocates.
	task func(worker, i int)
}

func newHalves(t *Trainer, engine *kernel.Engine) *halves {
	h := &halves{trainer: t, pool: engine.Pool()}
	for i := range h.spaces {
		h.spaces[i] = newWorkspace(engine.Serial())
	}
	h.task = h.estimateHalf
	return h
}

// suit reports whether each half of a batch fills the kernels' tiles, and outweighs handing it to a thread.
func (h *halves) suit(batch int) bool {
	const fewestRows, leastWork = 32, 400_000
	return h != nil && batch >= fewestRows && batch*h.trainer.Net.Work >= leastWork
}

// estimate is [Trainer.estimate]. The step holds the mean gradient, and the first half's rows.
func (h *halves) estimate(number int, draw rows.Draw, list []int) (*Step, network.Totals) {
	h.number, h.draw, h.list = number, draw, list
	h.pool.Run(len(h.spaces), h.task)
	s, a, b := &h.spaces[0].step, h.losses[0], h.losses[1]
	kernel.Combine(s.Gradient, 0.5, s.Gradient, 0.5, h.spaces[1].step.Gradient)
	return s, network.Totals{Reconstruction: (a.Reconstruction + b.Reconstruction) / 2, Classification: (a.Classification + b.Classification) / 2}
}

func (h *halves) estimateHalf(_, i int) {
	draw := rows.Draw{Key: h.draw.Key.With(i), Spent: h.draw.Spent}
	_, h.losses[i] = h.trainer.estimate(h.spaces[i], h.number, draw, h.list[i*len(h.list)/2:(i+1)*len(h.list)/2])
}
