// Package rows gives trainers their batches: sets of scaled rows, the splits and
// samplers that choose among them, and the sources that disturb them.
package rows

import (
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/random"
)

// A Source gives a trainer its rows. Noise, shifts and weights wrap another
// Source. Several goroutines may gather at once, each into its own Batch.
type Source interface {
	Len() int
	// Gather fills dst with the listed rows. They follow from its arguments alone.
	Gather(dst *Batch, rows []int, draw Draw)
}

// A Draw is a batch's place in a run.
type Draw struct {
	// Key names the batch's random streams.
	Key random.Key
	// Spent is the share of the budget that is used.
	Spent float64
}

// Values is some rows as a network learns from them. Its fields are those of network.Rows.
type Values struct {
	Input, Target kernel.Matrix
	Labels        []int32
	Weights       []float32
	Known         []float32
}

// A Batch holds gathered rows, and the memory for the next ones. A wrapping
// Source may change its values in place.
type Batch struct {
	Values
	// Pool, if not nil, is idle while the batch is gathered, and may help.
	Pool *parallel.Pool

	scaled  feature.Matrix
	input   []float32
	spare   []float32
	cropped []float32
	target  []float32
}

// SeparateInput gives the batch an Input of the given width that is not its
// Target, and returns it. Its values are arbitrary.
func (b *Batch) SeparateInput(width int) kernel.Matrix {
	b.Input = kernel.Reshape(&b.input, b.Target.Rows, width)
	return b.Input
}

// separateTarget gives the batch a Target of zeros, of the given width, that is not its Input.
func (b *Batch) separateTarget(width int) {
	clear(kernel.Resize(&b.target, b.Input.Rows*width))
	b.Target, b.Known = kernel.View(b.target, b.Input.Rows, width), b.Known[:0]
}

// BlockRows is the most rows that go through a network at once.
const BlockRows = 1024

// Blocks returns the number of blocks in so many rows.
func Blocks(rows int) int { return kernel.CeilDiv(rows, BlockRows) }

// Block returns the bounds of one of the nearly equal blocks in so many rows.
func Block(rows, index int) (lo, hi int) { return evenPart(rows, index, Blocks(rows)) }

// boundedBlocks is Blocks, or more for rows so wide that a block would hold much of them as floats.
func boundedBlocks(rows, width int) int {
	const mostValues = 4 << 20
	return kernel.CeilDiv(rows, min(max(mostValues/max(width, 1), 1), BlockRows))
}

func evenPart(total, part, parts int) (lo, hi int) {
	return part * total / parts, (part + 1) * total / parts
}

// Range lists the numbers from lo up to hi.
func Range(lo, hi int) []int {
	list := make([]int, hi-lo)
	for i := range list {
		list[i] = lo + i
	}
	return list
}

// EachBlock calls visit with every block of source and the index of its first row, on all threads.
func EachBlock(pool *parallel.Pool, source Source, visit func(worker int, b *Batch, first int)) {
	batches := make([]Batch, pool.Threads())
	blocks := Blocks(source.Len())
	if set, ok := source.(interface{ Width() int }); ok && blocks > 0 {
		blocks = boundedBlocks(source.Len(), set.Width())
	}
	pool.Run(blocks, func(worker, index int) {
		lo, hi := evenPart(source.Len(), index, blocks)
		source.Gather(&batches[worker], Range(lo, hi), Draw{})
		visit(worker, &batches[worker], lo)
	})
}

// Map returns what apply makes of every row's input, such as its code of width values.
func Map(pool *parallel.Pool, source Source, width int, apply func(dst, rows []float32)) kernel.Matrix {
	results := kernel.NewMatrix(source.Len(), width)
	EachBlock(pool, source, func(_ int, b *Batch, first int) {
		apply(results.RowRange(first, first+b.Input.Rows).Data, b.Input.Data)
	})
	return results
}
