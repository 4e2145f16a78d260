package hybrid

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/rows"
)

// A ranker scores a population on some rows and finds the gradients of its
// fittest, with as few forward passes as memory allows. Threads take shards of
// the rows, whose sums are added in order.
//
// The passes through a shard's first blocks of rows are kept, so those of the fittest
// are not repeated. Where there are more blocks, the losses on the first ones
// foretell who will be fittest, and their gradients are taken along with their
// scores. Only a genome that was not foreseen goes through the rows twice. None
// of this changes a result.
type ranker struct {
	genomes   [][]float32
	survivors int
	objective network.Objective
	values    float64

	shards    []*shard
	blockRows int
	pool      *parallel.Pool // nil if the shards take turns on all threads

	// After evaluate, losses holds each genome's mean loss and order lists the
	// genomes from the fittest.
	losses []float64
	order  []int

	wanted, found []bool

	// The arguments of the sweep under way, and the tasks, which are bound once because binding allocates.
	ctx                  context.Context
	overdue              func() bool
	beginTask, sweepTask func(worker, shard int)
}

func newRanker(net *network.Network, engine *kernel.Engine, loss network.Loss, genomes [][]float32, survivors int, layout layout) *ranker {
	size := len(genomes)
	r := &ranker{
		genomes: genomes, survivors: survivors, objective: network.Objective{Loss: loss}, blockRows: layout.blockRows,
		losses: make([]float64, size), order: rows.Range(0, size), wanted: make([]bool, size), found: make([]bool, size),
	}
	r.beginTask = func(_, i int) { r.shards[i].begin() }
	r.sweepTask = func(_, i int) { r.shards[i].sweep(r.ctx, r.overdue) }
	// Where threads outnumber shards, they gain more by sharing each product, unless that is short.
	const fewestSharedWeights = 16 << 10
	if pool := engine.Pool(); layout.shards >= pool.Threads() || layout.shards > 1 && net.Size < fewestSharedWeights {
		r.pool = pool
	}
	for range layout.shards {
		if r.pool != nil {
			engine = engine.Serial()
		}
		r.shards = append(r.shards, newShard(r, net, engine, layout))
	}
	return r
}

// setRows sets the rows to rank on. The objective is the paper's: the loss
// summed over outputs and averaged over rows, and halved if it is a square.
func (r *ranker) setRows(all network.Rows) {
	count := all.Input.Rows
	for i, s := range r.shards {
		own := evenPart(all, i, len(r.shards))
		s.batches = s.batches[:kernel.CeilDiv(own.Input.Rows, r.blockRows)]
		for b := range s.batches {
			s.batches[b].Set(evenPart(own, b, len(s.batches)))
		}
	}
	r.values, r.objective.Scale = all.Values(), 1/float32(count)
	if r.objective.Loss == network.MSE {
		r.objective.Scale /= 2
	}
}

func evenPart(all network.Rows, part, parts int) network.Rows {
	return all.Range(part*all.Input.Rows/parts, (part+1)*all.Input.Rows/parts)
}

// evaluate fills losses and order, and prepares the survivors' gradients. Once it is
// overdue, it leaves out the rows that it has not reached, until setRows is called again.
func (r *ranker) evaluate(ctx context.Context, overdue func() bool) error {
	clear(r.found)
	r.ctx, r.overdue = ctx, overdue
	r.pool.Run(len(r.shards), r.beginTask)
	for r.rank(); slices.Contains(r.wanted, true) && ctx.Err() == nil; r.rank() {
		r.pool.Run(len(r.shards), r.sweepTask)
		r.overdue = nil
	}
	return ctx.Err()
}

// rank orders the genomes by their losses so far, ties by index, and marks the
// survivors that still lack a gradient as wanted.
func (r *ranker) rank() {
	clear(r.losses)
	for _, s := range r.shards {
		floats.Add(r.losses, s.losses)
	}
	slices.SortFunc(r.order, func(a, b int) int { return cmp.Or(cmp.Compare(r.losses[a], r.losses[b]), a-b) })
	for rank, i := range r.order {
		r.wanted[i] = rank < r.survivors && !r.found[i]
		r.found[i] = r.found[i] || r.wanted[i]
	}
}

// sumGradient adds up the shards' parts of a survivor's gradient, once after each evaluate.
func (r *ranker) sumGradient(genome int) {
	for _, s := range r.shards[1:] {
		kernel.Axpy(r.gradient(genome), 1, s.gradients[genome])
	}
}

// gradient is whole after sumGradient.
func (r *ranker) gradient(genome int) []float32 { return r.shards[0].gradients[genome] }
