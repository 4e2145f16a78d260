package train

import (
	"context"
	"fmt"
	"math"
	"runtime"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
)

// A target is one network for a method to fit: the whole autoencoder, or one
// layer of a stack with its mirror.
type target struct {
	name  string
	net   *network.Network
	loss  network.Loss
	share float64 // of the method's work
	parts int     // the number of targets in the run
	rows  kernel.Matrix
	key   random.Key
	// params receives the result. If warm, it also holds the start.
	params []float32
	warm   bool
	// best receives the result's loss.
	best float64
}

// targets lists the networks that are fitted in turn, without rows or parameters.
func (j *job) targets() []*target {
	if !j.stacked() {
		return []*target{{name: "training", net: j.net, loss: j.cfg.loss(), share: 1, parts: 1}}
	}
	depth := len(j.net.Hidden)
	targets, total := make([]*target, depth), 0.0
	for i := range targets {
		encoder, decoder := mirrored(j.net, i)
		net, _ := network.New(network.Architecture{ // A part of a valid network is valid.
			Inputs: decoder.Width, Hidden: []int{encoder.Width}, Tied: j.net.Tied,
			Activation: encoder.Activation, CodeActivation: encoder.Activation, OutputActivation: decoder.Activation,
		})
		targets[i] = &target{name: fmt.Sprintf("layer %d of %d", i+1, depth), net: net, loss: j.cfg.loss(), parts: depth}
		if j.cfg.loss() == network.BCE && decoder.Activation != network.Sigmoid {
			targets[i].loss = network.MSE
		}
		total += float64(net.Size)
	}
	for _, t := range targets {
		t.share = float64(t.net.Size) / total
	}
	return targets
}

// mirrored returns encoder layer i and the decoder layer that undoes it.
func mirrored(net *network.Network, i int) (encoder, decoder *network.Layer) {
	return &net.Layers[i], &net.Layers[net.OutputLayer()-i]
}

// phase returns the phase of fitting t, which lacks its limit and its loop.
func (t *target) phase(r *run) phase {
	p := phase{name: t.name, lossName: t.loss.String(), share: t.share, result: []any{t.params, &t.best}}
	if r.cfg.LossFunc != nil {
		p.lossName = customLoss
	}
	return p
}

// fitNetwork trains r.net with fit, as a whole or one layer at a time.
func (r *run) fitNetwork(fit func(*run, *target) (bool, error)) ([]model.Member, error) {
	targets, rows := r.targets(), r.data.rows
	var err error
	done := 0
	for i, t := range targets {
		t.rows, t.key, t.params, t.warm = rows, r.key.With(i), kernel.Floats(t.net.Size), r.from != nil
		r.inherit(t, i)
		var filled bool
		if filled, err = fit(r, t); filled {
			done++
		}
		if err != nil {
			break
		}
		if done < len(targets) {
			releaseAfter(t)
			rows = encode(r.pool, t.net, t.params, rows)
		}
		t.rows = kernel.Matrix{}
	}
	if done == 0 || err != nil && !r.cancelledBy(err) {
		return nil, err
	}
	if !r.stacked() {
		r.loss = targets[0].best
		return []model.Member{{Architecture: r.net.Architecture, Parameters: targets[0].params}}, err
	}
	return []model.Member{r.stack(targets[:done])}, err
}

// releaseAfter collects a large layer's buffers before the next layer makes
// its own. Left to its own pace, the collector would let both add up.
func releaseAfter(t *target) {
	const manyValues = 8 << 20
	if len(t.rows.Data) > manyValues {
		runtime.GC()
	}
}

// inherit gives target i its part of the earlier model's parameters.
func (r *run) inherit(t *target, i int) {
	switch {
	case t.warm && r.stacked():
		eachSpan(r.net, i, t.net, func(whole, part network.Span) { copy(part.Of(t.params), whole.Of(r.inheritedParameters())) })
	case t.warm:
		copy(t.params, r.inheritedParameters())
	}
}

// stack joins trained layers into one network. After an interruption that is
// a shallower one than was asked for, since untrained layers would ruin it.
func (r *run) stack(layers []*target) model.Member {
	a := r.net.Architecture
	if depth := len(layers); depth < len(a.Hidden) {
		a.Hidden, a.CodeActivation = a.Hidden[:depth], a.Activation
		r.note("only %d of %d layers were trained, so the code has %d values and not %d", depth, len(r.net.Hidden), a.Code(), r.net.Code())
	}
	net, _ := network.New(a) // A part of a valid network is valid.
	params := kernel.Floats(net.Size)
	for i, t := range layers {
		eachSpan(net, i, t.net, func(whole, part network.Span) { copy(whole.Of(params), part.Of(t.params)) })
	}
	losses, _ := meanLosses(context.Background(), r.pool, net, r.cfg.loss(), r.data.rows, params) // Only a context fails it.
	r.loss = losses[0]
	return model.Member{Architecture: net.Architecture, Parameters: params}
}

// eachSpan pairs the parameters of a stack's layer i with those of the
// one-layer network that trains it.
func eachSpan(stack *network.Network, i int, single *network.Network, pair func(whole, part network.Span)) {
	encoder, decoder := mirrored(stack, i)
	for k, layer := range []*network.Layer{encoder, decoder} {
		pair(layer.Connections[0].Span, single.Layers[k].Connections[0].Span)
		pair(layer.Bias, single.Layers[k].Bias)
	}
}

// drawWeights fills the weights of params uniformly within ±√(6/(inputs+outputs+1)),
// and leaves the biases alone.
func drawWeights(net *network.Network, params []float32, key random.Key) {
	for i, layer := range net.Layers {
		for k, c := range layer.Connections {
			if reach := float32(math.Sqrt(6 / float64(c.Inputs+c.Outputs+1))); !c.Shared {
				kernel.Uniform(c.Of(params), key.With(i, k), -reach, reach)
			}
		}
	}
}
