package anomaly

import (
	"hash/maphash"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kmeans"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/random"
)

// A ClusterShape bounds the size of a [model.Clusters].
type ClusterShape struct {
	// Regions is the most regions, each with distances of its own. Zero means one region with plain distances.
	Regions int
	// Centres is the most centres in all. Each region has at least one.
	Centres int
}

const (
	// A centre is the mean of at least leastRows different rows, so that a model holds no row.
	leastRows                    = 3
	rowsPerCentre, rowsPerRegion = 4, 20
	kmeansRounds                 = 3
	// leastVariance, in units, is added to a region's variance in every direction.
	leastVariance = 0.01
)

// FitClusters finds centres for the chosen points.
func FitClusters(engine *kernel.Engine, all Points, chosen []int, shape ClusterShape, key random.Key) *model.Clusters {
	chosen = distinctRows(all.Coordinates, chosen)
	y := selectRows(all.Coordinates, chosen)
	c := &model.Clusters{RestWeight: 1}
	regions, transforms := []kernel.Matrix{y}, []kernel.Matrix{identity(y.Cols)}
	if shape.Regions > 0 {
		regions = partition(engine, y, y, min(shape.Regions, y.Rows/rowsPerRegion), key)
		transforms = whitenRegions(engine, regions)
		rest := make([]float64, len(chosen))
		for i, row := range chosen {
			rest[i] = float64(all.Rest[row]) / float64(len(chosen)*max(1, all.Units.Cols-y.Cols))
		}
		c.RestWeight = float32(1 / (floats.Sum(rest) + leastVariance))
	}
	for i, region := range regions {
		centres := min(region.Rows/rowsPerCentre, shape.Centres*region.Rows/y.Rows)
		groups := partition(engine, region, times(engine, region, transforms[i]), centres, key.With(i))
		for _, group := range groups {
			c.Centres = append(c.Centres, meanRow(group)...)
		}
		c.Regions, c.Transforms = append(c.Regions, len(groups)), append(c.Transforms, transforms[i].Data...)
	}
	return c
}

// distinctRows leaves out the repeats among some rows of x.
func distinctRows(x kernel.Matrix, rows []int) []int {
	seed, seen := maphash.MakeSeed(), make(map[uint64]bool, len(rows))
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool {
		hash := maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(&x.Row(row)[0])), 4*x.Cols))
		repeat := seen[hash]
		seen[hash] = true
		return repeat
	})
}

// partition splits the rows of x into at most count groups of leastRows or more, by
// k-means on the same rows of measured. Rows that find too few others are left out.
func partition(engine *kernel.Engine, x, measured kernel.Matrix, count int, key random.Key) (groups []kernel.Matrix) {
	if count > 1 {
		codebook := kmeans.Fit(engine, measured, kmeans.Options{Centres: count, Rounds: kmeansRounds - 1, LeastRows: leastRows}, key)
		nearest, members := make([]int32, x.Rows), make([][]int, codebook.Centres.Rows)
		(&kmeans.Searcher{Engine: engine}).Nearest(nearest, measured, codebook)
		for row, centre := range nearest {
			members[centre] = append(members[centre], row)
		}
		for _, rows := range members {
			if len(rows) >= leastRows {
				groups = append(groups, selectRows(x, rows))
			}
		}
	}
	if groups == nil {
		return []kernel.Matrix{x}
	}
	return groups
}

// whitenRegions draws each region's covariance towards the pooled one, by as many rows as there are coordinates.
func whitenRegions(engine *kernel.Engine, regions []kernel.Matrix) (transforms []kernel.Matrix) {
	size, rows := regions[0].Cols, 0
	products, pooled := make([]kernel.Matrix, len(regions)), make([]float32, size*size)
	for i, region := range regions {
		_, products[i] = scatter(engine, kernel.View(slices.Clone(region.Data), region.Rows, size))
		kernel.Axpy(pooled, 1, products[i].Data)
		rows += region.Rows
	}
	for i, covariance := range products {
		weight := 1 / float32(regions[i].Rows+size)
		kernel.Combine(covariance.Data, weight, covariance.Data, weight*float32(size)/float32(rows), pooled)
		transforms = append(transforms, whitening(covariance, leastVariance))
	}
	return transforms
}

// clusters scores by a [model.Clusters].
type clusters struct {
	*model.Clusters
	*view
	finder centreFinder

	nearest [][]float32 // each row's centre
	columns []float32
}

func (c *clusters) score(dst []float32) {
	c.search(dst)
	for row, distance := range dst {
		dst[row] = min(distance+c.RestWeight*c.Rest[row], maxTerm)
	}
	kernel.Log(dst, model.ClustersFloor)
}

// search finds each row's nearest centre, and its squared distance.
func (c *clusters) search(distances []float32) {
	const step = 64 // rows whose coordinates in all regions stay in the cache
	rows := len(distances)
	c.nearest = slices.Grow(c.nearest[:0], rows)[:rows]
	for first := 0; first < rows; first += step {
		c.finder.find(c.nearest[first:], distances[first:], c.Coordinates.RowRange(first, min(first+step, rows)))
	}
}

// expected returns the units of a feature at a row's nearest centre.
func (c *clusters) expected(row, f int) float32 {
	if rank := c.space.Rank; rank > 0 {
		return float32(kernel.Dot(c.nearest[row], c.space.Basis[f*rank:][:rank]))
	}
	return c.nearest[row][f]
}

func (c *clusters) excesses(row int) []float32 {
	return c.byColumn(&c.columns, func(f int) float32 {
		difference := c.Units.At(row, f) - c.expected(row, f)
		return max(difference, -difference)
	})
}

func (c *clusters) impute(cells []cell) {
	c.search(make([]float32, c.rows.Rows))
	for _, at := range cells {
		c.setCell(at, func(f int) float32 { return c.expected(at.row, f) })
	}
}
