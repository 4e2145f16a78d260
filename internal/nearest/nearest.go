// Package nearest finds exact nearest neighbours by Euclidean distance.
//
// A float32 matrix product rules out nearly all pairs, with a margin for its
// rounding. The rest are measured in float64, so the result is the same on
// every processor and any number of threads.
package nearest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
)

// A Neighbour is a row of the points searched, and its distance from a query.
type Neighbour struct {
	Row      int
	Distance float64
}

// An index is the points, prepared for products with queries.
type index struct {
	points kernel.Matrix
	centre []float32
	// shrink lowers squared lengths by more than a product can round them.
	shrink float64
	tiles  []tile
}

// A tile is some of the points. For each, a column of factors holds the centred
// point and a one, and bias holds minus its squared length.
type tile struct {
	rows    []int
	factors kernel.Matrix
	packed  kernel.Packed
	bias    []float32
}

// tilePoints is small enough for a tile and its products to stay in the cache.
const tilePoints = 256

// Search returns k neighbours among points for each query, the nearest first and
// of equals the earliest. With skipOwn the queries are the points, and none is its
// own neighbour. There must be enough points, and all values must be finite.
func Search(queries, points kernel.Matrix, k int, skipOwn bool) []Neighbour {
	x, found := newIndex(points, k+1), make([]Neighbour, queries.Rows*k)
	pool := parallel.NewPool(0)
	defer pool.Close()
	searchers := make([]*searcher, pool.Threads())
	for i := range searchers {
		searchers[i] = newSearcher(x, queries, found, k, skipOwn)
	}
	pool.Run(kernel.CeilDiv(queries.Rows, sweepQueries), func(worker, i int) {
		searchers[worker].search(i*sweepQueries, min((i+1)*sweepQueries, queries.Rows))
	})
	return found
}

func newIndex(points kernel.Matrix, copies int) *index {
	rows, width := withFewCopies(points, copies), points.Cols
	// In sorted data, each point would be nearer than all before it.
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	x := &index{points: points, centre: medians(points, rows[:min(len(rows), tilePoints)]), shrink: 1 - float64(width+8)*0x1p-22}
	engine, centred := kernel.NewEngine(nil, kernel.Float32), kernel.NewMatrix(tilePoints, width+1)
	// A query's bound tightens only between tiles, so the first ones are small.
	for size := 16; len(rows) > 0; size = min(2*size, tilePoints) {
		size = min(size, len(rows))
		t := tile{rows: rows[:size], factors: centred.RowRange(0, size).T(), bias: make([]float32, size)}
		for i, row := range t.rows {
			t.bias[i], centred.Row(i)[width] = float32(-x.centred(centred.Row(i), points.Row(row))), 1
		}
		engine.Pack(&t.packed, t.factors) // products read only this, so the tiles share their factors
		x.tiles, rows = append(x.tiles, t), rows[size:]
	}
	return x
}

// centred sets the start of dst to a point less the centre, and returns its shrunk squared length.
func (x *index) centred(dst, point []float32) (squared float64) {
	for i, v := range point {
		dst[i] = v - x.centre[i]
		squared += float64(dst[i]) * float64(dst[i])
	}
	return x.shrink * squared
}

// withFewCopies lists the rows, less those that repeat so many earlier ones.
// They would lose every tie, but would each have to be measured.
func withFewCopies(points kernel.Matrix, most int) (rows []int) {
	copies := make(map[string]int, points.Rows)
	var key []byte
	for row := range points.Rows {
		key = key[:0]
		for _, v := range points.Row(row) {
			key = binary.LittleEndian.AppendUint32(key, math.Float32bits(v))
		}
		if n := copies[string(key)]; n < most {
			copies[string(key)], rows = n+1, append(rows, row)
		}
	}
	return rows
}

// medians returns a centre that outliers do not move. Rounding grows with the distance from it.
func medians(points kernel.Matrix, rows []int) []float32 {
	centre, column := make([]float32, points.Cols), make([]float32, len(rows))
	for j := range centre {
		for i, row := range rows {
			column[i] = points.At(row, j)
		}
		slices.Sort(column)
		centre[j] = column[len(column)/2]
	}
	return centre
}
