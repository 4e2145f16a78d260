package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// keptBytes is the memory for forward passes that wait to serve a gradient.
const keptBytes = 160 << 20

// An examiner scores a population on some rows and finds the gradients of its
// fittest, with as few forward passes as memory allows.
//
// The passes through the first blocks of rows are kept, so those of the fittest
// are not repeated. Where there are more blocks, the losses on the first ones
// foretell who will be fittest, and their gradients are taken along with their
// scores. Only a genome that was not foreseen goes through the rows twice. None
// of this changes a result.
type examiner struct {
	genomes   [][]float32
	survivors int
	objective network.Objective
	values    float64

	batches []network.Batch
	kept    [][]*network.Pass // by block, then by genome
	spare   *network.Pass

	// After examine, losses holds each genome's mean loss and order lists the
	// genomes from the fittest. The survivors have their gradients.
	losses    []float64
	order     []int
	gradients [][]float32

	wanted, found []bool
}

// examinerBytes is the most memory that a population takes with its examiner.
func examinerBytes(net *network.Network, population int) float64 {
	return float64(population)*(8*float64(net.Size)+256) + keptBytes + float64(net.PassBytes(blockRows))
}

func newExaminer(net *network.Network, engine *kernel.Engine, loss network.Loss, genomes [][]float32, survivors, mostRows int) *examiner {
	size, blocks := len(genomes), kernel.CeilDiv(mostRows, blockRows)
	e := &examiner{
		genomes: genomes, survivors: survivors, objective: network.Objective{Loss: loss},
		batches: make([]network.Batch, blocks), spare: network.NewPass(net, engine),
		losses: make([]float64, size), order: make([]int, size), wanted: make([]bool, size), found: make([]bool, size),
	}
	for i := range size {
		e.order[i], e.gradients = i, append(e.gradients, kernel.Floats(net.Size))
	}
	if survivors == size {
		return e // There is no ranking to wait for.
	}
	const passOverhead = 2 << 10
	if net.Size <= smallNetwork {
		blocks = 1 // Its passes take longer to fetch from memory than to repeat.
	}
	e.keep(min(blocks, keptBytes/size/(net.PassBytes(min(mostRows, blockRows))+passOverhead)), net, engine)
	return e
}

// keep gives every genome passes of its own for some blocks.
func (e *examiner) keep(blocks int, net *network.Network, engine *kernel.Engine) {
	for range blocks {
		passes := make([]*network.Pass, len(e.genomes))
		for i := range passes {
			passes[i] = network.NewPass(net, engine)
		}
		e.kept = append(e.kept, passes)
	}
}

// setRows sets the rows to examine on. The objective is the paper's: the loss
// summed over outputs and averaged over rows, and halved if it is a square.
func (e *examiner) setRows(rows kernel.Matrix) {
	e.batches = e.batches[:kernel.CeilDiv(rows.Rows, blockRows)]
	for b := range e.batches {
		e.batches[b].Set(block(rows, b), block(rows, b), nil)
	}
	e.values, e.objective.Scale = float64(rows.Rows)*float64(rows.Cols), 1/float32(rows.Rows)
	if e.objective.Loss == network.MSE {
		e.objective.Scale /= 2
	}
}

// examine fills losses, order and the survivors' gradients. Once it is overdue,
// it leaves out the rows that it has not reached, until setRows is called again.
func (e *examiner) examine(ctx context.Context, overdue func() bool) error {
	clear(e.losses)
	clear(e.found)
	for b := range min(len(e.kept), len(e.batches)) {
		for i, pass := range e.kept[b] {
			e.losses[i] += e.forward(pass, i, b)
		}
	}
	e.rank()
	if err := e.sweep(ctx, overdue); err != nil {
		return err
	}
	if e.rank(); slices.Contains(e.wanted, true) {
		return e.sweep(ctx, nil)
	}
	return nil
}

func (e *examiner) forward(pass *network.Pass, genome, block int) float64 {
	loss := pass.Forward(e.genomes[genome], &e.batches[block], e.objective).Reconstruction / e.values
	if !kernel.Finite(loss) {
		return math.Inf(1)
	}
	return loss
}

// rank orders the genomes by their losses so far, ties by index, and marks the
// survivors that still lack a gradient as wanted.
func (e *examiner) rank() {
	slices.SortFunc(e.order, func(a, b int) int { return cmp.Or(cmp.Compare(e.losses[a], e.losses[b]), a-b) })
	for rank, i := range e.order {
		e.wanted[i] = rank < e.survivors && !e.found[i]
		e.found[i] = e.found[i] || e.wanted[i]
	}
}

// sweep finds the wanted gradients. The first sweep is given overdue, and also
// adds every genome's loss on the blocks that are not kept.
func (e *examiner) sweep(ctx context.Context, overdue func() bool) error {
	score := overdue != nil
	for b := range e.batches {
		if err := ctx.Err(); err != nil {
			return err
		}
		if score && b >= max(len(e.kept), 1) && overdue() {
			floats.Scale(float64(len(e.batches))/float64(b), e.losses)
			e.batches = e.batches[:b]
			break
		}
		for i, wanted := range e.wanted {
			pass := e.spare
			switch {
			case b < len(e.kept):
				pass = e.kept[b][i]
			case score:
				e.losses[i] += e.forward(pass, i, b)
			case wanted:
				e.forward(pass, i, b)
			}
			if wanted {
				pass.Backward(e.genomes[i], e.gradients[i], b > 0)
			}
		}
	}
	return nil
}
