package quantise

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kmeans"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
)

// fittingRows returns the fewest and the most rows that centres are fitted to. A long code gets fewer, to save time.
func fittingRows(bytes int) (fewest, most int) {
	most = min(max((1<<20)/bytes, 8<<10), 32<<10)
	return min(most/2, 8<<10), most
}

// fitBooks sets the centres of books for the code values x, byte after byte. A code that is
// an image of so many channels looks alike everywhere, so of few rows all places serve each book.
func fitBooks(pool *parallel.Pool, books network.Books, x kernel.Matrix, channels int, key random.Key) {
	fewest, most := fittingRows(books.Bytes())
	if x.Rows >= fewest {
		channels = x.Cols
	}
	f := fitter{pool: pool, searchers: make([]kmeans.Searcher, pool.Threads())}
	for i := range f.searchers {
		f.searchers[i].Engine = kernel.NewEngine(nil, kernel.Float32)
	}
	fitted := map[[3]int][]float32{}
	for i, book := range books {
		kind := [3]int{book.FirstValue % channels, book.Values, book.Bytes}
		if copy(book.Centres.Data, fitted[kind]) > 0 {
			continue
		}
		fitted[kind] = book.Centres.Data
		samples := windows(x.ColRange(kind[0], x.Cols), book.Values, channels, most)
		f.rows = augment(samples, max(samples.Rows, fewest), book.Bytes, key.With(i))
		// Columns a power of two apart would evict each other from the cache.
		f.columns = kernel.NewMatrix(f.rows.Cols, 16*(kernel.CeilDiv(f.rows.Rows, 16)|1)).ColRange(0, f.rows.Rows).T()
		f.least, f.nearest = kernel.Floats(f.rows.Rows), kernel.Floats(f.rows.Rows)
		for stage := range book.Bytes {
			centres := book.Stage(stage)
			f.cluster(centres, key.With(i, stage+1))
			for row, centre := range f.nearest {
				kernel.Axpy(f.rows.Row(row), -1, centres.Row(int(centre)))
			}
		}
	}
}

// windows returns up to most runs of size values, which start in the rows of x at every step.
func windows(x kernel.Matrix, size, step, most int) kernel.Matrix {
	places := (x.Cols-size)/step + 1
	if places == 1 {
		return x.ColRange(0, size)
	}
	runs := kernel.NewMatrix(min(x.Rows*places, most), size)
	for i := range runs.Rows {
		at := i * x.Rows * places / runs.Rows
		copy(runs.Row(i), x.Row(at / places)[at%places*step:])
	}
	return runs
}

// augment returns the rows of x, and after them disturbed copies up to count. A
// copy moves along the difference of two rows, and takes some values from others.
//
// On few rows the first bytes would otherwise leave less over than they do of
// new rows, and the later ones be fitted to that. A lone byte needs little of it.
func augment(x kernel.Matrix, count, bytes int, key random.Key) kernel.Matrix {
	longestMove, swapped := 0.5, 0.12
	if bytes == 1 {
		longestMove, swapped = 0, 0.02
	}
	all, stream := kernel.NewMatrix(count, x.Cols), key.Stream()
	kernel.Copy(all.RowRange(0, x.Rows), x)
	for i := x.Rows; i < count; i++ {
		row, move := all.Row(i), float32(longestMove*stream.Float64())
		kernel.Combine(row, move, all.Row(stream.IntN(x.Rows)), -move, all.Row(stream.IntN(x.Rows)))
		kernel.Axpy(row, 1, all.Row(i%x.Rows))
		for j := range row {
			if stream.Float64() < swapped {
				row[j] = all.At(stream.IntN(x.Rows), j)
			}
		}
	}
	return all
}

// A fitter clusters rows on all threads.
type fitter struct {
	pool      *parallel.Pool
	searchers []kmeans.Searcher
	// columns is a column-major copy of the rows, which is quicker to search.
	rows, columns kernel.Matrix
	// These are what [kmeans.Searcher.Search] has found.
	least, nearest []float32
}

// assign finds each row's nearest centre.
func (f *fitter) assign(centres kernel.Matrix) {
	book := kmeans.NewCodebook(centres)
	f.pool.Run(rows.Blocks(f.rows.Rows), func(worker, block int) {
		lo, hi := rows.Block(f.rows.Rows, block)
		f.searchers[worker].Search(f.least[lo:hi], f.nearest[lo:hi], f.columns.RowRange(lo, hi), book)
	})
}

// cluster sets centres by k-means, and assigns the rows to them.
//
// At first the mean of all rows counts as one more row of every cluster. In many
// dimensions a centre that starts on a far-out row would otherwise never gain a second.
func (f *fitter) cluster(centres kernel.Matrix, key random.Key) {
	const rounds, shrunkRounds = 8, 4
	mean := make([]float32, centres.Cols)
	for i := range f.rows.Rows {
		kernel.Axpy(mean, 1/float32(f.rows.Rows), f.rows.Row(i))
	}
	kernel.Copy(f.columns, f.rows)
	f.seed(centres, mean, key)
	for round := range rounds {
		f.assign(centres)
		clear(centres.Data)
		var counts [network.Centres]float32
		for row, centre := range f.nearest {
			kernel.Axpy(centres.Row(int(centre)), 1, f.rows.Row(row))
			counts[int(centre)]++
		}
		for i, count := range counts {
			var extra float32
			if round < shrunkRounds || count == 0 {
				extra = 1
			}
			kernel.Combine(centres.Row(i), 1/(count+extra), centres.Row(i), extra/(count+extra), mean)
		}
	}
	f.assign(centres)
}

// seed draws rows in proportion to their squared distance from the centres so
// far, as k-means++ does, but several at a time.
func (f *fitter) seed(centres kernel.Matrix, mean []float32, key random.Key) {
	const atOnce = 32
	count, stream := f.rows.Rows, key.Stream()
	distances, sums := slices.Repeat([]float32{math.MaxFloat32}, count), make([]float64, count)
	squares, zeros := kernel.Floats(count), kernel.Floats(count)
	for feature := range f.rows.Cols {
		kernel.MulAdd(squares, squares, 1, f.columns.T().Row(feature), f.columns.T().Row(feature))
	}
	for first, drawn := 0, kernel.View(mean, 1, len(mean)); first < centres.Rows; first += atOnce {
		f.assign(drawn)
		kernel.Axpy(f.least, 1, squares)
		kernel.Bound(distances, f.least, zeros, distances)
		sum := 0.0
		for i, distance := range distances {
			sum += float64(distance)
			sums[i] = sum
		}
		drawn = centres.RowRange(first, first+atOnce)
		for i := range drawn.Rows {
			row, _ := slices.BinarySearch(sums, stream.Float64()*sums[len(sums)-1])
			copy(drawn.Row(i), f.rows.Row(min(row, len(sums)-1)))
		}
	}
}
