package study

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/kernel"
)

const (
	accuracy         = "accuracy"
	rocAUC           = "roc_auc"
	averagePrecision = "average_precision"
)

var (
	errorMetrics = []string{"mse", "mae", "rmse"}
	metrics      = append(errorMetrics, accuracy, rocAUC, averagePrecision)
)

// detects reports whether a metric compares anomaly scores with labels.
func detects(metric string) bool { return metric == rocAUC || metric == averagePrecision }

// measureModel takes a trained model's measures. They are those of `evoae eval`.
func measureModel(p *partition, m *evoae.Model, errorMetric string, last evoae.Progress) (map[Measure]float64, error) {
	d := m.Describe()
	measures := map[Measure]float64{
		ZeroShare: zeroShare(d.Layers), Seconds: last.Elapsed.Seconds(),
		Evaluations: float64(d.Training.Evaluations), GradientSteps: float64(d.Training.Gradients),
	}
	if d.Training.Method == meanBaseline {
		measures[ZeroShare] = 0 // It has no weights to speak of.
	}
	for _, side := range p.sides() {
		e, err := m.Evaluate(side.table, evoae.EvalOptions{Normal: d.Normal})
		if err != nil {
			return nil, err
		}
		values := map[string]float64{"error": map[string]float64{"mse": e.MSE, "mae": e.MAE, "rmse": math.Sqrt(e.MSE)}[errorMetric]}
		if !kernel.Finite(values["error"]) {
			return nil, fmt.Errorf("the %s is %v", errorMetric, values["error"])
		}
		if e.Classification != nil {
			values[accuracy] = e.Accuracy
		}
		if e.Detection != nil {
			values[rocAUC], values[averagePrecision] = e.ROCAUC, e.AveragePrecision
		}
		for kind, value := range values {
			measures[Measure(side.name+"_"+kind)] = value
		}
	}
	return measures, nil
}

// withOwnMetric returns measures together with those of a metric of the user's.
func withOwnMetric(measures map[Measure]float64, own *Metric, p *partition, m *evoae.Model) (map[Measure]float64, error) {
	measures = maps.Clone(measures)
	for _, side := range p.sides() {
		value, err := own.Func(m, side.table)
		if err != nil || !kernel.Finite(value) {
			return nil, fmt.Errorf("the metric %s, on the %s rows: %w", own.Name, side.name, cmp.Or(err, fmt.Errorf("it is %v", value)))
		}
		measures[Measure(side.name+"_"+own.Name)] = value
	}
	return measures, nil
}

// zeroShare is the share of the autoencoder's weights that are exactly zero.
func zeroShare(layers []evoae.Layer) float64 {
	var zeros, weights float64
	for _, layer := range layers {
		if layer.Name != "classifier" && !strings.HasPrefix(layer.Name, "head.") {
			zeros, weights = zeros+float64(layer.ZeroWeights), weights+float64(layer.Weights)
		}
	}
	return zeros / max(1, weights)
}

// newResults starts the results of a study with what its metric implies.
func newResults(s *Study) *Results {
	r := &Results{Format: FormatVersion, Title: cmp.Or(s.Title, "Study"), Metric: s.metric(), Measure: TestError, SameStart: s.SameStart}
	if !slices.Contains(errorMetrics, r.Metric) {
		r.Measure, r.HigherIsBetter = Measure("test_"+r.Metric), s.OwnMetric == nil || s.OwnMetric.HigherIsBetter
	}
	if s.Splits > 1 {
		r.Splits = s.Splits
	}
	r.SweptKeys = slices.Sorted(maps.Keys(s.Sweep))
	return r
}
