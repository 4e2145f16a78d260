package hybrid

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
)

// keptBytes is the memory for forward passes that wait to serve a gradient.
const keptBytes = 160 << 20

// A ranker scores a population on some rows and finds the gradients of its
// fittest, with as few forward passes as memory allows.
//
// The passes through the first blocks of rows are kept, so those of the fittest
// are not repeated. Where there are more blocks, the losses on the first ones
// foretell who will be fittest, and their gradients are taken along with their
// scores. Only a genome that was not foreseen goes through the rows twice. None
// of this changes a result.
type ranker struct {
	genomes   [][]float32
	survivors int
	objective network.Objective
	values    float64

	batches []network.Batch
	kept    [][]*network.Pass // by block, then by genome
	spare   *network.Pass

	// After evaluate, losses holds each genome's mean loss and order lists the
	// genomes from the fittest. The survivors have their gradients.
	losses    []float64
	order     []int
	gradients [][]float32

	wanted, found []bool
}

// rankerBytes is the most memory that a population takes with its ranker.
func rankerBytes(net *network.Network, population int) float64 {
	return float64(population)*(8*float64(net.Size)+256) + keptBytes + float64(network.PassBytes(net, rows.BlockRows))
}

func newRanker(net *network.Network, engine *kernel.Engine, loss network.Loss, genomes [][]float32, survivors, mostRows int) *ranker {
	size, blocks := len(genomes), rows.Blocks(mostRows)
	r := &ranker{
		genomes: genomes, survivors: survivors, objective: network.Objective{Loss: loss},
		batches: make([]network.Batch, blocks), spare: network.NewPass(net, engine),
		losses: make([]float64, size), order: make([]int, size), wanted: make([]bool, size), found: make([]bool, size),
	}
	for i := range size {
		r.order[i], r.gradients = i, append(r.gradients, kernel.Floats(net.Size))
	}
	if survivors == size {
		return r // There is no ranking to wait for.
	}
	const passOverhead = 2 << 10
	// A smaller network's passes take longer to fetch from memory than to repeat.
	const worthKeeping = 100_000
	if net.Size <= worthKeeping {
		blocks = 1
	}
	r.keep(min(blocks, keptBytes/size/(network.PassBytes(net, min(mostRows, rows.BlockRows))+passOverhead)), net, engine)
	return r
}

// keep gives every genome passes of its own for some blocks.
func (r *ranker) keep(blocks int, net *network.Network, engine *kernel.Engine) {
	for range blocks {
		passes := make([]*network.Pass, len(r.genomes))
		for i := range passes {
			passes[i] = network.NewPass(net, engine)
		}
		r.kept = append(r.kept, passes)
	}
}

// setRows sets the rows to rank on. The objective is the paper's: the loss
// summed over outputs and averaged over rows, and halved if it is a square.
func (r *ranker) setRows(all network.Rows) {
	count := all.Input.Rows
	r.batches = r.batches[:rows.Blocks(count)]
	for b := range r.batches {
		r.batches[b].Set(all.Range(rows.Block(count, b)))
	}
	r.values, r.objective.Scale = all.Values(), 1/float32(count)
	if r.objective.Loss == network.MSE {
		r.objective.Scale /= 2
	}
}

// evaluate fills losses, order and the survivors' gradients. Once it is overdue,
// it leaves out the rows that it has not reached, until setRows is called again.
func (r *ranker) evaluate(ctx context.Context, overdue func() bool) error {
	clear(r.losses)
	clear(r.found)
	for b := range min(len(r.kept), len(r.batches)) {
		for i, pass := range r.kept[b] {
			r.losses[i] += r.forward(pass, i, b)
		}
	}
	r.rank()
	if err := r.sweep(ctx, overdue); err != nil {
		return err
	}
	if r.rank(); slices.Contains(r.wanted, true) {
		return r.sweep(ctx, nil)
	}
	return nil
}

func (r *ranker) forward(pass *network.Pass, genome, block int) float64 {
	loss := pass.Forward(r.genomes[genome], &r.batches[block], r.objective).Reconstruction / r.values
	if !kernel.Finite(loss) {
		return math.Inf(1)
	}
	return loss
}

// rank orders the genomes by their losses so far, ties by index, and marks the
// survivors that still lack a gradient as wanted.
func (r *ranker) rank() {
	slices.SortFunc(r.order, func(a, b int) int { return cmp.Or(cmp.Compare(r.losses[a], r.losses[b]), a-b) })
	for rank, i := range r.order {
		r.wanted[i] = rank < r.survivors && !r.found[i]
		r.found[i] = r.found[i] || r.wanted[i]
	}
}

// sweep finds the wanted gradients. The first sweep is given overdue, and also
// adds every genome's loss on the blocks that are not kept.
func (r *ranker) sweep(ctx context.Context, overdue func() bool) error {
	score := overdue != nil
	for b := range r.batches {
		if err := ctx.Err(); err != nil {
			return err
		}
		if score && b >= max(len(r.kept), 1) && overdue() {
			floats.Scale(float64(len(r.batches))/float64(b), r.losses)
			r.batches = r.batches[:b]
			break
		}
		for i, wanted := range r.wanted {
			pass := r.spare
			switch {
			case b < len(r.kept):
				pass = r.kept[b][i]
			case score:
				r.losses[i] += r.forward(pass, i, b)
			case wanted:
				r.forward(pass, i, b)
			}
			if wanted {
				pass.Backward(r.genomes[i], r.gradients[i], b > 0)
			}
		}
	}
	return nil
}
