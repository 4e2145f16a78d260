package detector_test

import (
	"fmt"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/train"
	"github.com/evoae/evoae/training"
)

// BenchmarkTrain times the task on one thread.
func BenchmarkTrain(b *testing.B) {
	for _, size := range [][2]int{{2000, 32}, {20_000, 32}, {2000, 320}, {1000, 784}, {300, 20_000}} {
		b.Run(fmt.Sprint(size[0], "x", size[1]), func(b *testing.B) {
			table := mixtures(size[0], size[1])
			for b.Loop() {
				must.Have(train.Train(b.Context(), table, training.Config{Task: "anomaly", Threads: 1}))
			}
		})
	}
}

// BenchmarkScore times one row, a few and a whole block on one thread.
func BenchmarkScore(b *testing.B) {
	for _, width := range []int{9, 32} {
		table := mixtures(6000, width)
		r := must.Have(model.NewRunner(must.Have(train.Train(b.Context(), table, training.Config{Task: "anomaly"}))))
		for _, count := range []int{1, 4, 8, r.BlockRows()} {
			b.Run(fmt.Sprint(count, "x", width), func(b *testing.B) {
				scorer, rows := anomaly.NewScorer(r), must.Have(r.Model().Schema.Transform(table.Slice(0, count)))
				for b.Loop() {
					scorer.Score(rows).Release()
				}
			})
		}
	}
}

// mixtures gives noisy mixtures of six causes.
func mixtures(rows, width int) *feature.Table {
	x, causes, effects := kernel.NewMatrix(rows, width), kernel.NewMatrix(rows, 6), kernel.NewMatrix(6, width)
	for i, m := range []kernel.Matrix{x, causes, effects} {
		kernel.Normal(m.Data, random.NewKey(uint64(i)))
	}
	kernel.NewEngine(nil, kernel.Float32).Multiply(&kernel.Product{C: x, A: causes, B: effects, Accumulate: true})
	return must.Have(feature.FromMatrix(x.Data, width))
}
