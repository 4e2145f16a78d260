package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

func sparsityOf(t *testing.T, m *model.Model) float64 {
	net, zeros := must.Get(network.New(m.Members[0].Architecture))(t), 0
	for _, span := range net.Weights() {
		zeros += model.Zeros(span.Of(m.Members[0].Parameters))
	}
	return float64(zeros) / float64(countWeights(net))
}

// eachSparseMethod runs a test on both ways of wiring, for every method that takes a sparsity.
func eachSparseMethod(t *testing.T, test func(*testing.T, Config)) {
	for _, m := range Methods() {
		for evolve := range 2 {
			if !slices.Contains(m.Refuses, "sparsity") {
				t.Run(fmt.Sprint(m.Name, "/evolve=", evolve), func(t *testing.T) {
					test(t, Config{Method: m.Name, Scale: "none", Set: map[string]float64{"evolve-wiring": float64(evolve)}})
				})
			}
		}
	}
}

func TestSparsityHoldsAtAnyBudgetWithAClassifier(t *testing.T) {
	table := labelledWaves(t, 40, 12)
	eachSparseMethod(t, func(t *testing.T, c Config) {
		c.Hidden, c.Sparsity, c.Finetune, c.Set["finetune-epochs"] = []int{10, 3}, 0.8, true, 3
		for _, c.Generations = range []int{1, 2} {
			if share := sparsityOf(t, mustTrain(t, table, c)); share < c.Sparsity {
				t.Errorf("after %d steps the share of zeros is %v", c.Generations, share)
			}
		}
		c.Generations = 30
		if share := sparsityOf(t, checkRepeatable(t, table, c)); share < c.Sparsity || share > 0.9 {
			t.Errorf("the share of zeros is %v", share)
		}
	})
}

func TestSparseNetworksLearn(t *testing.T) {
	table := wavesTable(t, 60, 12)
	untrained, _ := errorsOf(t, mustTrain(t, table, Config{Method: "adam", Scale: "none", Hidden: []int{10}, Generations: 1}), table)
	eachSparseMethod(t, func(t *testing.T, c Config) {
		c.Hidden, c.Sparsity, c.Generations = []int{10}, 0.6, 1000
		if c.Method != "auto" && c.Method != "adam" {
			c.Set["decay"] = 0
		}
		if mse, _ := errorsOf(t, mustTrain(t, table, c), table); mse > untrained/3 {
			t.Errorf("the error is %v, and was %v at the start", mse, untrained)
		}
	})
}

func TestRewiringSwapsIdleConnectionsForWantedOnes(t *testing.T) {
	const size = 20
	w := &wiring{weights: []network.Span{{Len: size}}, total: size, budget: 10, evolves: true, curvature: make([]float32, size), scores: make([]float32, size)}
	params, gradient := make([]float32, size), make([]float32, size)
	for i := range size {
		if gradient[i] = 1; i < 10 {
			params[i] = 1
		}
	}
	params[3], gradient[3], gradient[17] = 5, 0.01, 4 // The largest weight matters least.
	w.observe(gradient)
	w.due(0)
	w.rewire(params, gradient)
	if params[3] != 0 || params[17] >= 0 || model.Zeros(params) != 10 {
		t.Errorf("the weights are %v", params)
	}
}

func TestKeepLargestAgreesWithSorting(t *testing.T) {
	value := rapid.OneOf(rapid.Float32(), rapid.SampledFrom([]float32{0, 1, -1, 1.0000001}))
	rapid.Check(t, func(t *rapid.T) {
		values, count := rapid.SliceOf(value).Draw(t, "values"), rapid.IntRange(0, 12).Draw(t, "count")
		order, want := allBut(len(values), nil), make([]float32, len(values))
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(float64(values[b])), math.Abs(float64(values[a]))) })
		for _, i := range order[:min(count, len(order))] {
			want[i] = values[i]
		}
		kept := keepLargest(values, count)
		if !slices.Equal(values, want) || kept != len(slices.DeleteFunc(want, func(x float32) bool { return x == 0 })) {
			t.Fatalf("kept %d: %v", kept, values)
		}
	})
}
