package hybrid

import (
	"math/bits"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
)

// A layout says how a ranker cuts its rows. It follows from the job, never from the threads.
type layout struct {
	shards, blockRows int
	// blocks counts those of a shard, and keptBlocks those whose passes wait to serve a gradient.
	blocks, keptBlocks int
	reused             bool // as in [network.Batch]
}

const (
	fewestShardRows, mostShards = 400, 8
	// The memory for kept passes, and for the gradients of all shards if there are several.
	keptBytes, shardBytes = 160 << 20, 32 << 20
	// Up to so many parameters, moving a pass through memory takes about as long as computing it.
	smallNetwork = 100_000
)

func newLayout(p plan, net *network.Network) layout {
	shards := max(min(p.batchRows/fewestShardRows, shardBytes/(4*net.Size*p.population), mostShards), 1)
	l := layout{shards: 1 << (bits.Len(uint(shards)) - 1), blockRows: rows.BlockRows} // A power of two suits most numbers of threads.
	if net.Size <= smallNetwork {
		l.blockRows /= 2
	}
	l.reused = p.population > 1 || p.fullBatch
	l.blocks = kernel.CeilDiv(p.batchRows, l.shards*l.blockRows)
	const passOverhead = 2 << 10
	passBytes := network.PassBytes(net, kernel.CeilDiv(p.batchRows, l.shards*l.blocks)) + passOverhead
	switch l.keptBlocks = min(l.blocks, keptBytes/l.shards/p.population/passBytes); {
	case p.survivors == p.population: // There is no ranking to wait for.
		l.keptBlocks = 0
	case net.Size <= smallNetwork:
		l.keptBlocks = min(l.keptBlocks, 1)
	}
	return l
}

// bytes is the most memory that a population takes with its ranker.
func (l layout) bytes(net *network.Network, population int) float64 {
	return float64(population)*(float64(4+4*l.shards)*float64(net.Size)+256) + keptBytes + float64(l.shards)*float64(network.PassBytes(net, l.blockRows))
}
