package evoae_test

import (
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/must"
)

func TestDriftOfImagesBlamesNoPixel(t *testing.T) {
	const side = 16
	m := must.Get(evoae.Train(t.Context(), imageTable(t, ridges(160, side, 1), side, side), evoae.Config{Task: "anomaly", Network: "conv", Generations: 2}))(t)
	monitor := must.Get(m.NewMonitor(evoae.ScoreOptions{}))(t)
	dark := ridges(100, side, 2)
	for i := range dark {
		dark[i] /= 8
	}
	must.Get(monitor.Score(imageTable(t, dark, side, side)))(t)
	if d := monitor.Drift(); d == nil || d.Columns != nil || strings.Contains(d.String(), "columns") {
		t.Errorf("got the drift %v", d)
	}
}
