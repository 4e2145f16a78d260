// Package kmeans finds centres that stand for rows, and the centre nearest to a row.
package kmeans

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

// A Codebook is centres, laid out for searching. It is safe for concurrent use.
type Codebook struct {
	Centres kernel.Matrix
	// x·weights + squares is the squared distance to each centre, less that of x from the origin.
	// A search of many rows reads the same weights column-major.
	weights, byCentre kernel.Matrix
	squares           []float32
}

// NewCodebook takes a row for each centre, and keeps them.
func NewCodebook(centres kernel.Matrix) *Codebook {
	count, size := centres.Rows, centres.Cols
	c := &Codebook{centres, kernel.NewMatrix(size, count), kernel.NewMatrix(count, size).T(), make([]float32, count)}
	for i := range c.squares {
		kernel.Combine(c.byCentre.T().Row(i), -2, centres.Row(i), 0, centres.Row(i))
		c.squares[i] = float32(kernel.Dot(centres.Row(i), centres.Row(i)))
	}
	kernel.Copy(c.weights, c.byCentre)
	return c
}

// A Searcher is the memory for finding nearest centres. One goroutine uses it at a time.
type Searcher struct {
	Engine                   *kernel.Engine
	product                  kernel.Product
	distances, least, places []float32
}

// Nearest sets dst to the index of the centre nearest to each row of x, the first among equals.
func (s *Searcher) Nearest(dst []int32, x kernel.Matrix, c *Codebook) {
	if c.Centres.Rows == 1 {
		clear(dst)
		return
	}
	s.Search(kernel.Resize(&s.least, x.Rows), kernel.Resize(&s.places, x.Rows), x, c)
	for i, place := range s.places {
		dst[i] = int32(place)
	}
}

// Search sets places as Nearest does dst, and least to each row's squared distance
// from that centre, less that from the origin. It is quickest on a column-major x.
func (s *Searcher) Search(least, places []float32, x kernel.Matrix, c *Codebook) {
	const cachedValues, unit = 1 << 13, 64
	count := c.Centres.Rows
	step := unit * max(1, cachedValues/unit/count)
	for first := 0; first < x.Rows; first += step {
		rows := x.RowRange(first, min(first+step, x.Rows))
		distances, p := kernel.Resize(&s.distances, rows.Rows*count), &s.product
		// With a row in each lane, the minima take no sums across a vector.
		if p.A, p.Bias = rows, c.squares; rows.Rows >= kernel.FewestColumns {
			p.C, p.B = kernel.View(distances, count, rows.Rows).T(), c.byCentre
		} else {
			p.C, p.B = kernel.View(distances, rows.Rows, count), c.weights
		}
		s.Engine.Multiply(p)
		kernel.ColumnMinima(least[first:], places[first:], p.C.T())
	}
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
