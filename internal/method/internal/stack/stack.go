// Package stack trains a network as a whole or one layer at a time, with any
// method that can fit one network.
package stack

import (
	"fmt"
	"runtime"

	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/shape"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/internal/snapshot"
)

// A Part is one network for a method to fit: the whole autoencoder, or one
// layer of a stack with its mirror.
type Part struct {
	Net  *network.Network
	Loss network.Loss
	// Phase lacks its limit and its loop.
	Phase driver.Phase

	// The fields below are set by [Fit].
	Rows *rows.Set
	Key  random.Key
	// Params receives the result. If Warm, it also holds the start.
	Params []float32
	Warm   bool
	// Best receives the result's loss.
	Best float64
}

// Parts lists the networks that are fitted in turn.
func Parts(s shape.Shape) []*Part {
	if !s.Stacked {
		return []*Part{{Net: s.Net, Loss: s.Loss, Phase: driver.Phase{Name: "training", LossName: s.Loss.String(), Share: 1}}}
	}
	parts, total := make([]*Part, len(s.Net.Hidden)), 0.0
	for i := range parts {
		encoder, decoder := mirrored(s.Net, i)
		net, _ := network.New(network.Architecture{ // A part of a valid network is valid.
			Inputs: decoder.Width(), Hidden: []int{encoder.Width()}, Tied: s.Net.Tied,
			Activation: encoder.Activation, CodeActivation: encoder.Activation, OutputActivation: decoder.Activation,
		})
		if parts[i] = (&Part{Net: net, Loss: s.Loss}); s.Loss == network.BCE && decoder.Activation != network.Sigmoid {
			parts[i].Loss = network.MSE
		}
		total += float64(net.Size)
	}
	for i, p := range parts {
		p.Phase = driver.Phase{Name: fmt.Sprintf("layer %d of %d", i+1, len(parts)), LossName: p.Loss.String(), Share: float64(p.Net.Size) / total}
	}
	return parts
}

// mirrored returns encoder layer i and the decoder layer that undoes it.
func mirrored(net *network.Network, i int) (encoder, decoder *network.Layer) {
	return &net.Layers[i], &net.Layers[net.OutputLayer-i]
}

// Drive runs a loop that fills the part's Params and Best.
func (p *Part) Drive(run *driver.Run, limit driver.Limit, start func() (driver.Loop, error)) (filled bool, err error) {
	phase := p.Phase
	phase.Limit, phase.Start, phase.Result = limit, start, snapshot.State{}.With("parameters", p.Params).With("loss", &p.Best)
	return run.Drive(phase)
}

// Encode returns the codes of a set under the fitted part.
func (p *Part) Encode(run *driver.Run, set rows.Source) *rows.Set {
	return rows.Of(rows.Map(run.Pool, set, p.Net.Code(), network.NewPredictor(p.Net, p.Params).Encode), nil)
}

// Fit trains each part with fit, whose results are those of [driver.Run.Drive], and joins them.
func Fit(run *driver.Run, s shape.Shape, set *rows.Set, fit func(*Part) (filled bool, err error)) (*method.Result, error) {
	parts, inputs, done := Parts(s), set, 0
	var err error
	for i, p := range parts {
		p.Rows, p.Key, p.Params, p.Warm = inputs, run.Key.With(i), kernel.Floats(p.Net.Size), s.Start != nil
		if copy(p.Params, s.Start); p.Warm && s.Stacked {
			eachSpan(s.Net, i, p.Net, func(whole, part network.Span) { copy(part.Of(p.Params), whole.Of(s.Start)) })
		}
		var filled bool
		if filled, err = fit(p); filled {
			done++
		}
		if p.Rows = nil; err != nil || done == len(parts) {
			break
		}
		// Left to its own pace, the collector would let two large layers' buffers add up.
		if inputs.Len()*inputs.Width() > 8<<20 {
			runtime.GC()
		}
		inputs = p.Encode(run, inputs)
	}
	switch {
	case done == 0 || err != nil && !run.Cancelled(err):
		return nil, err
	case !s.Stacked:
		return method.NewResult(s.Net, parts[0].Params, parts[0].Best), err
	}
	net, params := join(run, s.Net, parts[:done])
	return method.NewResult(net, params, descent.NewEvaluator(run.Pool, net, s.Loss).Mean(set, params)), err
}

// join makes one network of trained layers. After an interruption that is a
// shallower one than was asked for, since untrained layers would ruin it.
func join(run *driver.Run, net *network.Network, layers []*Part) (*network.Network, []float32) {
	if a, depth := net.Architecture, len(layers); depth < len(a.Hidden) {
		run.Note("only %d of %d layers were trained, so the code has %d values and not %d", depth, len(a.Hidden), a.Hidden[depth-1], net.Code())
		a.Hidden, a.CodeActivation = a.Hidden[:depth], a.Activation
		net, _ = network.New(a) // A part of a valid network is valid.
	}
	params := kernel.Floats(net.Size)
	for i, p := range layers {
		eachSpan(net, i, p.Net, func(whole, part network.Span) { copy(whole.Of(params), part.Of(p.Params)) })
	}
	return net, params
}

// eachSpan pairs the parameters of a stack's layer i with those of the one-layer network that trains it.
func eachSpan(stack *network.Network, i int, single *network.Network, pair func(whole, part network.Span)) {
	encoder, decoder := mirrored(stack, i)
	for k, layer := range []*network.Layer{encoder, decoder} {
		for j, p := range single.Layers[k].Op.Params() {
			pair(layer.Op.Params()[j].Span, p.Span)
		}
	}
}
