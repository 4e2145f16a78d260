package study

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"time"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/pca"
)

// measureModel takes a trained model's measures. Its errors are those of `evoae eval`.
func measureModel(rows *rows, m *evoae.Model, metric string, last evoae.Progress) (map[Measure]float64, error) {
	d := m.Describe()
	measures := map[Measure]float64{
		ZeroShare: zeroShare(d.Layers), Seconds: last.Elapsed.Seconds(),
		Evaluations: float64(d.Training.Evaluations), GradientSteps: float64(d.Training.Gradients),
	}
	for _, p := range rows.parts() {
		e, err := m.Evaluate(p.table, evoae.EvalOptions{})
		if err != nil {
			return nil, err
		}
		if measures[p.error], err = errorIn(metric, e.MSE, e.MAE); err != nil {
			return nil, err
		}
		if e.Classification != nil {
			measures[p.accuracy] = e.Accuracy
		}
	}
	return measures, nil
}

// zeroShare is the share of the autoencoder's weights that are exactly zero.
func zeroShare(layers []evoae.Layer) float64 {
	var zeros, weights float64
	for _, layer := range layers {
		if layer.Name != "classifier" {
			zeros, weights = zeros+float64(layer.ZeroWeights), weights+float64(layer.Weights)
		}
	}
	return zeros / weights
}

func errorIn(metric string, mse, mae float64) (float64, error) {
	value := map[string]float64{"mse": mse, "mae": mae, "rmse": math.Sqrt(mse)}[metric]
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("the %s is %v", metric, value)
	}
	return value, nil
}

// A linear baseline is PCA, or with no component the mean row.
type linear struct {
	*pca.PCA
	unit bool // The training values lie in [0, 1], and so do the reconstructions.
}

func fitLinear(ctx context.Context, pool *parallel.Pool, rows *rows, code int) (linear, error) {
	scaled, err := rows.schema.Transform(rows.train)
	if err != nil {
		return linear{}, err
	}
	x := kernel.View(scaled.Values, scaled.Rows, scaled.Width)
	if code == 0 {
		return linear{PCA: &pca.PCA{Mean: meanRow(x), Components: kernel.NewMatrix(1, x.Cols)}}, nil
	}
	fitted, err := pca.Fit(ctx, pool, x, min(code, x.Cols))
	return linear{fitted, rows.schema.Unit}, err
}

func meanRow(x kernel.Matrix) []float32 {
	sums := make([]float64, x.Cols)
	for row := range x.Rows {
		for column, value := range x.Row(row) {
			sums[column] += float64(value)
		}
	}
	mean := make([]float32, x.Cols)
	for column, sum := range sums {
		mean[column] = float32(sum / float64(x.Rows))
	}
	return mean
}

func (l linear) reconstruct(pool *parallel.Pool, block *feature.Matrix) []float32 {
	rebuilt := kernel.NewMatrix(block.Rows, block.Width)
	l.Reconstruct(pool, rebuilt, kernel.View(block.Values, block.Rows, block.Width))
	if l.unit {
		kernel.Clamp(rebuilt.Data, 0, 1)
	}
	return rebuilt.Data
}

// measureLinear fits the mean row, or PCA if config has a code, and takes its measures.
func measureLinear(ctx context.Context, rows *rows, config evoae.Config, metric string) (map[Measure]float64, error) {
	pool := parallel.NewPool(config.Threads)
	defer pool.Close()
	start := time.Now()
	l, err := fitLinear(ctx, pool, rows, config.Code)
	if err != nil {
		return nil, err
	}
	measures := map[Measure]float64{Seconds: time.Since(start).Seconds(), ZeroShare: 0, Evaluations: 0, GradientSteps: 0}
	for _, p := range rows.parts() {
		var squared, absolute float64
		err := rows.eachBlock(p.table, func(block *feature.Matrix) {
			rebuilt := l.reconstruct(pool, block)
			squared += kernel.MSE.Sum(kernel.Linear, rebuilt, block.Values)
			absolute += kernel.MAE.Sum(kernel.Linear, rebuilt, block.Values)
		})
		if err != nil {
			return nil, err
		}
		values := float64(p.table.Len()) * float64(rows.schema.Width())
		if measures[p.error], err = errorIn(metric, squared/values, absolute/values); err != nil {
			return nil, err
		}
	}
	return measures, nil
}

// version is that of evoae, be it the program or one of its libraries.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if module.Path == "github.com/evoae/evoae" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
