package pca

import (
	"context"
	"iter"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
)

// centred is x minus its column means. It is made a block at a time, so that the
// data is never copied whole. Correcting products of raw values instead would
// lose the digits of columns with a large mean.
type centred struct {
	engine   *kernel.Engine
	x        Rows
	mean     []float32
	variance float64 // summed over the columns
	scratch  []float32
}

func newCentred(pool *parallel.Pool, x Rows) *centred {
	const parts = 8 // fixed, so that sums do not depend on the threads
	sums, squares := make([][]float64, parts), make([]float64, parts)
	first := slices.Clone(x.Block(0, 0, 1).Data)
	pool.Run(parts, func(worker, part int) {
		sums[part], squares[part] = moments(x, worker, part*x.Rows/parts, (part+1)*x.Rows/parts, first)
	})
	c := &centred{engine: kernel.NewEngine(pool, kernel.Float32), x: x, mean: kernel.Floats(x.Cols)}
	n := float64(x.Rows)
	for _, square := range squares {
		c.variance += square / n
	}
	for j, origin := range first {
		offset := 0.0
		for _, sum := range sums {
			offset += sum[j] / n
		}
		c.mean[j] = float32(float64(origin) + offset)
		c.variance -= offset * offset
	}
	c.variance = max(c.variance, 0)
	return c
}

// moments returns the column sums of x − origin from row lo up to hi, and the sum of all its squares.
func moments(x Rows, worker, lo, hi int, origin []float32) (sums []float64, squares float64) {
	const run, runsInBlock = 32, 8 // A run of rows is summed in float32 before float64 takes over.
	sums = make([]float64, len(origin))
	row, partial := kernel.Floats(len(origin)), kernel.Floats(len(origin))
	for ; lo < hi; lo += run * runsInBlock {
		block := x.Block(worker, lo, min(lo+run*runsInBlock, hi))
		for i := range block.Rows {
			kernel.Combine(row, 1, block.Row(i), -1, origin)
			kernel.Axpy(partial, 1, row)
			squares += kernel.Dot(row, row)
			if i%run == run-1 || i == block.Rows-1 {
				for j, sum := range partial {
					sums[j] += float64(sum)
				}
				clear(partial)
			}
		}
	}
	return sums, squares
}

// A cut is a way to divide the data into blocks.
type cut bool

const byRows, byColumns cut = false, true

// blocks yields each block with the index of its first row. Blocks of columns
// come transposed. A block is valid until the next.
func (c *centred) blocks(by cut) iter.Seq2[int, kernel.Matrix] {
	const blockFloats, fewest, most = 1 << 20, 128, 4096
	total, breadth := c.x.Rows, c.x.Cols
	if by == byColumns {
		total, breadth, c.x = breadth, total, inMemory(c.x.Block(0, 0, c.x.Rows))
	}
	step := min(total, max(fewest, min(most, blockFloats/max(breadth, 1))))
	if len(c.scratch) < step*breadth {
		c.scratch = kernel.Floats(step * breadth)
	}
	return func(yield func(int, kernel.Matrix) bool) {
		for lo := 0; lo < total; lo += step {
			hi := min(lo+step, total)
			var block kernel.Matrix
			if by == byRows {
				block = c.subtract(lo, hi, 0, c.x.Cols)
			} else {
				block = c.subtract(0, c.x.Rows, lo, hi).T()
			}
			if !yield(lo, block) {
				return
			}
		}
	}
}

// subtract returns the centred values of some rows and columns.
func (c *centred) subtract(top, bottom, left, right int) kernel.Matrix {
	block, parts := kernel.View(c.scratch, bottom-top, right-left), min(c.engine.Pool().Threads(), bottom-top)
	c.engine.Pool().Run(parts, func(worker, part int) {
		lo := part * block.Rows / parts
		x := c.x.Block(worker, top+lo, top+(part+1)*block.Rows/parts)
		for i := range x.Rows {
			kernel.Combine(block.Row(lo+i), 1, x.Row(i)[left:right], -1, c.mean[left:right])
		}
	})
	return block
}

// square returns the covariance XᵀX/n when cut by rows, and XXᵀ/n when cut by
// columns. The two have the same non-zero eigenvalues.
func (c *centred) square(ctx context.Context, by cut) (*mat.SymDense, error) {
	const band = 192 // rows of the upper triangle in one product
	side := c.x.Cols
	if by == byColumns {
		side = c.x.Rows
	}
	sums, scratch, share := make([]float64, side*side), kernel.Floats(band*side), 1/float64(c.x.Rows)
	for _, block := range c.blocks(by) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		for lo := 0; lo < side; lo += band {
			part := kernel.View(scratch, min(band, side-lo), side-lo)
			c.engine.Multiply(&kernel.Product{C: part, A: block.ColRange(lo, lo+part.Rows).T(), B: block.ColRange(lo, side)})
			for i := range part.Rows {
				row := sums[(lo+i)*side+lo:][:part.Cols]
				for j, value := range part.Row(i) {
					row[j] += share * float64(value)
				}
			}
		}
	}
	return mat.NewSymDense(side, sums), nil
}

// multiply sets dst to vectors times the covariance, without forming that.
func (c *centred) multiply(ctx context.Context, dst, vectors kernel.Matrix) error {
	var codes []float32
	for first, block := range c.blocks(byRows) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if first == 0 {
			codes = kernel.Floats(block.Rows * vectors.Rows)
		}
		projected := kernel.View(codes, block.Rows, vectors.Rows)
		c.engine.Multiply(&kernel.Product{C: projected, A: block, B: vectors.T()})
		c.engine.Multiply(&kernel.Product{C: dst, A: projected.T(), B: block, Accumulate: first > 0})
	}
	kernel.Combine(dst.Data, 1/float32(c.x.Rows), dst.Data, 0, dst.Data)
	return nil
}

// combineRows returns weights·X, which turns eigenvectors of XXᵀ into multiples of those of XᵀX.
func (c *centred) combineRows(ctx context.Context, weights kernel.Matrix) (kernel.Matrix, error) {
	combined := kernel.NewMatrix(weights.Rows, c.x.Cols)
	for first, block := range c.blocks(byColumns) {
		c.engine.Multiply(&kernel.Product{C: combined.ColRange(first, first+block.Rows), A: weights, B: block.T()})
	}
	return combined, context.Cause(ctx)
}
