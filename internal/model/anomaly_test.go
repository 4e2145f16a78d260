package model_test

import (
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/model"
)

// The package's own tests cannot import package anomaly, which imports it.
func init() {
	model.Calibrate = func(m *model.Model, rows model.Sample) error {
		return anomaly.Calibrate(nil, m, anomaly.Evidence{Trained: rows})
	}
	model.Score = func(r *model.Runner, b *model.Block) float64 {
		return anomaly.Probability(&r.Model().Calibration.Tail, anomaly.NewScorer(r).Score(&b.Matrix).Scores[0])
	}
}
