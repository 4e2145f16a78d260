package train

import (
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
)

// A recipe says how a learner takes its steps.
type recipe struct {
	rate, decay  float64
	batch        int
	noise, shift float64
	// whitening is the power of the inputs' covariance that gradients are divided by; 0 is plain AdamW.
	whitening float64
	keepZeros bool
	// objective holds the weights of one row.
	objective network.Objective
}

const (
	// The rate rises over the first warmUp of the budget, and falls to zero over the last coolDown.
	warmUp, coolDown = 0.05, 0.9
	// Images stay in place from settled on, so that training ends on the rows as they are.
	settled = 0.92
	// A bypass starts at PCA's answer, which full steps would blur.
	bypassRate = 0.1
)

// schedule returns the share of the largest rate for a step, before which spent of the budget is used.
func schedule(step int, spent float64) float64 {
	after := spent * float64(step+1) / float64(max(step, 1))
	return min(1, max(after/warmUp, 0.01), (1-spent)/coolDown)
}

// A learner takes one network down the gradient, a batch at a time.
type learner struct {
	recipe
	net    *network.Network
	params []float32
	feeder *feeder

	gradient, first, second []float32 // the last two are Adam's moments
	whiteners               []*whitener
	wiring                  *wiring // nil unless it is to make the network sparse

	pass   *network.Pass
	pool   *parallel.Pool
	pieces []piece
	update kernel.AdamUpdate
	// updateTask is bound once, because binding allocates.
	updateTask func(worker, i int)
}

// A piece is a part of the parameters that one thread updates.
type piece struct {
	network.Span
	bias, bypass bool
}

// learnerBytes is about the memory of a learner, its best state and its passes.
func learnerBytes(net *network.Network, batch int) float64 {
	const vectors = 8
	return vectors*4*float64(net.Size) + 2*float64(net.PassBytes(batch)) + float64(net.PassBytes(blockRows))
}

// newLearner takes over params.
func newLearner(net *network.Network, params []float32, how recipe, f *feeder, engine *kernel.Engine) *learner {
	l := &learner{
		recipe: how, net: net, params: params, feeder: f, pass: network.NewPass(net, engine), pool: engine.Pool(),
		gradient: kernel.Floats(net.Size), first: kernel.Floats(net.Size), second: kernel.Floats(net.Size),
	}
	l.updateTask = l.updatePiece
	for _, layer := range net.Layers {
		l.addPieces(piece{Span: layer.Bias, bias: true})
		for i, c := range layer.Connections {
			if !c.Shared {
				l.addPieces(piece{Span: c.Span, bypass: i > 0})
			}
		}
	}
	if how.whitening > 0 {
		l.whiteners = newWhiteners(net, l.pool, f.key.With(basisStream))
	}
	return l
}

func (l *learner) addPieces(whole piece) {
	const length = 16 << 10
	for at := 0; at < whole.Len; at += length {
		part := whole
		part.Span = network.Span{Start: whole.Start + at, Len: min(length, whole.Len-at)}
		l.pieces = append(l.pieces, part)
	}
}

// learn takes one step, and returns the batch's losses before it, per row.
func (l *learner) learn(step int, spent float64) network.Totals {
	shift := l.shift
	if spent >= settled {
		shift = 0
	}
	batch, rows := l.feeder.feed(step, shift, l.noise)
	objective := l.objective
	objective.Scale /= float32(rows)
	objective.ClassScale /= float32(rows)
	totals := l.pass.Forward(l.params, batch, objective)
	totals.Reconstruction -= discount(l.pass, l.feeder.batchRepeats, objective.Scale)
	totals.Reconstruction /= float64(rows)
	totals.Classification /= float64(rows)
	if !kernel.Finite(totals.Reconstruction + totals.Classification) {
		return totals
	}
	l.pass.Backward(l.params, l.gradient, false)
	if l.wiring != nil {
		l.rewire(step, spent)
	}
	if power := l.whiteningPower(); power > 0 {
		for _, w := range l.whiteners {
			w.whiten(l.gradient, l.pass, step, power)
		}
	}
	l.update = kernel.AdamUpdate{
		Update: kernel.Update{Rate: float32(l.rate * schedule(step, spent)), Decay: float32(l.decay), KeepZeros: l.keepZeros},
		Beta1:  0.9, Beta2: 0.99, Epsilon: 1e-9, Step: step + 1,
	}
	l.pool.Run(len(l.pieces), l.updateTask)
	return totals
}

func (l *learner) updatePiece(_, i int) {
	p, update := l.pieces[i], l.update
	switch {
	case p.bias:
		update.Decay, update.KeepZeros = 0, false
	case p.bypass:
		update.Decay, update.Rate = 0, bypassRate*update.Rate
	}
	kernel.Adam(p.Of(l.params), p.Of(l.gradient), p.Of(l.first), p.Of(l.second), update)
}

func (l *learner) state() []any {
	state := append([]any{l.params, l.first, l.second}, l.wiring.state()...)
	for _, w := range l.whiteners {
		state = append(state, w.state()...)
	}
	return state
}

// startOutputsAtMean sets the output biases so that an untrained network answers about the mean row.
func startOutputsAtMean(net *network.Network, params []float32, rows kernel.Matrix) {
	const enough = 4096
	bias, count := net.Layers[net.OutputLayer()].Bias.Of(params), min(rows.Rows, enough)
	for i := range count {
		kernel.Axpy(bias, 1/float32(count), rows.Row(i*rows.Rows/count))
	}
	if net.OutputActivation == network.Sigmoid {
		kernel.Clamp(bias, 1e-3, 1-1e-3)
		for i, p := range bias {
			bias[i] = float32(math.Log(float64(p / (1 - p))))
		}
	}
}
