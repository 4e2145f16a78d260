// Package kmeans finds centres that stand for rows, and the centre nearest to a row.
package kmeans

import (
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

// A Codebook is centres, laid out for searching. It is safe for concurrent use.
type Codebook struct {
	Centres kernel.Matrix
	// x·weights + squares is the squared distance to each centre, less that of x from the origin.
	weights kernel.Matrix
	squares []float32
}

// NewCodebook takes a row for each centre, and keeps them.
func NewCodebook(centres kernel.Matrix) *Codebook {
	c := &Codebook{centres, kernel.NewMatrix(centres.Cols, centres.Rows), make([]float32, centres.Rows)}
	kernel.Copy(c.weights, centres.T())
	kernel.Combine(c.weights.Data, -2, c.weights.Data, 0, c.weights.Data)
	for i := range c.squares {
		c.squares[i] = float32(kernel.Dot(centres.Row(i), centres.Row(i)))
	}
	return c
}

// A Searcher is the memory for finding nearest centres. One goroutine uses it at a time.
type Searcher struct {
	Engine    *kernel.Engine
	product   kernel.Product
	distances []float32
}

// Nearest sets dst to the index of the centre nearest to each row of x, the first among equals.
func (s *Searcher) Nearest(dst []int32, x kernel.Matrix, c *Codebook) {
	const cachedValues = 1 << 15
	if c.Centres.Rows == 1 {
		clear(dst)
		return
	}
	step := max(16, cachedValues/c.Centres.Rows)
	for first := 0; first < x.Rows; first += step {
		rows := x.RowRange(first, min(first+step, x.Rows))
		distances := kernel.View(kernel.Resize(&s.distances, rows.Rows*c.Centres.Rows), rows.Rows, c.Centres.Rows)
		s.product = kernel.Product{C: distances, A: rows, B: c.weights, Bias: c.squares}
		s.Engine.Multiply(&s.product)
		for i := range rows.Rows {
			dst[first+i] = int32(argMin(distances.Row(i)))
		}
	}
}

// argMin packs each value's order and its index into an integer, whose minimum takes no branch.
func argMin(values []float32) int {
	key := func(v float32, i int) int64 {
		bits := int32(math.Float32bits(v))
		return int64(bits^int32(uint32(bits>>31)>>1))<<32 | int64(i)
	}
	even, odd := key(values[len(values)-1], len(values)-1), int64(math.MaxInt64)
	for i := 0; i+1 < len(values); i += 2 {
		even, odd = min(even, key(values[i], i)), min(odd, key(values[i+1], i+1))
	}
	return int(uint32(min(even, odd)))
}

// Options say how many centres to find, and how well.
type Options struct {
	// Centres is the most to find, and Rounds the number of Lloyd's iterations.
	Centres, Rounds int
	// LeastRows is the fewest rows that a centre may be the mean of. One centre always remains.
	LeastRows int
}

// Fit runs Lloyd's algorithm on the rows of x, from randomly chosen ones.
func Fit(engine *kernel.Engine, x kernel.Matrix, options Options, key random.Key) *Codebook {
	order, stream := make([]int, x.Rows), key.Stream()
	stream.Permute(order)
	centres := kernel.NewMatrix(max(1, min(options.Centres, x.Rows)), x.Cols)
	for i := range centres.Rows {
		copy(centres.Row(i), x.Row(order[i]))
	}
	searcher, nearest := Searcher{Engine: engine}, make([]int32, x.Rows)
	for range options.Rounds {
		searcher.Nearest(nearest, x, NewCodebook(centres))
		centres = means(x, nearest, centres.Rows, options.LeastRows)
	}
	return NewCodebook(centres)
}

// means returns the means of the groups that have enough rows, or else that of all rows.
func means(x kernel.Matrix, groups []int32, count, leastRows int) kernel.Matrix {
	sums, sizes := kernel.NewMatrix(count, x.Cols), make([]int, count)
	for i, group := range groups {
		kernel.Axpy(sums.Row(int(group)), 1, x.Row(i))
		sizes[group]++
	}
	kept := 0
	for group, size := range sizes {
		if size >= max(1, min(leastRows, x.Rows)) {
			kernel.Combine(sums.Row(kept), 1/float32(size), sums.Row(group), 0, sums.Row(group))
			kept++
		}
	}
	if kept == 0 {
		return means(x, make([]int32, x.Rows), 1, 1)
	}
	return sums.RowRange(0, kept)
}
