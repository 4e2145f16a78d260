package evoae_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

var twoBytes = shared(func(t testing.TB) *feature.Table { return sensorTable(t, sensorRows(600, 1)) }, evoae.Config{Bytes: 2, Epochs: 60})

func TestEveryFormGivesTheSameBytesAndRows(t *testing.T) {
	const count = 300
	var file bytes.Buffer
	must.Get(twoBytes(t).WriteTo(&file))(t)
	m, rows := must.Get(evoae.Read(&file))(t), sensorRows(count, 2)
	table := must.Get(twoBytes(t).Encode(sensorTable(t, rows)))(t)
	codes, numbers := make([]byte, 2*count), make([]float32, 2*count)
	rebuilt, fromBytes, fromNumbers := slices.Clone(rows), slices.Clone(rows), slices.Clone(rows)
	for _, err := range []error{
		m.EncodeBytes(codes, rows), m.EncodeRows(numbers, rows),
		m.DecodeBytes(fromBytes, codes), m.DecodeRows(fromNumbers, numbers), m.ReconstructRows(rebuilt, rebuilt),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for i, code := range codes {
		if float32(code) != numbers[i] || float64(code) != table.Number(i/2, i%2) {
			t.Fatalf("byte %d is %d, %v and %v", i, code, numbers[i], table.Number(i/2, i%2))
		}
	}
	if !slices.Equal(fromBytes, rebuilt) || !slices.Equal(fromNumbers, rebuilt) {
		t.Error("the reconstructions are not what the bytes decode to")
	}
	decoded, record := must.Get(m.Decode(table))(t), evoae.Record{}
	for i, name := range sensorNames {
		if record[name] = rows[i]; !near(decoded.Number(0, i), float64(rebuilt[i]), 1e-2) {
			t.Errorf("%s decodes to %v in a table, and to %v in a row", name, decoded.Number(0, i), rebuilt[i])
		}
	}
	if got := must.Get(m.EncodeRecord(record))(t); !slices.Equal(got, numbers[:2]) {
		t.Errorf("a record gives %v, and its row %v", got, numbers[:2])
	}
}

func TestTheDefaultEffortBeatsTheEncoderAlone(t *testing.T) {
	m, table := twoBytes(t), sensorTable(t, sensorRows(300, 2))
	mse := func(m *evoae.Model) float64 { return must.Get(m.Evaluate(table, evoae.EvalOptions{}))(t).MSE }
	if searched, alone := mse(m), mse(must.Get(m.WithEffort(0))(t)); searched > 0.95*alone || searched > 0.03 {
		t.Errorf("the error is %.4g, and %.4g from the encoder alone", searched, alone)
	}
}

func TestOnlyBytesAreTakenForBytes(t *testing.T) {
	m, row := twoBytes(t), make([]float32, len(sensorNames))
	for _, v := range []float32{-1, 256, 1.5} {
		_, err := m.Decode(must.Get(feature.FromMatrix([]float32{3, v}, 2))(t))
		for _, err := range []error{err, m.DecodeRows(row, []float32{3, v})} {
			if err == nil || !strings.Contains(err.Error(), "from 0 to 255") {
				t.Errorf("decoding %v: %v", v, err)
			}
		}
	}
	_, negative := m.WithEffort(-1)
	_, floats := classifier(t).WithEffort(1)
	for i, err := range []error{negative, floats, m.DecodeBytes(row, []byte{1}), classifier(t).EncodeBytes(make([]byte, 3), row), new(evoae.Model).DecodeBytes(nil, nil)} {
		if err == nil {
			t.Errorf("misuse %d passed", i)
		}
	}
}
