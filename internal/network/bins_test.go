package network_test

import (
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

func TestBinsRiseBetweenTheirEdgesAndHandOnTheGradient(t *testing.T) {
	net := must.Get(network.New(network.Architecture{Inputs: 2, Encoder: []network.Spec{{Operation: network.Dense{Units: 2}}, {Operation: network.Bins{Count: 2}}}}))(t)
	params, gradient := kernel.Floats(net.Size), kernel.Floats(net.Size)
	copy(params, []float32{1, 0, 0, 1})
	network.SetBin(&net.Layers[1], params, 0, 0, -1, 0)
	network.SetBin(&net.Layers[1], params, 1, 0, 0, 4)
	network.SetBin(&net.Layers[1], params, 0, 1, 5, 7)
	row, got := kernel.View([]float32{1, 3}, 1, 2), make([]float32, 6)
	if network.NewPredictor(net, params).Encode(got, row.Data); !slices.Equal(got, []float32{1, 3, 1, 0, 0.25, 0}) {
		t.Errorf("the encoding is %v", got)
	}
	pass := network.NewPass(net, kernel.NewEngine(nil, kernel.Float32))
	pass.Forward(params, &network.Batch{Rows: network.Rows{Input: row, Target: kernel.NewMatrix(1, 6)}}, network.Objective{Scale: 0.5})
	pass.Backward(params, gradient, false)
	// Half the squares' sum changes by x + ramp/4 with the first value, and by x with the second.
	if bias := net.Layers[0].Param(network.Bias).Of(gradient); !slices.Equal(bias, []float32{1.0625, 3}) {
		t.Errorf("the gradient is %v", bias)
	}
}
