package nearest

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

const (
	jobQueries     = 512 // share one pass over the cells
	productQueries = 12
	// Ties must pass, and sums must stay finite.
	tiny, huge = 1e-30, 1e36
)

// A searcher is one thread's share of a search.
type searcher struct {
	*index
	queries kernel.Matrix
	found   []Neighbour // for each query a heap with the farthest on top, of squared distances until it is sorted
	k       int
	skipOwn bool

	engine *kernel.Engine
	job    []query
	// doubled has twice each shifted query q of the job, and closeness its 2q·c for each centre c.
	doubled   kernel.Matrix
	closeness []float32
	// visitors are the queries that search the cell at hand. A row of factors holds a visitor's 2q, then its
	// bound less |q|². So its product with a tile is bound − |q−x|², which is positive wherever a point x may be a neighbour.
	visitors        []*query
	factors         kernel.Matrix
	products, zeros []float32
	candidates      [tilePoints]kernel.Ranked
}

type query struct {
	row int
	// squared is |q|², radius the distance of the farthest neighbour so far, and bound the one in the factors.
	squared, radius, bound float64
}

func newSearcher(x *index, queries kernel.Matrix, found []Neighbour, k int, skipOwn bool) *searcher {
	most := min(jobQueries, queries.Rows)
	return &searcher{
		index: x, queries: queries, found: found, k: k, skipOwn: skipOwn, engine: kernel.NewEngine(nil, kernel.Float32),
		doubled: kernel.NewMatrix(most, queries.Cols), factors: kernel.NewMatrix(most, queries.Cols+1),
		products: kernel.Floats(productQueries * tilePoints), zeros: kernel.Floats(productQueries * tilePoints),
	}
}

func (s *searcher) heap(row int) []Neighbour { return s.found[row*s.k:][:s.k] }

// search finds the neighbours of some queries that lie in one cell. It starts there, and goes on to ever further cells.
func (s *searcher) search(home int, rows []int) {
	s.job = s.job[:0]
	for i, row := range rows {
		s.job = append(s.job, query{row: row, squared: s.shift(s.doubled.Row(i), s.queries.Row(row)), radius: math.Inf(1)})
		for j := range s.k {
			s.heap(row)[j].Distance = math.Inf(1)
		}
	}
	centres, doubled := s.codebook.Centres, s.doubled.RowRange(0, len(rows))
	kernel.Axpy(doubled.Data, 1, doubled.Data)
	closeness := kernel.Reshape(&s.closeness, centres.Rows, len(rows))
	s.engine.Multiply(&kernel.Product{C: closeness, A: centres, B: doubled.T()})
	gaps := make([]Neighbour, centres.Rows)
	for i := range gaps {
		gaps[i] = Neighbour{i, math.Sqrt(squaredDistance(centres.Row(home), centres.Row(i)))}
	}
	slices.SortFunc(gaps, order)
	for _, other := range gaps {
		s.admit(&s.cells[home], &s.cells[other.Row], closeness.Row(home), closeness.Row(other.Row), other.Distance)
		for i := range s.cells[other.Row].tiles {
			for from := 0; from < len(s.visitors); from += productQueries {
				s.compare(&s.cells[other.Row].tiles[i], from, min(from+productQueries, len(s.visitors)))
			}
		}
	}
	for _, row := range rows {
		neighbours := s.heap(row)
		slices.SortFunc(neighbours, order)
		for i := range neighbours {
			neighbours[i].Distance = math.Sqrt(neighbours[i].Distance)
		}
	}
}

// admit lists the queries that may have a neighbour in another cell. That lies beyond the plane halfway
// between the two centres, and a query's distance from the plane is (|q−other|² − |q−home|²) / 2·gap.
func (s *searcher) admit(home, other *cell, toHome, toOther []float32, gap float64) {
	s.visitors = s.visitors[:0]
	for i := range s.job {
		q := &s.job[i]
		lengths := q.squared + other.longest + home.squared + other.squared
		further := float64(toHome[i]) - float64(toOther[i]) + other.squared - home.squared
		if lengths < huge && further-2*s.rounding*lengths-tiny > 2*gap*q.radius {
			continue
		}
		copy(s.factors.Row(len(s.visitors)), s.doubled.Row(i))
		s.visitors = append(s.visitors, q)
		s.setBound(len(s.visitors) - 1)
	}
}

// setBound gives a visitor that still lacks neighbours a bound of zero, since an infinite one would drown its distances.
func (s *searcher) setBound(visitor int) {
	q := s.visitors[visitor]
	if q.bound = q.radius*q.radius/(1-s.rounding) + tiny; q.bound > huge {
		q.bound = 0
	}
	s.factors.Row(visitor)[s.queries.Cols] = float32(q.bound - (1-s.rounding)*q.squared)
}

// compare offers a tile's points to the visitors from first up to end.
func (s *searcher) compare(t *tile, first, end int) {
	products := kernel.View(s.products, end-first, len(t.rows))
	s.engine.Multiply(&kernel.Product{C: products, A: s.factors.RowRange(first, end), B: t.factors, PackedB: &t.packed, Bias: t.bias})
	some := s.anyPositive(products.Data)
	for i, q := range s.visitors[first:end] {
		if q.bound == 0 || some && s.anyPositive(products.Row(i)) {
			s.scan(q, t, products.Row(i))
			s.setBound(first + i)
		}
	}
}

func (s *searcher) anyPositive(values []float32) bool {
	return kernel.MAE.Sum(kernel.ReLU, values, s.zeros[:len(values)]) != 0
}

// scan offers a query the points that may be its neighbours. The likeliest go first, to rule out the others.
func (s *searcher) scan(q *query, t *tile, products []float32) {
	// A point with a product below this is too far.
	least := func() float64 { return (1-s.rounding)*q.bound - (1+s.rounding)*q.radius*q.radius - tiny }
	found, limit := 0, least()
	for j, v := range products {
		if !(float64(v) < limit) {
			s.candidates[found], found = kernel.Rank(-v, j), found+1
		}
	}
	if found > s.k+1 {
		kernel.Smallest(s.candidates[:found], s.k+1)
	}
	for _, c := range s.candidates[:found] {
		if !(float64(-c.Value()) < limit) {
			s.offer(q, t.rows[c.Index()])
			limit = least()
		}
	}
}

// offer measures a pair, and keeps the point if it is among the query's nearest so far.
func (s *searcher) offer(q *query, row int) {
	n, heap := Neighbour{row, squaredDistance(s.queries.Row(q.row), s.points.Row(row))}, s.heap(q.row)
	if s.skipOwn && row == q.row || order(n, heap[0]) >= 0 {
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
	q.radius = math.Sqrt(heap[0].Distance)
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

// squaredDistance keeps two sums, as each must wait for its last addition.
func squaredDistance(x, y []float32) float64 {
	var sum, other float64
	for i, v := range x {
		d := float64(v) - float64(y[i])
		sum, other = other, sum+float64(d*d) // the conversion keeps arm64 from fusing it
	}
	return sum + other
}
