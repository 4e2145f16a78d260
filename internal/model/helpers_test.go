package model

import (
	"bytes"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model/modeltest"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/training"
)

// These are set by anomaly_test.go.
var (
	Calibrate func(*Model, Sample) error
	Score     func(*Runner, *Block) float64
)

// randomModel is calibrated on modeltest.MixedTable, with the given share of its weights at zero.
func randomModel(t testing.TB, zeros float64, architectures ...network.Architecture) *Model {
	table := modeltest.MixedTable(t, 300, 1)
	m := &Model{Schema: must.Get(feature.Fit(table, feature.Options{Label: "class"}))(t), Training: training.Summary{Method: "none", Curve: []training.CurvePoint{{Loss: 1}}}}
	for i, a := range architectures {
		a.Inputs = m.Schema.Width()
		m.Members = append(m.Members, Member{a, modeltest.RandomParameters(t, a, zeros, uint64(i))})
	}
	if err := Calibrate(m, Sample{Matrix: must.Get(m.Schema.Transform(table))(t)}); err != nil {
		t.Fatal(err)
	}
	return m
}

func fileOf(t testing.TB, m *Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if n := must.Get(m.WriteTo(&file))(t); n != int64(file.Len()) {
		t.Fatalf("WriteTo counts %d bytes of %d", n, file.Len())
	}
	return file.Bytes()
}
