package anomaly

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kmeans"
	"github.com/evoae/evoae/internal/model"
)

// regions is a [model.Clusters] laid out for searching.
type regions struct {
	// y·transforms + shifts holds coordinate f in region r at f·len(centres) + r. Each region's
	// origin is the mean of its centres, which keeps the digits of a short distance.
	transforms kernel.Matrix
	shifts     []float32
	// depths says how many of y's coordinates each band of coordinates needs, since whitening is triangular.
	depths []int
	// These are each region's centres, before and after its transform.
	centres   []kernel.Matrix
	codebooks []*kmeans.Codebook
}

const band = 8

func prepareRegions(c *model.Clusters, size int) *regions {
	engine, rest, count := kernel.NewEngine(nil, kernel.Float32), c.Centres, len(c.Regions)
	all := &regions{transforms: kernel.NewMatrix(size, size*count), shifts: make([]float32, size*count), depths: make([]int, kernel.CeilDiv(size, band))}
	for r, rows := range c.Regions {
		centres, transform := kernel.View(rest, rows, size), kernel.View(c.Transforms[r*size*size:], size, size)
		moved := times(engine, centres, transform)
		mean := meanRow(moved)
		for i := range rows {
			kernel.Axpy(moved.Row(i), -1, mean)
		}
		for f := range size {
			all.shifts[f*count+r] = -mean[f]
			for i := range size {
				if weight := transform.At(i, f); weight != 0 || i == 0 {
					all.transforms.Row(i)[f*count+r], all.depths[f/band] = weight, max(all.depths[f/band], i+1)
				}
			}
		}
		all.centres, all.codebooks, rest = append(all.centres, centres), append(all.codebooks, kmeans.NewCodebook(moved)), rest[rows*size:]
	}
	return all
}

// A centreFinder is the memory for searching regions. One goroutine uses it at a time.
type centreFinder struct {
	*regions
	searcher kmeans.Searcher
	product  kernel.Product

	transformed, byRow, least, places, winners []float32
}

// find sets the start of nearest and distances for the rows of y.
func (c *centreFinder) find(nearest [][]float32, distances []float32, y kernel.Matrix) {
	rows, count := y.Rows, len(c.centres)
	c.transform(y)
	// These have a value for each region and row, and so has each row of z.
	least, places := kernel.Resize(&c.least, count*rows), kernel.Resize(&c.places, count*rows)
	z := kernel.View(c.transformed, y.Cols, count*rows)
	clear(least)
	clear(places)
	for r, codebook := range c.codebooks {
		if codebook.Centres.Rows > 1 {
			c.searcher.Search(least[r*rows:], places[r*rows:], z.ColRange(r*rows, (r+1)*rows).T(), codebook)
		}
	}
	for f := 0; count > 1 && f < z.Rows; f++ { // Only the choice of a region needs these terms.
		coordinates := z.Data[f*z.Cols:][:z.Cols]
		kernel.MulAdd(least, least, 1, coordinates, coordinates)
	}
	kernel.ColumnMinima(distances, kernel.Resize(&c.winners, rows), kernel.View(least, count, rows))
	// The winner is measured anew, since the search's products lose digits.
	for row, winner := range c.winners {
		r := int(winner)
		at := r*rows + row
		place := int(places[at])
		nearest[row], distances[row] = c.centres[r].Row(place), squaredDistance(c.codebooks[r].Centres.Row(place), z.Data[at:], z.Cols)
	}
}

// squaredDistance is that between x and the values of y that are stride apart. Two sums wait less than one.
func squaredDistance(x, y []float32, stride int) float32 {
	var even, odd float32
	at := 0
	for ; len(x) >= 2; x, at = x[2:], at+2*stride {
		a, b := y[at]-x[0], y[at+stride]-x[1]
		even, odd = even+a*a, odd+b*b
	}
	if len(x) > 0 {
		even += (y[at] - x[0]) * (y[at] - x[0])
	}
	return even + odd
}

// transform sets transformed to the rows' coordinates in all regions, column-major.
func (c *centreFinder) transform(y kernel.Matrix) {
	const fewRows = 12 // would leave most lanes idle
	width, step := c.transforms.Cols, band*len(c.centres)
	z := kernel.Reshape(&c.transformed, width, y.Rows).T() // One row is row-major too.
	dst, turned := z, y.Rows > 1 && y.Rows < fewRows
	if turned {
		dst = kernel.Reshape(&c.byRow, y.Rows, width)
	}
	for i, depth := range c.depths {
		from, to := i*step, min((i+1)*step, width)
		c.product = kernel.Product{C: dst.ColRange(from, to), A: y.ColRange(0, depth), B: c.transforms.RowRange(0, depth).ColRange(from, to), Bias: c.shifts[from:to]}
		c.searcher.Engine.Multiply(&c.product)
	}
	if turned {
		kernel.Copy(z, dst)
	}
}
