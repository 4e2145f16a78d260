package main

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

func TestPyTorchFindsTheSameGradient(t *testing.T) {
	python := os.Getenv("EVOAE_PYTHON")
	if python == "" || exec.CommandContext(t.Context(), python, "-c", "import importlib.util as u; assert u.find_spec('torch')").Run() != nil {
		t.Skip("EVOAE_PYTHON names no Python with torch")
	}
	image := network.Shape{Height: 13, Width: 10, Channels: 3}
	net := must.Get(network.New(network.Architecture{Inputs: image.Size(), Image: &image, Encoder: []network.Spec{
		{Operation: network.Convolution{Filters: 16, Size: 4, Stride: 2}},
		{Operation: network.Convolution{Filters: 16, Size: 3, Stride: 1}, Activation: network.SiLU},
		{Operation: network.Sum{}, From: []string{"encoder.0", "encoder.1"}},
		{Operation: network.Convolution{Filters: 48, Size: 3, Stride: 2}},
		{Operation: network.Shuffle{Factor: 4, Height: 13, Width: 10}},
	}}))(t)
	params, images, job := kernel.Floats(net.Size), kernel.NewMatrix(5, net.Inputs), filepath.Join(t.TempDir(), "job")
	kernel.Uniform(params, 1, -0.2, 0.2)
	kernel.Normal(images.Data, 2)
	if err := writeConvJob(job, model.Member{Architecture: net.Architecture, Parameters: params}, images.Data, false); err != nil {
		t.Fatal(err)
	}
	var theirs []float32
	if err := json.Unmarshal(must.Get(exec.CommandContext(t.Context(), python, "conv.py", "gradient", job).Output())(t), &theirs); err != nil {
		t.Fatal(err)
	}
	for precision, tolerance := range map[kernel.Precision]float64{kernel.Float32: 1e-5, kernel.BFloat16: 1e-2} {
		pass, ours := network.NewPass(net, kernel.NewEngine(nil, precision)), kernel.Floats(net.Size)
		pass.Forward(params, &network.Batch{Rows: network.Rows{Input: images, Target: images}}, network.Objective{Scale: 1})
		pass.Backward(params, ours, false)
		if kernel.Axpy(ours, -1, theirs); !(math.Sqrt(kernel.Dot(ours, ours)/kernel.Dot(theirs, theirs)) < tolerance) {
			t.Errorf("precision %d: the gradients differ by more than %g of their length", precision, tolerance)
		}
	}
}
