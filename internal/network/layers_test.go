package network_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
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
		// A difference of the fourth order allows steps that float32's rounding does not drown.
		const step = 2e-2
		across := func(reach float32) float64 { return lossWith(i, value+reach) - lossWith(i, value-reach) }
		near(t, fmt.Sprint("gradient ", i), float64(gradient[i]), (8*across(step)-across(2*step))/(12*step), 5e-3)
	}
}

func TestListedLayersHaveTheirGradients(t *testing.T) {
	for _, objective := range []network.Objective{{Scale: 1}, {ClassScale: 1}, {Scale: 1, ClassScale: 1}} {
		checkGradient(t, residual, objective)
	}
}

func TestListedLayersSurviveJSON(t *testing.T) {
	for _, a := range []network.Architecture{residual, convolutional} {
		var back network.Architecture
		if err := json.Unmarshal(must.Get(json.Marshal(a))(t), &back); err != nil || !reflect.DeepEqual(back, a) {
			t.Errorf("read back %+v, %v", back, err)
		}
	}
	if err := json.Unmarshal([]byte(`{"encoder":[{"op":"attention"}]}`), new(network.Architecture)); err == nil {
		t.Error("an unknown operation was accepted")
	}
}

// convolutional has odd sizes, so that every operation pads or cuts.
var convolutional = network.Architecture{
	Inputs: 70, Image: &network.Shape{Height: 5, Width: 7, Channels: 2},
	Encoder: []network.Spec{
		{Operation: network.Convolution{Filters: 3, Size: 4, Stride: 2}},
		{Operation: network.Convolution{Filters: 3, Size: 3, Stride: 1}, Activation: network.SiLU},
		{Operation: network.Sum{}, From: []string{"encoder.0", "encoder.1"}},
		{Operation: network.Reshape{Shape: network.Shape{Height: 1, Width: 1, Channels: 31}}},
	},
	Decoder: []network.Spec{
		{Operation: network.Reshape{Shape: network.Shape{Height: 3, Width: 4, Channels: 3}}},
		{Operation: network.Convolution{Filters: 8, Size: 1, Stride: 1}, Activation: network.Tanh},
		{Operation: network.Shuffle{Factor: 2, Height: 5, Width: 7}},
	},
	Head:    []network.Spec{{Operation: network.Reshape{Shape: network.Shape{Height: 2, Width: 2, Channels: 2}}}, {Operation: network.Average{}}},
	Classes: 3,
}

func TestConvolutionalLayersHaveTheirGradients(t *testing.T) {
	checkGradient(t, convolutional, network.Objective{Scale: 1, ClassScale: 1})
}

func TestConvolutionsAgreeOnEveryPath(t *testing.T) {
	const count = 91
	net := must.Get(network.New(convolutional))(t)
	params, rows := kernel.Floats(net.Size), kernel.NewMatrix(count, net.Inputs)
	net.Initialise(params, 1)
	kernel.Normal(rows.Data, 2)
	pool := parallel.NewPool(3)
	defer pool.Close()
	var total float64
	for _, precision := range []kernel.Precision{kernel.BFloat16, kernel.Float32} {
		var gradients [2][]float32
		for i, pool := range []*parallel.Pool{nil, pool} {
			pass := network.NewPass(net, kernel.NewEngine(pool, precision))
			total = pass.Forward(params, &network.Batch{Rows: network.Rows{Input: rows, Target: rows}}, network.Objective{Scale: 1}).Reconstruction
			gradients[i] = kernel.Floats(net.Size)
			pass.Backward(params, gradients[i], false)
		}
		if !slices.Equal(gradients[0], gradients[1]) {
			t.Error("threads changed the gradient")
		}
	}
	near(t, "the scorer's loss", network.NewScorer(net, rows, nil, network.MSE, 1).Loss(0, params), total/float64(len(rows.Data)), 1e-5)
	predictor, codes, rebuilt := network.NewPredictor(net, params), kernel.Floats(count*net.Code()), kernel.Floats(len(rows.Data))
	predictor.Encode(codes, rows.Data)
	predictor.Decode(rebuilt, codes)
	near(t, "the predictor's loss", network.MSE.Sum(network.Linear, rebuilt, rows.Data)/total, 1, 1e-5)
}

func TestImageOperationsThatDoNotFitAreRefused(t *testing.T) {
	for _, op := range []network.Operation{
		network.Convolution{Filters: 1, Size: 1}, network.Convolution{Filters: 1, Size: 1, Stride: 2}, network.Convolution{Size: 1, Stride: 1},
		network.Convolution{Filters: 1, Size: 1 << 30, Stride: 1}, network.Shuffle{}, network.Shuffle{Factor: 1 << 30, Height: 5, Width: 7},
		network.Shuffle{Factor: 2, Height: 10, Width: 14}, network.Shuffle{Factor: 1, Height: 6, Width: 7}, network.Reshape{},
	} {
		if _, err := network.New(network.Architecture{Inputs: 70, Image: convolutional.Image, Encoder: []network.Spec{{Operation: op}}}); err == nil {
			t.Errorf("%#v was accepted", op)
		}
	}
}
