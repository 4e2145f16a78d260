package network_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

// residual has a block in its encoder, a bypass to its output and a head on its input.
var residual = network.Architecture{
	Inputs: 5,
	Encoder: []network.Spec{
		{Operation: network.Dense{Units: 4}, Activation: network.Tanh},
		{Operation: network.Dense{Units: 4}, Activation: network.SiLU},
		{Operation: network.Sum{}, From: []string{"encoder.0", "encoder.1"}},
	},
	Decoder: []network.Spec{{Operation: network.Dense{Units: 5}, From: []string{network.FromCode, network.FromInput}}},
	Head:    []network.Spec{{Operation: network.Dense{Units: 6}, From: []string{network.FromInput}, Activation: network.Tanh}},
	Classes: 3,
}

// checkGradient compares Backward with central differences of Forward, on any network.
func checkGradient(t *testing.T, a network.Architecture, objective network.Objective) {
	t.Helper()
	net := must.Get(network.New(a))(t)
	params, gradient := kernel.Floats(net.Size), kernel.Floats(net.Size)
	rows := network.Rows{Input: kernel.NewMatrix(3, a.Inputs), Target: kernel.NewMatrix(3, net.Output().Width()), Labels: []int32{0, 2, 1}}
	kernel.Uniform(params, 1, -0.5, 0.5)
	kernel.Normal(rows.Input.Data, 2)
	kernel.Normal(rows.Target.Data, 3)
	kernel.Normal(gradient, 4) // Backward must not add to this.
	pass, batch := network.NewPass(net, kernel.NewEngine(nil, kernel.Float32)), &network.Batch{Rows: rows}
	pass.Forward(params, batch, objective)
	pass.Backward(params, gradient, false)
	lossWith := func(i int, value float32) float64 {
		defer func(was float32) { params[i] = was }(params[i])
		params[i] = value
		totals := pass.Forward(params, batch, objective)
		return totals.Reconstruction + totals.Classification
	}
	for i, value := range params {
		const step = 4e-3
		near(t, fmt.Sprint("gradient ", i), float64(gradient[i]), (lossWith(i, value+step)-lossWith(i, value-step))/(2*step), 5e-3)
	}
}

func TestListedLayersHaveTheirGradients(t *testing.T) {
	for _, objective := range []network.Objective{{Scale: 1}, {ClassScale: 1}, {Scale: 1, ClassScale: 1}} {
		checkGradient(t, residual, objective)
	}
}

func TestListedLayersSurviveJSON(t *testing.T) {
	var back network.Architecture
	if err := json.Unmarshal(must.Get(json.Marshal(residual))(t), &back); err != nil || !reflect.DeepEqual(back, residual) {
		t.Errorf("read back %+v, %v", back, err)
	}
	if err := json.Unmarshal([]byte(`{"encoder":[{"op":"attention"}]}`), &back); err == nil {
		t.Error("an unknown operation was accepted")
	}
}
