package pruning

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/rows"
	"pgregory.net/rapid"
)

func TestRewiringSwapsIdleConnectionsForWantedOnes(t *testing.T) {
	const size = 20
	w := &Wiring{pieces: []network.Span{{Len: size}}, total: size, budget: 10, Goal: Goal{Evolves: true}, curvature: make([]float32, size), scores: make([]float32, size)}
	params, gradient := make([]float32, size), make([]float32, size)
	for i := range size {
		if gradient[i] = 1; i < 10 {
			params[i] = 1
		}
	}
	params[3], gradient[3], gradient[17] = 5, 0.01, 4 // The largest weight matters least.
	w.Observe(nil, gradient)
	w.Due(0)
	w.Rewire(nil, params, gradient)
	if params[3] != 0 || params[17] >= 0 || model.Zeros(params) != 10 {
		t.Errorf("the weights are %v", params)
	}
}

func TestKeepLargestAgreesWithSorting(t *testing.T) {
	pool := parallel.NewPool(2)
	defer pool.Close()
	value := rapid.OneOf(rapid.Float32(), rapid.SampledFrom([]float32{0, 1, -1, 1.0000001}))
	rapid.Check(t, func(t *rapid.T) {
		values, count := rapid.SliceOf(value).Draw(t, "values"), rapid.IntRange(0, 12).Draw(t, "count")
		order, want := rows.Range(0, len(values)), make([]float32, len(values))
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(float64(values[b])), math.Abs(float64(values[a]))) })
		for _, i := range order[:min(count, len(order))] {
			want[i] = values[i]
		}
		kept := keepLargest(pool, network.Span{Len: len(values)}.Cut(3), values, values, count)
		if !slices.Equal(values, want) || kept != len(slices.DeleteFunc(want, func(x float32) bool { return x == 0 })) {
			t.Fatalf("kept %d: %v", kept, values)
		}
	})
}
