// Package nearest finds exact nearest neighbours by Euclidean distance.
//
// The points are divided into the cells of k-means centres, and a query passes over
// each cell whose border is further away than its neighbours so far. In the others a float32
// matrix product rules out nearly all points. Both tests leave a margin for rounding.
// The rest are measured in float64, so the result is the same on every processor and
// any number of threads.
package nearest

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
)

// A Neighbour is a row of the points searched, and its distance from a query.
type Neighbour struct {
	Row      int
	Distance float64
}

// Search returns k neighbours among points for each query, the nearest first and
// of equals the earliest. With skipOwn the queries are the points, and none is its
// own neighbour. There must be enough points, and all values must be finite.
func Search(queries, points kernel.Matrix, k int, skipOwn bool) []Neighbour {
	pool := parallel.NewPool(0)
	defer pool.Close()
	x, found := newIndex(pool, points, k+1, queries.Rows), make([]Neighbour, queries.Rows*k)
	type job struct {
		home    int
		queries []int
	}
	var jobs []job
	for home, list := range x.divide(pool, queries, nil) {
		for part, parts := 0, kernel.CeilDiv(len(list), jobQueries); part < parts; part++ {
			jobs = append(jobs, job{home, list[part*len(list)/parts : (part+1)*len(list)/parts]})
		}
	}
	searchers := make([]*searcher, pool.Threads())
	pool.Run(len(jobs), func(worker, i int) {
		if searchers[worker] == nil {
			searchers[worker] = newSearcher(x, queries, found, k, skipOwn)
		}
		searchers[worker].search(jobs[i].home, jobs[i].queries)
	})
	return found
}
