package kmeans_test

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kmeans"
	"github.com/evoae/evoae/internal/random"
)

func ExampleFit() {
	x := kernel.View([]float32{1, 2, 3, 11, 12, 13}, 6, 1)
	engine := kernel.NewEngine(nil, kernel.Float32)
	codebook := kmeans.Fit(engine, x, kmeans.Options{Centres: 2, Rounds: 5}, random.NewKey(1))
	nearest := make([]int32, 1)
	(&kmeans.Searcher{Engine: engine}).Nearest(nearest, kernel.View([]float32{9}, 1, 1), codebook)
	fmt.Println(codebook.Centres.Row(int(nearest[0])))
	// Output: [12]
}

func TestNearestAgreesWithAPlainSearch(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		width, key := rapid.IntRange(1, 40).Draw(r, "width"), random.NewKey(rapid.Uint64().Draw(r, "seed"))
		x, centres := kernel.NewMatrix(rapid.IntRange(1, 150).Draw(r, "rows"), width), kernel.NewMatrix(rapid.IntRange(1, 600).Draw(r, "centres"), width)
		kernel.Normal(x.Data, key.With(0))
		kernel.Normal(centres.Data, key.With(1))
		distance := func(row, centre int) (sum float64) {
			for f := range width {
				sum += math.Pow(float64(x.At(row, f)-centres.At(centre, f)), 2)
			}
			return sum
		}
		nearest := make([]int32, x.Rows)
		(&kmeans.Searcher{Engine: kernel.NewEngine(nil, kernel.Float32)}).Nearest(nearest, x, kmeans.NewCodebook(centres))
		for row, found := range nearest {
			if other := rapid.IntRange(0, centres.Rows-1).Draw(r, "other"); distance(row, other) < distance(row, int(found))-1e-4 {
				r.Fatalf("row %d is nearer to centre %d than to %d", row, other, found)
			}
		}
	})
}

func TestALoneRowGetsNoCentre(t *testing.T) {
	x := kernel.View([]float32{1, 2, 3, 4, 1000}, 5, 1)
	for seed := range uint64(20) {
		centres := kmeans.Fit(kernel.NewEngine(nil, kernel.Float32), x, kmeans.Options{Centres: 3, Rounds: 3, LeastRows: 2}, random.NewKey(seed)).Centres
		for _, centre := range centres.Data {
			if centre == 1000 {
				t.Fatalf("seed %d gives the centres %v", seed, centres.Data)
			}
		}
	}
}
