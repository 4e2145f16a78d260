package model

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/training"
)

// mixedTable has four inputs that make six features, and labels of two classes.
// The column "gappy" lacks every tenth value.
func mixedTable(t testing.TB, rows int, seed uint64) *feature.Table {
	random := rand.New(rand.NewPCG(seed, 0))
	records := make([][]string, rows)
	for i := range records {
		x := random.NormFloat64()
		records[i] = []string{
			fmt.Sprint(100 + 10*x), fmt.Sprint(x + random.NormFloat64()), []string{"red", "green", "blue"}[random.IntN(3)],
			fmt.Sprint(random.IntN(2) == 0), []string{"low", "high"}[i%2],
		}
		if i%10 == 3 {
			records[i][1] = ""
		}
	}
	return must.Get(feature.FromRecords([]string{"level", "gappy", "colour", "open", "class"}, records))(t)
}

// These are set by anomaly_test.go.
var (
	Calibrate func(*Model, Sample) error
	Score     func(*Runner, *Block) float64
)

// randomModel is calibrated on mixedTable, with the given share of its weights at zero.
func randomModel(t testing.TB, zeros float64, architectures ...network.Architecture) *Model {
	table := mixedTable(t, 300, 1)
	m := &Model{Schema: must.Get(feature.Fit(table, feature.Options{Label: "class"}))(t), Training: training.Summary{Method: "none", Curve: []training.CurvePoint{{Loss: 1}}}}
	for i, a := range architectures {
		a.Inputs = m.Schema.Width()
		m.Members = append(m.Members, randomMember(t, a, zeros, uint64(i)))
	}
	if err := Calibrate(m, Sample{Matrix: must.Get(m.Schema.Transform(table))(t)}); err != nil {
		t.Fatal(err)
	}
	return m
}

func randomMember(t testing.TB, a network.Architecture, zeros float64, seed uint64) Member {
	net, random := must.Get(network.New(a))(t), rand.New(rand.NewPCG(seed, 1))
	params := make([]float32, net.Size)
	for i := range params {
		params[i] = float32(random.NormFloat64() / 3)
	}
	for _, span := range net.Weights() {
		for i := range span.Len {
			if random.Float64() < zeros {
				params[span.Start+i] = 0
			}
		}
	}
	return Member{a, params}
}

func fileOf(t testing.TB, m *Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if n := must.Get(m.WriteTo(&file))(t); n != int64(file.Len()) {
		t.Fatalf("WriteTo counts %d bytes of %d", n, file.Len())
	}
	return file.Bytes()
}

var (
	small = network.Architecture{Hidden: []int{2}, CodeActivation: network.Tanh}
	rich  = network.Architecture{Hidden: []int{41, 7}, Activation: network.Tanh, Bypass: true, Classes: 2}
)
