package network

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

// Channel stands in for [Codebooks] while a network trains. To each group of its
// input it adds normal noise of the variance s at which a Gaussian channel
// carries the group's bits:
//
//	Σ ½·log₂(1 + v/s) = 8 · Bytes
//
// where v is each value's variance in the batch, and over an image's pixels. The
// gradient follows s, so a network learns how to divide the bits among the values.
// Since a row's output depends on the batch, no model file may hold a Channel.
type Channel struct {
	Groups []Group

	channels int
}

// pool replaces each value by the mean of its channel over the code's pixels.
func (ch Channel) pool(values []float32) {
	if ch.channels < len(values) {
		means := make([]float32, ch.channels)
		averageOp{}.move(means, values, false)
		copy(values, slices.Repeat(means, len(values)/ch.channels))
	}
}

func (ch Channel) bind(_ *Network, in []Shape) (Op, Shape, error) {
	ch.channels = in[0].Channels
	return ch, in[0], checkGroups(ch.Groups, in)
}

// Params implements [Op].
func (Channel) Params() []Param { return nil }

// channelState follows from a batch alone, so Backward finds Forward's again.
type channelState struct {
	noise                kernel.Matrix // standard normal
	means, variances     []float32
	deviations, centring []float32
}

func (ch Channel) state(x kernel.Matrix) channelState {
	s := channelState{kernel.NewMatrix(x.Rows, x.Cols), make([]float32, x.Cols), make([]float32, x.Cols), make([]float32, x.Cols), make([]float32, x.Cols)}
	for i := range x.Rows {
		kernel.Axpy(s.means, 1/float32(x.Rows), x.Row(i))
	}
	ch.pool(s.means)
	for i := range x.Rows {
		kernel.Combine(s.centring, 1, x.Row(i), -1, s.means)
		kernel.MulAdd(s.variances, s.variances, 1/float32(x.Rows), s.centring, s.centring)
	}
	ch.pool(s.variances)
	first := 0
	for _, g := range ch.Groups {
		deviation := float32(math.Sqrt(noiseVariance(s.variances[first:][:g.Values], float64(8*g.Bytes))))
		for range g.Values {
			s.deviations[first], first = deviation, first+1
		}
	}
	// The values differ from step to step, and are the same in a repeated run.
	kernel.Normal(s.noise.Data, random.NewKey(math.Float64bits(kernel.Dot(x.Data, x.Data))))
	return s
}

// noiseVariance solves the equation of a [Channel] by Newton's method on log s.
// The rate is convex in that, and the start lies below the answer.
func noiseVariance(variances []float32, bits float64) float64 {
	const steps = 12
	largest, nats := float64(slices.Max(variances)), bits*math.Ln2
	if !(largest > 0) {
		return 0
	}
	s := largest / math.Expm1(2*nats)
	for range steps {
		rate, slope := 0.0, 0.0
		for _, v := range variances {
			rate, slope = rate+math.Log1p(float64(v)/s)/2, slope+float64(v)/(float64(v)+s)/2
		}
		if s *= math.Exp((rate - nats) / slope); rate-nats < 1e-5 {
			break
		}
	}
	return s
}

// Forward implements [Op].
func (ch Channel) Forward(_ *Context, _ []float32, in []*Tensor, out *Tensor) {
	s := ch.state(in[0].Matrix)
	for i := range out.Rows {
		kernel.MulAdd(out.Row(i), in[0].Row(i), 1, s.deviations, s.noise.Row(i))
	}
}

// Backward implements [Op].
func (ch Channel) Backward(c *Context, params, grad []float32, in, dIn []*Tensor, dOut *Tensor) {
	x, dx := in[0].Matrix, dIn[0]
	if (Sum{}).Backward(c, params, grad, in, dIn, dOut); dx == nil {
		return
	}
	// pull is first the gradient for each value's deviation, and then that for its distance from its mean.
	s, pull, first := ch.state(x), make([]float32, x.Cols), 0
	for i := range x.Rows {
		kernel.MulAdd(pull, pull, 1, dOut.Row(i), s.noise.Row(i))
	}
	for _, g := range ch.Groups {
		own, variances, deviation := pull[first:][:g.Values], s.variances[first:][:g.Values], s.deviations[first]
		first += g.Values
		var total, shares float32
		for j, v := range variances {
			total, shares = total+own[j], shares+v/(v+deviation*deviation)
		}
		for j, v := range variances {
			if own[j] = 0; deviation*deviation > 0 {
				own[j] = total * deviation / (v + deviation*deviation) / shares / float32(x.Rows)
			}
		}
	}
	ch.pool(pull)
	for i := range x.Rows {
		kernel.Combine(s.centring, 1, x.Row(i), -1, s.means)
		kernel.MulAdd(dx.Row(i), dx.Row(i), 1, pull, s.centring)
	}
}
