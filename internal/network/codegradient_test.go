package network_test

import (
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

func TestACodeGradientMatchesDifferences(t *testing.T) {
	tied := network.Architecture{Inputs: 6, Hidden: []int{5, 3}, Activation: network.SiLU, OutputActivation: network.Sigmoid, Bypass: true, Tied: true}
	for _, a := range []network.Architecture{tied, convolutional} {
		net := must.Get(network.New(a))(t)
		params, codes, rows := kernel.Floats(net.Size), kernel.NewMatrix(2, net.Code()), kernel.NewMatrix(2, net.Output().Width())
		kernel.Uniform(params, 1, -0.5, 0.5)
		kernel.Normal(codes.Data, 2)
		kernel.Normal(rows.Data, 3)
		gradient, outputs := network.NewCodeGradient(net, kernel.NewEngine(nil, kernel.Float32)).At(params, codes, rows)
		lossWith := func(i int, step float32) float64 {
			moved, rebuilt := slices.Clone(codes.Data), make([]float32, len(rows.Data))
			moved[i] += step
			network.NewPredictor(net, params).Decode(rebuilt, moved)
			return network.MSE.Sum(network.Linear, rebuilt, rows.Data)
		}
		near(t, "loss", network.MSE.Sum(network.Linear, outputs.Data, rows.Data), lossWith(0, 0), 1e-5)
		for i, got := range gradient.Data {
			near(t, "gradient", float64(got), (lossWith(i, 1e-2)-lossWith(i, -1e-2))/2e-2, 5e-3)
		}
	}
}
