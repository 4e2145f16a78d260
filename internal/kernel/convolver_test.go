package kernel_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/random"
)

// smallWholes are exact in bfloat16, and their sums in float32.
func smallWholes(n int, key random.Key) []float32 {
	values := make([]float32, n)
	kernel.Uniform(values, key, -4, 4)
	for i, v := range values {
		values[i] = float32(math.Round(float64(v)))
	}
	return values
}

// convolveByDefinition adds the outputs and both gradients to the last three slices.
func convolveByDefinition(w kernel.Window, filters int, images, weights, dOutputs, outputs, dImages, dWeights []float32) {
	down, across := w.Stops()
	for o := range outputs {
		filter, stop := o%filters, o/filters
		outputs[o] += weights[w.Values()*filters+filter]
		dWeights[w.Values()*filters+filter] += dOutputs[o]
		for v := range w.Values() {
			y := stop/across%down*w.Stride - w.Margin() + v/w.Channels/w.Size
			x := stop%across*w.Stride - w.Margin() + v/w.Channels%w.Size
			if y >= 0 && y < w.Height && x >= 0 && x < w.Width {
				i := ((stop/(down*across)*w.Height+y)*w.Width+x)*w.Channels + v%w.Channels
				outputs[o] += images[i] * weights[v*filters+filter]
				dImages[i] += dOutputs[o] * weights[v*filters+filter]
				dWeights[v*filters+filter] += dOutputs[o] * images[i]
			}
		}
	}
}

// checkConvolution holds convolvers to the definition, within tolerances of the results' typical size.
func checkConvolution(t *rapid.T, convolvers []*kernel.Convolver, tolerances []float64, w kernel.Window, filters int) {
	down, across := w.Stops()
	count, accumulate := rapid.IntRange(1, 5).Draw(t, "images"), rapid.Bool().Draw(t, "accumulate")
	images, weights, dOutputs := smallWholes(count*w.Height*w.Width*w.Channels, 1), smallWholes((w.Values()+1)*filters, 2), smallWholes(count*down*across*filters, 3)
	want := [][]float32{make([]float32, len(dOutputs)), make([]float32, len(images)), make([]float32, len(weights))}
	if accumulate {
		want[1], want[2] = smallWholes(len(images), 4), smallWholes(len(weights), 5)
	}
	convolveByDefinition(w, filters, images, weights, dOutputs, want[0], want[1], want[2])
	for i, c := range convolvers {
		got := [][]float32{smallWholes(len(dOutputs), 6), smallWholes(len(images), 4), smallWholes(len(weights), 5)}
		c.Forward(w, got[0], images, weights, nil)
		c.InputGradient(w, got[1], dOutputs, weights, accumulate)
		c.WeightGradient(w, got[2], images, dOutputs, accumulate)
		for k, name := range []string{"outputs", "input gradient", "weight gradient"} {
			limit := tolerances[i] * math.Sqrt(kernel.Dot(want[k], want[k])/float64(len(want[k])))
			if !slices.EqualFunc(got[k], want[k], func(a, b float32) bool { return math.Abs(float64(a-b)) <= limit }) {
				kernel.Axpy(got[k], -1, want[k])
				t.Fatalf("convolver %d has wrong %s: off by %.2g of their length", i, name, math.Sqrt(kernel.Dot(got[k], got[k])/kernel.Dot(want[k], want[k])))
			}
		}
		var kept kernel.Filters
		for image := range count {
			alone := make([]float32, len(dOutputs)/count)
			if c.Forward(w, alone, images[image*len(images)/count:][:len(images)/count], weights, &kept); !slices.Equal(alone, got[0][image*len(alone):][:len(alone)]) {
				t.Fatalf("convolver %d gives image %d other outputs alone", i, image)
			}
		}
	}
	patch, stop := make([]float32, w.Values()), rapid.IntRange(0, count*down*across-1).Draw(t, "stop")
	w.Patch(patch, images, stop)
	sum := weights[w.Values()*filters]
	for v, value := range patch {
		sum += value * weights[v*filters]
	}
	if sum != want[0][stop*filters] {
		t.Fatal("the patch does not give the output")
	}
}

func eachConvolver(t *testing.T, property func(*rapid.T, []*kernel.Convolver)) {
	t.Helper()
	pool := parallel.NewPool(3)
	defer pool.Close()
	kerneltest.EachFamily(t, func(t *testing.T) {
		convolvers := []*kernel.Convolver{kernel.NewConvolver(kernel.NewEngine(nil, kernel.Float32)), kernel.NewConvolver(kernel.NewEngine(pool, kernel.BFloat16))}
		rapid.Check(t, func(t *rapid.T) { property(t, convolvers) })
	})
}

// Winograd's method rounds even whole numbers.
var winogradTolerances = []float64{2e-5, 0.1}

func TestConvolutionsFollowTheirDefinition(t *testing.T) {
	eachConvolver(t, func(t *rapid.T, convolvers []*kernel.Convolver) {
		channels := rapid.SampledFrom([]int{1, 1, 2, 3, 3, 5, 16, 18, 33, 134})
		w := kernel.Window{Channels: channels.Draw(t, "channels"), Stride: rapid.IntRange(1, 3).Draw(t, "stride")}
		filters, tolerances := channels.Draw(t, "filters"), []float64{0, 0}
		side := rapid.IntRange(1, 3+30/(1+w.Channels*filters/16))
		w.Size, w.Height, w.Width = w.Stride+rapid.IntRange(0, 3).Draw(t, "overlap"), side.Draw(t, "height"), side.Draw(t, "width")
		if w.Size == 3 && w.Stride == 1 && min(w.Channels, filters) >= 8 {
			tolerances = winogradTolerances
		}
		checkConvolution(t, convolvers, tolerances, w, filters)
	})
}

func TestWinogradsMethodFollowsTheDefinition(t *testing.T) {
	eachConvolver(t, func(t *rapid.T, convolvers []*kernel.Convolver) {
		w := kernel.Window{Channels: rapid.IntRange(16, 19).Draw(t, "channels"), Size: 3, Stride: 1}
		shape := rapid.SampledFrom([][3]int{{4, 2, 70}, {7, 7, 17}, {8, 3, 20}, {3, 9, 16}, {10, 5, 16}, {13, 14, 16}, {4, 70, 16}}).Draw(t, "shape")
		if testing.Short() && shape[0]*shape[1] > 50 {
			shape[0], shape[1] = 4, 4
		}
		w.Height, w.Width = shape[0], shape[1]
		checkConvolution(t, convolvers, winogradTolerances, w, shape[2])
	})
}
