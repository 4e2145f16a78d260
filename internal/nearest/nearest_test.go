package nearest

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
)

func bruteForce(queries, points kernel.Matrix, k int, skipOwn bool) (found []Neighbour) {
	for query := range queries.Rows {
		var all []Neighbour
		for row := range points.Rows {
			if !skipOwn || row != query {
				all = append(all, Neighbour{row, squaredDistance(queries.Row(query), points.Row(row))})
			}
		}
		sort.SliceStable(all, func(i, j int) bool { return all[i].Distance < all[j].Distance })
		for _, n := range all[:k] {
			found = append(found, Neighbour{n.Row, math.Sqrt(n.Distance)})
		}
	}
	return found
}

// spreads are kinds of data, of which most defeat a float32 product.
var spreads = []func(r *rand.Rand, row int) float64{
	func(r *rand.Rand, _ int) float64 { return r.NormFloat64() },
	func(r *rand.Rand, _ int) float64 { return float64(r.IntN(2)) },
	func(r *rand.Rand, row int) float64 { return 1000*float64(row%3) + 1e-3*r.NormFloat64() },
	func(r *rand.Rand, row int) float64 { return r.NormFloat64() * math.Pow10(row%16-8) },
	func(r *rand.Rand, _ int) float64 { return 1e-22 * r.NormFloat64() },
	func(*rand.Rand, int) float64 { return 7 },
}

func draw(rows, width int, seed uint64, spread func(*rand.Rand, int) float64) kernel.Matrix {
	m, r := kernel.NewMatrix(rows, width), rand.New(rand.NewPCG(seed, 0))
	for i := range rows * width {
		m.Data[i] = float32(spread(r, i/width))
	}
	return m
}

func TestSearchEqualsBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spread, seed := spreads[rapid.IntRange(0, len(spreads)-1).Draw(t, "spread")], rapid.Uint64().Draw(t, "seed")
		points := draw(rapid.IntRange(2, 450).Draw(t, "points"), rapid.IntRange(1, 40).Draw(t, "width"), seed, spread)
		queries, skipOwn := points, rapid.Bool().Draw(t, "own")
		if !skipOwn {
			queries = draw(rapid.IntRange(0, 30).Draw(t, "queries"), points.Cols, seed+1, spread)
		}
		k := rapid.IntRange(1, points.Rows-1).Draw(t, "k")
		if got, want := Search(queries, points, k, skipOwn), bruteForce(queries, points, k, skipOwn); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestEveryFamilyFindsTheSame(t *testing.T) {
	for _, spread := range spreads {
		points, queries := draw(700, 9, 1, spread), draw(400, 9, 2, spread)
		want := bruteForce(queries, points, 3, false)
		kerneltest.EachFamily(t, func(t *testing.T) {
			if !slices.Equal(Search(queries, points, 3, false), want) {
				t.Error("the neighbours differ from those of brute force")
			}
		})
	}
}

// In few dimensions a query passes over most cells, and many points lie on their borders.
func TestPassingOverCellsLosesNoNeighbour(t *testing.T) {
	grid := func(r *rand.Rand, _ int) float64 { return 1e4 + float64(r.IntN(40)) }
	for i, spread := range append(spreads, grid) {
		points := draw(800, 1+i%3, 1, spread)
		if !slices.Equal(Search(points, points, 4, true), bruteForce(points, points, 4, true)) {
			t.Errorf("spread %d: the neighbours differ from those of brute force", i)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	points := draw(100_000, 32, 1, spreads[0])
	for b.Loop() {
		Search(points, points, 10, true)
	}
}
