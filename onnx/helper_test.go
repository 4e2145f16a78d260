package onnx_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/opaque"
)

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// A maker makes one cell of a column.
type maker func(*rand.Rand) string

func numbers(centre, spread float64) maker {
	return func(r *rand.Rand) string { return fmt.Sprint(centre + spread*r.NormFloat64()) }
}

// amounts spread over some orders of magnitude.
func amounts(spread float64) maker {
	return func(r *rand.Rand) string { return fmt.Sprint(math.Exp(5 + spread*r.NormFloat64())) }
}

func words(choices ...string) maker {
	return func(r *rand.Rand) string { return choices[r.IntN(len(choices))] }
}

// sometimes puts one of the words into a tenth of the cells.
func (usual maker) sometimes(choices ...string) maker {
	return func(r *rand.Rand) string {
		if r.IntN(10) == 0 {
			return words(choices...)(r)
		}
		return usual(r)
	}
}

// writeCSV makes a file of random rows. The number of rows is their seed.
func writeCSV(t *testing.T, rows int, header string, columns ...maker) string {
	t.Helper()
	random, lines := rand.New(rand.NewPCG(uint64(rows), 1)), []string{header}
	for range rows {
		var cells []string
		for _, column := range columns {
			cells = append(cells, column(random))
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return writeFile(t, strings.Join(lines, "\n")+"\n")
}

// A design is a network with random weights, a share of them zero.
type design struct {
	network.Architecture
	zeros float64
}

var plain = design{Architecture: network.Architecture{Hidden: []int{9, 3}, Activation: network.SiLU}}

// untrained makes a calibrated model for a file. Random weights show a wrong graph as well as trained ones do.
func untrained(t *testing.T, path string, options feature.Options, designs ...design) *evoae.Model {
	t.Helper()
	table := must.Have(dataset.Read(path, dataset.Options{}))
	m, random := &model.Model{Schema: must.Have(feature.Fit(table, options))}, rand.New(rand.NewPCG(1, 2))
	for _, d := range designs {
		d.Inputs, d.Classes = m.Schema.Width(), len(m.Schema.Classes)
		net := must.Have(network.New(d.Architecture))
		parameters := make([]float32, net.Size)
		for i := range parameters {
			if random.Float64() >= d.zeros {
				parameters[i] = float32(random.NormFloat64() / math.Sqrt(float64(net.Layers[0].Width())))
			}
		}
		m.Members = append(m.Members, model.Member{Architecture: d.Architecture, Parameters: parameters})
	}
	rows := model.Sample{Matrix: must.Have(m.Schema.Transform(table))}
	m.Filler = model.FitFiller(nil, m.Schema, rows)
	if err := anomaly.Calibrate(nil, m, anomaly.Evidence{Trained: rows}); err != nil {
		t.Fatal(err)
	}
	return opaque.New[evoae.Model](must.Have(model.NewRunner(m)))
}
