package anomaly_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/metrics"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/opaque"
	"github.com/evoae/evoae/optimize"
)

// BenchmarkKnownAnomalies gives the mean average precision of ways to learn from up to 20 marked rows. Row i
// trains when i mod 5 < 2 and is measured when it is 2, which leaves the test rows of the manual's figures alone.
func BenchmarkKnownAnomalies(b *testing.B) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("EVOAE_DATA"), "anomaly", "*.csv"))
	if paths == nil {
		b.Skip("EVOAE_DATA names no folder of public tables")
	}
	means := map[string]float64{}
	for _, path := range paths {
		table := must.Have(dataset.Read(path, dataset.Options{}))
		var rows [2][]int
		var bad [2][]bool
		for i, label := range must.Have(table.Labels(feature.Options{Label: "label"})) {
			if side := i % 5 / 2; i%5 < 3 {
				rows[side], bad[side] = append(rows[side], i), append(bad[side], label == "1")
			}
		}
		marks, left := make([]string, len(rows[0])), min(20, (len(slices.DeleteFunc(slices.Clone(bad[0]), func(b bool) bool { return !b }))+1)/2)
		for i := range marks {
			if bad[0][i] = bad[0][i] && left > 0; bad[0][i] {
				marks[i], left = "bad", left-1
			}
		}
		train, test := table.Select(rows[0]), table.Select(rows[1])
		config := evoae.Config{Task: "anomaly", Ignore: []string{"label"}}
		plain := must.Have(evoae.Train(b.Context(), train, config))
		config.Anomalous = "bad"
		taught := must.Have(evoae.Train(b.Context(), must.Have(train.WithLabels(marks)), config))
		for name, m := range map[string]*evoae.Model{"no-labels": plain, "gradient": taught} {
			scorer := anomaly.NewScorer(*opaque.Open(m))
			sample := func(t *feature.Table) model.Sample { return model.Sample{Matrix: must.Have(m.Schema().Transform(t))} }
			means[name] += averagePrecision(anomaly.Scores(nil, scorer, sample(test)), bad[1])

			// Without a classifier, evolution weighs parts, members and columns; with one, the parts alone.
			var signals [2]kernel.Matrix
			for side, t := range []*feature.Table{train, test} {
				parts, members, columns := anomaly.Signals(scorer, sample(t))
				if signals[side] = parts; m == plain {
					signals[side] = kernel.View(slices.Concat(parts.Data, members.Data, columns.Data), parts.Rows+members.Rows+columns.Rows, t.Len())
				}
			}
			means[name+"+evolution"] += averagePrecision(weigh(signals[1], evolve(b, m, signals[0], bad[0])), bad[1])
		}
	}
	for name, sum := range means {
		b.ReportMetric(sum/float64(len(paths)), name)
	}
}

// evolve searches by CMA-ES, from the model's first check, for the signals' weights with the best average precision.
func evolve(b *testing.B, m *evoae.Model, signals kernel.Matrix, marked []bool) []float32 {
	start, steps := make([]float32, signals.Rows), make([]float32, signals.Rows)
	copy(start, (*opaque.Open(m)).Model().Calibration.Detector.Checks[0].Weights)
	for i := range steps {
		sorted := slices.Sorted(slices.Values(signals.Row(i)))
		steps[i] = 1 / max(sorted[len(sorted)*9/10]-sorted[len(sorted)/2], 0.05)
	}
	weights := func(x []float32) []float32 {
		w := make([]float32, len(x))
		kernel.MulAdd(w, start, 1, x, steps)
		return w
	}
	problem := optimize.Problem{Start: make([]float32, len(start)), Lower: -2, Upper: 2, Evaluations: 3000}
	return weights(must.Have(optimize.Minimize(b.Context(), optimize.CMAES(), problem, func(x []float32) float64 {
		return -averagePrecision(weigh(signals, weights(x)), marked)
	})).X)
}

func weigh(signals kernel.Matrix, weights []float32) []float32 {
	scores := make([]float32, signals.Cols)
	for i, weight := range weights {
		kernel.Axpy(scores, weight, signals.Row(i))
	}
	return scores
}

func averagePrecision(scores []float32, bad []bool) float64 {
	sides := map[bool][]float32{}
	for i, score := range scores {
		sides[bad[i]] = append(sides[bad[i]], score)
	}
	return metrics.NewRanking(sides[false], sides[true]).AveragePrecision()
}
