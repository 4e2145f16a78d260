package study

import (
	"fmt"
	"math"

	"github.com/evoae/evoae"
)

// measureModel takes a trained model's measures. Its errors are those of `evoae eval`.
func measureModel(rows *Rows, m *evoae.Model, metric string, last evoae.Progress) (map[Measure]float64, error) {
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
