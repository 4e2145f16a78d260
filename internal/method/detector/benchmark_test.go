package detector_test

import (
	"fmt"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/train"
	"github.com/evoae/evoae/training"
)

// BenchmarkTrain times the task on one thread, on noisy mixtures of six causes.
func BenchmarkTrain(b *testing.B) {
	for _, size := range [][2]int{{2000, 32}, {20_000, 32}, {2000, 320}, {1000, 784}, {300, 20_000}} {
		b.Run(fmt.Sprint(size[0], "x", size[1]), func(b *testing.B) {
			x, causes, effects := kernel.NewMatrix(size[0], size[1]), kernel.NewMatrix(size[0], 6), kernel.NewMatrix(6, size[1])
			for i, m := range []kernel.Matrix{x, causes, effects} {
				kernel.Normal(m.Data, random.NewKey(uint64(i)))
			}
			kernel.NewEngine(nil, kernel.Float32).Multiply(&kernel.Product{C: x, A: causes, B: effects, Accumulate: true})
			table := must.Have(feature.FromMatrix(x.Data, x.Cols))
			for b.Loop() {
				must.Have(train.Train(b.Context(), table, training.Config{Task: "anomaly", Threads: 1}))
			}
		})
	}
}
