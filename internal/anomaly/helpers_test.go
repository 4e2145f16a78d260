package anomaly

import (
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/model/modeltest"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

// randomModel is calibrated on modeltest.MixedTable, with the given share of its weights at zero.
func randomModel(t testing.TB, zeros float64, architectures ...network.Architecture) *model.Model {
	table := modeltest.MixedTable(t, 300, 1)
	m := &model.Model{Schema: must.Get(feature.Fit(table, feature.Options{Label: "class"}))(t)}
	for i, a := range architectures {
		a.Inputs = m.Schema.Width()
		m.Members = append(m.Members, model.Member{Architecture: a, Parameters: modeltest.RandomParameters(t, a, zeros, uint64(i))})
	}
	if err := Calibrate(nil, m, Evidence{Trained: model.Sample{Matrix: must.Get(m.Schema.Transform(table))(t)}}); err != nil {
		t.Fatal(err)
	}
	return m
}
