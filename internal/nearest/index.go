package nearest

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kmeans"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/random"
)

// An index is the points, prepared for products with queries.
type index struct {
	points kernel.Matrix
	// origin is taken from every point and query, since rounding grows with their lengths.
	origin []float32
	// rounding is more than the share of the squared lengths by which a product can be off.
	rounding float64
	codebook *kmeans.Codebook
	cells    []cell
}

// A cell holds the points that are nearest to one centre.
type cell struct {
	tiles []tile
	// longest is the greatest squared length of a point, and squared that of the centre.
	longest, squared float64
}

// A tile is some of the points. For each, a column of factors holds the point less
// the origin and a one, and bias holds minus its squared length, shrunk for rounding.
type tile struct {
	rows    []int
	factors kernel.Matrix
	packed  kernel.Packed
	bias    []float32
}

// tilePoints is small enough for a tile and its products to stay in the cache.
const tilePoints = 256

// newIndex keeps so many copies of a point. Few queries get few cells, as those take time to make.
func newIndex(pool *parallel.Pool, points kernel.Matrix, copies, queries int) *index {
	const pointsPerCentre, rounds = 16, 3
	rows := withFewCopies(points, copies)
	count := 1 + min(int(math.Sqrt(float64(len(rows)))*2/3), queries/16)
	sample, stream := kernel.NewMatrix(min(len(rows), count*pointsPerCentre), points.Cols), random.NewKey(0).Stream()
	for i := range sample.Rows {
		copy(sample.Row(i), points.Row(rows[stream.IntN(len(rows))]))
	}
	x := &index{points: points, origin: medians(sample), rounding: float64(points.Cols+8) * 0x1p-22}
	for i := range sample.Rows {
		x.shift(sample.Row(i), sample.Row(i))
	}
	x.codebook = kmeans.Fit(kernel.NewEngine(nil, kernel.Float32), sample, kmeans.Options{Centres: count, Rounds: rounds}, random.NewKey(1))
	x.cells = make([]cell, x.codebook.Centres.Rows)
	members, packers := x.divide(pool, points, rows), make([]packer, pool.Threads())
	pool.Run(len(x.cells), func(worker, i int) {
		c, centre := &x.cells[i], x.codebook.Centres.Row(i)
		c.squared = kernel.Dot(centre, centre)
		for part := range slices.Chunk(members[i], tilePoints) {
			t, longest := packers[worker].pack(x, part)
			c.tiles, c.longest = append(c.tiles, t), max(c.longest, longest)
		}
	})
	return x
}

// divide lists for each cell the rows of m that lie in it. It takes the listed rows, or all if that is nil.
func (x *index) divide(pool *parallel.Pool, m kernel.Matrix, rows []int) [][]int {
	if rows == nil {
		for row := range m.Rows {
			rows = append(rows, row)
		}
	}
	homes, searchers, rooms := make([]int32, len(rows)), make([]kmeans.Searcher, pool.Threads()), make([][]float32, pool.Threads())
	for i := range searchers {
		searchers[i].Engine = kernel.NewEngine(nil, kernel.Float32)
	}
	pool.Run(kernel.CeilDiv(len(rows), tilePoints), func(worker, block int) {
		part := rows[block*tilePoints : min((block+1)*tilePoints, len(rows))]
		shifted := kernel.Reshape(&rooms[worker], len(part), m.Cols)
		for i, row := range part {
			kernel.Combine(shifted.Row(i), 1, m.Row(row), -1, x.origin)
		}
		searchers[worker].Nearest(homes[block*tilePoints:][:len(part)], shifted, x.codebook)
	})
	members := make([][]int, len(x.cells))
	for i, home := range homes {
		members[home] = append(members[home], rows[i])
	}
	return members
}

// A packer is the memory for making tiles.
type packer struct {
	engine  *kernel.Engine
	shifted kernel.Matrix
}

// pack returns the tile of some points, and their greatest squared length.
func (p *packer) pack(x *index, rows []int) (t tile, longest float64) {
	width := x.points.Cols
	if p.engine == nil {
		p.engine, p.shifted = kernel.NewEngine(nil, kernel.Float32), kernel.NewMatrix(tilePoints, width+1)
	}
	t = tile{rows: rows, factors: p.shifted.RowRange(0, len(rows)).T(), bias: make([]float32, len(rows))}
	for i, row := range rows {
		squared := x.shift(p.shifted.Row(i), x.points.Row(row))
		t.bias[i], p.shifted.Row(i)[width], longest = float32(-(1-x.rounding)*squared), 1, max(longest, squared)
	}
	p.engine.Pack(&t.packed, t.factors) // products read only this, so the tiles share their factors
	return t, longest
}

// shift sets the start of dst to a point less the origin, and returns its squared length.
func (x *index) shift(dst, point []float32) (squared float64) {
	for i, v := range point {
		dst[i] = v - x.origin[i]
		squared += float64(dst[i]) * float64(dst[i])
	}
	return squared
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

// medians returns a point amid the rows that outliers do not move.
func medians(m kernel.Matrix) []float32 {
	middle, column := make([]float32, m.Cols), make([]kernel.Ranked, m.Rows)
	for j := range middle {
		for i := range column {
			column[i] = kernel.Rank(m.At(i, j), i)
		}
		middle[j] = kernel.Smallest(column, m.Rows/2+1)[m.Rows/2].Value()
	}
	return middle
}
