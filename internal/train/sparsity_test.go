package train

import (
	"fmt"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/pruning"
	"github.com/evoae/evoae/training"

	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

func sparsityOf(t *testing.T, m *model.Model) float64 {
	net, zeros := must.Get(network.New(m.Members[0].Architecture))(t), 0
	for _, span := range net.Weights() {
		zeros += model.Zeros(span.Of(m.Members[0].Parameters))
	}
	return float64(zeros) / float64(pruning.CountWeights(net))
}

// eachSparseMethod runs a test on both ways of wiring, for every method that takes a sparsity.
func eachSparseMethod(t *testing.T, test func(*testing.T, training.Config)) {
	for _, m := range Methods() {
		for evolve := range 2 {
			if !slices.Contains(m.Refuses, "sparsity") {
				t.Run(fmt.Sprint(m.Name, "/evolve=", evolve), func(t *testing.T) {
					test(t, training.Config{Method: m.Name, Scale: "none", Set: map[string]float64{"evolve-wiring": float64(evolve)}})
				})
			}
		}
	}
}

func TestSparsityHoldsAtAnyBudgetWithAClassifier(t *testing.T) {
	table := labelledWaves(t, 40, 12)
	eachSparseMethod(t, func(t *testing.T, c training.Config) {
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
	untrained, _ := errorsOf(t, mustTrain(t, table, training.Config{Method: "adam", Scale: "none", Hidden: []int{10}, Generations: 1}), table)
	eachSparseMethod(t, func(t *testing.T, c training.Config) {
		c.Hidden, c.Sparsity, c.Generations = []int{10}, 0.6, 1000
		if c.Method != "auto" && c.Method != "adam" {
			c.Set["decay"] = 0
		}
		if mse, _ := errorsOf(t, mustTrain(t, table, c), table); mse > untrained/3 {
			t.Errorf("the error is %v, and was %v at the start", mse, untrained)
		}
	})
}
