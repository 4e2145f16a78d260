// Package modeltest has the rows and networks from which tests build models without training.
package modeltest

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

// Small has one layer, and Rich a bypass and a classifier. Their inputs are for the caller to set.
var (
	Small = network.Architecture{Hidden: []int{2}, CodeActivation: network.Tanh}
	Rich  = network.Architecture{Hidden: []int{41, 7}, Activation: network.Tanh, Bypass: true, Classes: 2}
)

// MixedTable has four inputs that make six features, and labels of two classes in the column "class".
// The column "gappy" lacks every tenth value.
func MixedTable(t testing.TB, rows int, seed uint64) *feature.Table {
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

// RandomParameters returns those of a network with the given share of its weights at zero.
func RandomParameters(t testing.TB, a network.Architecture, zeros float64, seed uint64) []float32 {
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
	return params
}
