package quantise

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/method/methodtest"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/training"
)

func TestGroupsUseEveryValueAndByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.IntRange(1, 300).Draw(t, "values")
		bytes := rapid.IntRange(1, network.MaxGroupBytes*values).Draw(t, "bytes")
		all := &pca.PCA{Mean: make([]float32, 1), Components: kernel.NewMatrix(values, 1)}
		for i := range values {
			all.Variances = append(all.Variances, float64(i))
		}
		for _, groups := range [][]network.Group{usualGroups(values, bytes), divide(values, bytes, bytes)} {
			var total network.Group
			for _, g := range groups {
				if total.Values, total.Bytes = total.Values+g.Values, total.Bytes+g.Bytes; min(g.Values, g.Bytes) < 1 || g.Bytes > network.MaxGroupBytes {
					t.Fatalf("a group is %+v", g)
				}
			}
			if total != (network.Group{Values: values, Bytes: bytes}) || !slices.Equal(slices.Sorted(slices.Values(balance(all, groups).Variances)), all.Variances) {
				t.Fatalf("the groups hold %+v, or miss a component", total)
			}
		}
	})
}

func TestPCAWithCodebooksRebuildsRowsOfLowRank(t *testing.T) {
	const width, bytes = 40, 2
	_, run, data := methodtest.Start(t, Task().Auto, methodtest.WavesTable(t, 400, width), training.Config{Bytes: bytes})
	c := linearQuantiser(must.Get(linear.Fit(run, data.Rows, linearComponents(width, bytes)))(t), bytes, false)
	q := must.Get(c.fit(run, data.Rows, rows.Range(0, 300)))(t)
	if loss := q.loss(run, sample(data.Rows, rows.Range(300, 400), 100), 1); q.net.Code() != 8*bytes || loss > 0.005 {
		t.Errorf("%d components leave %.3g of the variance of new rows", q.net.Code(), loss)
	}
}
