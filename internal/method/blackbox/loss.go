package blackbox

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method/internal/stack"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/training"
)

// A lossFunc gives the loss of a genome. Calls with different workers may overlap.
type lossFunc func(worker int, genome []float32) float64

// fewestApproximated is the least population that repays checking its winner in float32.
const fewestApproximated = 10

// losses returns the loss in float32, and a quicker one in fixed point or nil.
func (p plan) losses(part *stack.Part, threads int) (exact, approximate lossFunc) {
	if p.custom != nil {
		return customLoss(part, p.custom, threads), nil
	}
	all := part.Rows.All()
	scorer := network.NewScorer(part.Net, all.Input, all.Known, part.Loss, threads)
	if !p.onlyFloat32 && p.problem.Population >= fewestApproximated {
		if fixed := network.NewFixedScorer(scorer); fixed != nil {
			approximate = fixed.Loss
		}
	}
	return scorer.Loss, approximate
}

// usersLoss returns the user's Go function as the loss of all rows, or nil.
func usersLoss(c *training.Config) training.LossFunc {
	rowLoss := c.RowLoss
	if rowLoss == nil {
		return c.LossFunc
	}
	return func(rows, codes, reconstructions [][]float32) (mean float64) {
		for i, row := range rows {
			mean += rowLoss(row, codes[i], reconstructions[i]) / float64(len(rows))
		}
		return mean
	}
}

func customLoss(part *stack.Part, custom training.LossFunc, threads int) lossFunc {
	all := part.Rows.All()
	type scratch struct {
		pass           *network.Pass
		codes, outputs [][]float32
	}
	batch, inputs := &network.Batch{Rows: network.Rows(all)}, rowSlices(nil, all.Input)
	workers := make([]scratch, threads)
	for i := range workers {
		workers[i].pass = network.NewPass(part.Net, kernel.NewEngine(nil, kernel.Float32))
	}
	return func(worker int, genome []float32) float64 {
		w := &workers[worker]
		codes, outputs := w.pass.Outputs(genome, batch)
		w.codes, w.outputs = rowSlices(w.codes, codes), rowSlices(w.outputs, outputs)
		return custom(inputs, w.codes, w.outputs)
	}
}

// rowSlices lists the rows of m in room.
func rowSlices(room [][]float32, m kernel.Matrix) [][]float32 {
	room = room[:0]
	for i := range m.Rows {
		room = append(room, slices.Clip(m.Row(i)))
	}
	return room
}
