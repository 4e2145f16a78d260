package network_test

import (
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

var twoGroups = []network.Group{{Values: 3, Bytes: 2}, {Values: 2, Bytes: 1}}

func TestCodebooksTakeTheNearestCentreToWhatIsLeft(t *testing.T) {
	net := must.Get(network.New(network.WithCode(network.Architecture{Inputs: 5}, network.Codebooks{Groups: twoGroups})))(t)
	params, x, got := kernel.Floats(net.Size), kernel.NewMatrix(20, 5), kernel.NewMatrix(20, 5)
	kernel.Normal(params, 1)
	kernel.Normal(x.Data, 2)
	network.NewPredictor(net, params).Encode(got.Data, x.Data)
	for row := range x.Rows {
		first, centres := 0, params
		for _, g := range twoGroups {
			sum := make([]float64, g.Values)
			for range g.Bytes {
				distances := make([]float64, network.Centres)
				for i, c := range centres[:network.Centres*g.Values] {
					distances[i/g.Values] += math.Pow(float64(x.At(row, first+i%g.Values))-sum[i%g.Values]-float64(c), 2)
				}
				for j := range sum {
					sum[j] += float64(centres[slices.Index(distances, slices.Min(distances))*g.Values+j])
				}
				centres = centres[network.Centres*g.Values:]
			}
			for j, want := range sum {
				near(t, "value", float64(got.At(row, first+j)), want, 1e-5)
			}
			first += g.Values
		}
	}
}

func TestCodebooksMustFitTheirLayer(t *testing.T) {
	for _, c := range []network.Codebooks{
		{}, {Groups: twoGroups[:1]}, {Groups: twoGroups, Effort: -1}, {Groups: []network.Group{{Values: 5}}},
		{Groups: []network.Group{{Values: 5, Bytes: network.MaxGroupBytes + 1}}}, {Groups: []network.Group{{Values: 6, Bytes: 1}, {Values: -1, Bytes: 1}}},
	} {
		if _, err := network.New(network.WithCode(network.Architecture{Inputs: 5}, c)); err == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
}

// channelDeviations solves a Channel's equation by bisection, for each value of the rows in x.
func channelDeviations(x []float64, width int) (deviations []float64) {
	rows, means, variances := float64(len(x)/width), make([]float64, width), make([]float64, width)
	for i, v := range x {
		means[i%width] += v / rows
	}
	for i, v := range x {
		variances[i%width] += (v - means[i%width]) * (v - means[i%width]) / rows
	}
	for _, g := range twoGroups {
		lo, hi := 0.0, 10.0
		for range 60 {
			bits, middle := 0.0, (lo+hi)/2
			for _, v := range variances[len(deviations):][:g.Values] {
				bits += math.Log2(1+v/middle/middle) / 2
			}
			if bits > 8*float64(g.Bytes) {
				lo = middle
			} else {
				hi = middle
			}
		}
		deviations = append(deviations, slices.Repeat([]float64{lo}, g.Values)...)
	}
	return deviations
}

func TestAChannelHasItsNoiseAndItsGradient(t *testing.T) {
	const rows, width = 200, 5
	tensor := func() *network.Tensor { return &network.Tensor{Matrix: kernel.NewMatrix(rows, width)} }
	net := must.Get(network.New(network.WithCode(network.Architecture{Inputs: width}, network.Channel{Groups: twoGroups})))(t)
	channel, in, out, dIn, dOut := net.Layers[0].Op, tensor(), tensor(), tensor(), tensor()
	kernel.Normal(in.Data, 1)
	x := make([]float64, len(in.Data))
	for i := range x {
		in.Data[i] = in.Data[i]*float32(1+i%width) + 3
		x[i] = float64(in.Data[i])
	}
	channel.Forward(nil, nil, []*network.Tensor{in}, out)
	deviations, noise, square := channelDeviations(x, width), make([]float64, len(x)), 0.0
	for i := range noise {
		noise[i] = (float64(out.Data[i]) - x[i]) / deviations[i%width]
		square, dOut.Data[i] = square+noise[i]*noise[i]/float64(len(x)), float32(noise[i]) // as a squared error's gradient follows the noise
	}
	near(t, "the noise's variance", square, 1, 0.15)

	channel.Backward(network.NewContext(kernel.NewEngine(nil, kernel.Float32), nil), nil, nil, []*network.Tensor{in}, []*network.Tensor{dIn}, dOut)
	lossWith := func(at int, step float64) (loss float64) {
		moved := slices.Clone(x)
		moved[at] += step
		deviations := channelDeviations(moved, width)
		for i, v := range moved {
			loss += float64(dOut.Data[i]) * (v + deviations[i%width]*noise[i])
		}
		return loss
	}
	for i := range 3 * width {
		near(t, "gradient", float64(dIn.Data[i]), (lossWith(i, 1e-4)-lossWith(i, -1e-4))/2e-4, 1e-3)
	}
}
