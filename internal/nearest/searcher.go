package nearest

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

const (
	sweepQueries   = 384 // share one pass over the tiles
	productQueries = 12
	scanPoints     = 32
)

// A searcher is one thread's share of a search.
type searcher struct {
	*index
	queries kernel.Matrix
	found   []Neighbour // for each query a heap with the farthest on top, of squared distances until it is sorted
	k       int
	skipOwn bool

	engine *kernel.Engine
	// A row of factors holds twice the centred query q, then its bound less |q|². So its product with
	// a tile is bound − |q−x|², which is positive wherever a point x may be a neighbour.
	factors         kernel.Matrix
	lengths         []float64
	products, zeros []float32
}

func newSearcher(x *index, queries kernel.Matrix, found []Neighbour, k int, skipOwn bool) *searcher {
	return &searcher{
		index: x, queries: queries, found: found, k: k, skipOwn: skipOwn,
		engine: kernel.NewEngine(nil, kernel.Float32), factors: kernel.NewMatrix(sweepQueries, queries.Cols+1), lengths: make([]float64, sweepQueries),
		products: kernel.Floats(productQueries * tilePoints), zeros: kernel.Floats(productQueries * tilePoints),
	}
}

// search finds the neighbours of the queries from first up to end.
func (s *searcher) search(first, end int) {
	found := s.found[first*s.k : end*s.k]
	for i := range found {
		found[i].Distance = math.Inf(1)
	}
	for i := range end - first {
		row := s.factors.Row(i)
		s.lengths[i] = s.centred(row, s.queries.Row(first+i))
		kernel.Axpy(row, 1, row)
		s.setBound(i, math.Inf(1))
	}
	for i := range s.tiles {
		for from := first; from < end; from += productQueries {
			s.compare(&s.tiles[i], from, min(from+productQueries, end))
		}
	}
	for neighbours := range slices.Chunk(found, s.k) {
		slices.SortFunc(neighbours, order)
	}
	for i := range found {
		found[i].Distance = math.Sqrt(found[i].Distance)
	}
}

func (s *searcher) setBound(i int, squared float64) {
	const tiny, huge = 1e-30, 1e36 // ties must pass, and sums must stay finite
	s.factors.Row(i)[s.queries.Cols] = float32(min(squared/s.shrink+tiny, huge) - s.lengths[i])
}

// compare offers a tile's points to the queries from first up to end.
func (s *searcher) compare(t *tile, first, end int) {
	at, products := first%sweepQueries, kernel.View(s.products, end-first, len(t.rows))
	s.engine.Multiply(&kernel.Product{C: products, A: s.factors.RowRange(at, at+products.Rows), B: t.factors, PackedB: &t.packed, Bias: t.bias})
	if !s.anyPositive(s.products[:products.Rows*products.Cols]) {
		return
	}
	for i := range products.Rows {
		row := products.Row(i)
		if !s.anyPositive(row) {
			continue
		}
		for from := 0; from < len(row); from += scanPoints {
			part := row[from:min(from+scanPoints, len(row))]
			if !s.anyPositive(part) {
				continue
			}
			for j, v := range part {
				if v > 0 {
					s.offer(first+i, t.rows[from+j])
				}
			}
		}
		s.setBound(at+i, s.found[(first+i)*s.k].Distance)
	}
}

func (s *searcher) anyPositive(values []float32) bool {
	return kernel.MAE.Sum(kernel.ReLU, values, s.zeros[:len(values)]) != 0
}

// offer measures a pair, and keeps the point if it is among the query's nearest so far.
func (s *searcher) offer(query, row int) {
	n, heap := Neighbour{row, squaredDistance(s.queries.Row(query), s.points.Row(row))}, s.found[query*s.k:][:s.k]
	if s.skipOwn && row == query || order(n, heap[0]) >= 0 {
		return
	}
	at := 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && order(heap[child+1], heap[child]) > 0 {
			child++
		}
		if order(heap[child], n) <= 0 {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = n
}

func order(a, b Neighbour) int {
	switch {
	case a.Distance < b.Distance:
		return -1
	case a.Distance > b.Distance:
		return 1
	}
	return cmp.Compare(a.Row, b.Row)
}

func squaredDistance(x, y []float32) (sum float64) {
	for i, v := range x {
		d := float64(v) - float64(y[i])
		sum += float64(d * d) // the conversion keeps arm64 from fusing it
	}
	return sum
}
