package anomaly

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
	"github.com/evoae/evoae/internal/kmeans"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/random"
)

func TestARowFindsItsNearestCentreInAnyCompany(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		rapid.Check(t, func(r *rapid.T) {
			size, key := rapid.IntRange(1, 20).Draw(r, "size"), random.NewKey(rapid.Uint64().Draw(r, "seed"))
			c := &model.Clusters{Regions: rapid.SliceOfN(rapid.IntRange(1, 80), 1, 9).Draw(r, "regions")}
			y, triangular := kernel.NewMatrix(rapid.IntRange(2, 64).Draw(r, "rows"), size), rapid.Bool().Draw(r, "triangular")
			kernel.Normal(y.Data, key)
			want := math.Inf(1) // for the first row
			for region, count := range c.Regions {
				centres, transform := kernel.NewMatrix(count, size), kernel.NewMatrix(size, size)
				kernel.Normal(centres.Data, key.With(region, 0))
				kernel.Normal(transform.Data, key.With(region, 1))
				for i := 0; triangular && i < size; i++ {
					clear(transform.Row(i)[:i])
				}
				for i := range count {
					want = min(want, floats.Distance(product(wide(y.Row(0)), transform.Data), product(wide(centres.Row(i)), transform.Data), 2))
				}
				c.Centres, c.Transforms = append(c.Centres, centres.Data...), append(c.Transforms, transform.Data...)
			}
			finder := centreFinder{regions: prepareRegions(c, size), searcher: kmeans.Searcher{Engine: kernel.NewEngine(nil, kernel.Float32)}}
			nearest, together, apart := make([][]float32, y.Rows), make([]float32, y.Rows), make([]float32, y.Rows)
			finder.find(nearest, together, y)
			for row, step := 0, rapid.IntRange(1, 12).Draw(r, "step"); row < y.Rows; row += step {
				finder.find(nearest[row:], apart[row:], y.RowRange(row, min(row+step, y.Rows)))
			}
			if want *= want; !slices.Equal(together, apart) || math.Abs(float64(together[0])-want) > 1e-5*(1+want) {
				r.Fatalf("together %v, apart %v; the first should be %v", together, apart, want)
			}
		})
	})
}
