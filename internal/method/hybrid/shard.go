package hybrid

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// A shard is a range of a ranker's rows, with each genome's loss and gradient on them.
type shard struct {
	*ranker
	batches   []network.Batch
	kept      [][]*network.Pass // by block, then by genome
	spare     *network.Pass
	losses    []float64
	gradients [][]float32
}

// newShard gives every genome passes of its own for the first blocks.
func newShard(r *ranker, net *network.Network, engine *kernel.Engine, l layout) *shard {
	s := &shard{
		ranker: r, batches: make([]network.Batch, l.blocks), kept: make([][]*network.Pass, l.keptBlocks),
		spare: network.NewPass(net, engine), losses: make([]float64, len(r.genomes)),
	}
	for b := range s.batches {
		s.batches[b].Reused = l.reused
	}
	for range r.genomes {
		s.gradients = append(s.gradients, kernel.Floats(net.Size))
		for b := range s.kept {
			s.kept[b] = append(s.kept[b], network.NewPass(net, engine))
		}
	}
	return s
}

// begin scores all genomes on the blocks that are kept.
func (s *shard) begin() {
	clear(s.losses)
	for b := range min(len(s.kept), len(s.batches)) {
		for i, pass := range s.kept[b] {
			s.losses[i] += s.forward(pass, i, b)
		}
	}
}

func (s *shard) forward(pass *network.Pass, genome, block int) float64 {
	loss := pass.Forward(s.genomes[genome], &s.batches[block], s.objective).Reconstruction / s.values
	if !kernel.Finite(loss) {
		return math.Inf(1)
	}
	return loss
}

// sweep finds the wanted gradients. The first sweep is given overdue, and also
// adds every genome's loss on the blocks that are not kept.
func (s *shard) sweep(ctx context.Context, overdue func() bool) {
	score := overdue != nil
	for b := 0; b < len(s.batches) && ctx.Err() == nil; b++ {
		if score && b >= max(len(s.kept), 1) && overdue() {
			floats.Scale(float64(len(s.batches))/float64(b), s.losses)
			s.batches = s.batches[:b]
			break
		}
		for i, wanted := range s.wanted {
			pass := s.spare
			switch {
			case b < len(s.kept):
				pass = s.kept[b][i]
			case score:
				s.losses[i] += s.forward(pass, i, b)
			case wanted:
				s.forward(pass, i, b)
			}
			if wanted {
				pass.Backward(s.genomes[i], s.gradients[i], b > 0)
			}
		}
	}
}
