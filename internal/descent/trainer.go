// Package descent is the one mini-batch trainer: AdamW (Loshchilov and Hutter
// 2019) on the batches of any rows.Source. The source of the gradient plugs in
// as an [Estimator], and whatever changes the gradient as a [Plugin].
//
// Two loops hand trainers to the driver: [Best] keeps the state that does best
// on validation rows, and [Latest] the last one.
package descent

import (
	"cmp"
	"errors"
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/internal/snapshot"
)

// ErrDiverged ends a run whose steps are too large.
var ErrDiverged = errors.New("training diverged, and every loss is NaN or infinite; lower the step with `set=rate=N`, or scale the data")

// The random streams of a trainer, under its key.
const (
	samplerStream = -3 - iota
	batchStream
	whiteningStream
	_
	crossoverStream
)

// Epochs returns a trainer's usual sampler, which divides batches of up to the given size evenly among the lists of rows.
func Epochs(key random.Key, batch int, lists ...[]int) rows.Sampler {
	samplers := make([]rows.Sampler, len(lists))
	for i, list := range lists {
		samplers[i] = rows.Epochs(key.With(samplerStream, i), list, kernel.CeilDiv(batch, len(lists)))
	}
	return rows.Mix(samplers...)
}

// A Trainer takes one network down the gradient, a batch at a time.
type Trainer struct {
	Net *network.Network
	// Params holds the start, and is changed in place.
	Params  []float32
	Key     random.Key
	Source  rows.Source
	Sampler rows.Sampler
	// Objective holds the weights of one row.
	Objective network.Objective

	Rate, Decay float64
	// Schedule gives the share of Rate for a step, before which spent of the
	// budget is used. Nil means [WarmUpAndCoolDown].
	Schedule func(step int, spent float64) float64
	// Epsilon is Adam's. Zero means 1e-9.
	Epsilon float32
	// KeepZeros treats weights of zero as missing connections.
	KeepZeros bool
	// Estimator finds the gradient. Nil means [Backpropagation].
	Estimator Estimator
	Plugins   []Plugin

	first, second []float32 // Adam's moments
	halvings      int64     // of the rate
	pieces        []piece
	halves        *halves // nil unless it has two threads to itself
	step          *Step   // the latest
	update        kernel.AdamUpdate
	// updateTask is bound once, because binding allocates.
	updateTask func(worker, i int)
}

// A Step is a trainer's step under way.
type Step struct {
	rows.Draw
	// Number counts the trainer's steps from 0.
	Number           int
	Net              *network.Network
	Params, Gradient []float32
	Batch            *network.Batch
	// Objective is scaled to the mean over the batch's rows.
	Objective network.Objective
	Engine    *kernel.Engine
	Pass      *network.Pass
}

// An Estimator is a source of gradients.
type Estimator interface {
	// Estimate returns the objective's sums on the step's batch and, if they are
	// finite, sets the step's gradient.
	Estimate(*Step) network.Totals
	// Operand returns, after Estimate, the rows that parameter i of a layer multiplied.
	Operand(s *Step, layer, i int) kernel.Matrix
	// Cost returns what one Estimate counts for in a budget.
	Cost() (evaluations, gradients int)
}

// A Plugin changes each step's gradient, or its parameters, before the update.
type Plugin interface {
	Apply(*Step, Estimator)
	// State lists what it carries from step to step.
	State() snapshot.State
}

// WarmUpAndCoolDown rises over the first 5% of the budget, and falls to zero over the last 90%.
func WarmUpAndCoolDown(step int, spent float64) float64 {
	const warmUp, coolDown = 0.05, 0.9
	after := spent * float64(step+1) / float64(max(step, 1))
	return min(1, max(after/warmUp, 0.01), (1-spent)/coolDown)
}

// Bytes is about the memory of a trainer of net, with its best state and its passes.
func Bytes(net *network.Network, batch int) float64 {
	const vectors = 8
	return vectors*4*float64(net.Size) + 2*float64(network.PassBytes(net, batch)) + float64(network.PassBytes(net, net.BlockRows(rows.BlockRows)))
}

// A piece is a part of the parameters that one thread updates.
type piece struct {
	network.Span
	role network.Role
}

// start allocates what steps need.
func (t *Trainer) start() {
	const longest = 16 << 10
	t.first, t.second, t.updateTask = kernel.Floats(t.Net.Size), kernel.Floats(t.Net.Size), t.updatePiece
	if t.Schedule == nil {
		t.Schedule = WarmUpAndCoolDown
	}
	if t.Estimator == nil {
		t.Estimator = Backpropagation{}
	}
	t.pieces = nil
	for _, p := range t.Net.Params() {
		if p.Role == network.Bias && t.Decay == 0 && !t.KeepZeros {
			p.Role = network.Weight // It is treated alike, and fewer pieces are quicker.
		}
		if last := len(t.pieces) - 1; last >= 0 && t.pieces[last].role == p.Role {
			p.Start, p.Len, t.pieces = t.pieces[last].Start, t.pieces[last].Len+p.Len, t.pieces[:last]
		}
		for _, span := range p.Cut(longest) {
			t.pieces = append(t.pieces, piece{span, p.Role})
		}
	}
}

// estimate finds the gradient on the listed rows, and their losses: the
// reconstruction's per value, and the classification's per row.
func (t *Trainer) estimate(w *workspace, number int, draw rows.Draw, list []int) (*Step, network.Totals) {
	s := &w.step
	*s = Step{
		Draw: draw, Number: number, Net: t.Net, Params: t.Params,
		Gradient: kernel.Resize(&w.gradient, t.Net.Size), Batch: &w.batch, Objective: t.Objective, Engine: w.engine, Pass: w.pass(t.Net),
	}
	w.gather(t.Source, list, draw)
	count := w.batch.Input.Rows
	s.Objective.Scale /= float32(count)
	s.Objective.ClassScale /= float32(count)
	totals := t.Estimator.Estimate(s)
	totals.Reconstruction /= w.batch.Values()
	totals.Classification /= float64(count)
	return s, totals
}

// advance takes one step, and returns the batch's losses before it.
func (t *Trainer) advance(w *workspace, number int, spent float64) (totals network.Totals) {
	draw, list := rows.Draw{Key: t.Key.With(batchStream, number), Spent: spent}, t.Sampler.Rows(number)
	if t.halves.suit(len(list)) {
		t.step, totals = t.halves.estimate(number, draw, list)
	} else {
		t.step, totals = t.estimate(w, number, draw, list)
	}
	if !finite(totals) {
		return totals
	}
	for _, plugin := range t.Plugins {
		plugin.Apply(t.step, t.Estimator)
	}
	t.update = kernel.AdamUpdate{
		Update: kernel.Update{Rate: float32(math.Ldexp(t.Rate*t.Schedule(number, spent), -int(t.halvings))), Decay: float32(t.Decay), KeepZeros: t.KeepZeros},
		Beta1:  0.9, Beta2: 0.99, Epsilon: cmp.Or(t.Epsilon, 1e-9), Step: number + 1,
	}
	t.step.Engine.Pool().Run(len(t.pieces), t.updateTask)
	return totals
}

// restart goes on from other parameters, at half the rate.
func (t *Trainer) restart(params []float32) {
	copy(t.Params, params)
	clear(t.first)
	clear(t.second)
	t.halvings++
}

func finite(t network.Totals) bool { return kernel.Finite(t.Reconstruction + t.Classification) }

func (t *Trainer) updatePiece(_, i int) {
	// A bypass starts at a linear model's answer, which full steps would blur.
	const bypassRate = 0.1
	p, update := t.pieces[i], t.update
	switch p.role {
	case network.Bias:
		update.Decay, update.KeepZeros = 0, false
	case network.Bypass:
		update.Decay, update.Rate = 0, bypassRate*update.Rate
	}
	kernel.Adam(p.Of(t.Params), p.Of(t.step.Gradient), p.Of(t.first), p.Of(t.second), update)
}

func (t *Trainer) state() snapshot.State {
	state := snapshot.State{}.With("parameters", t.Params).With("first-moment", t.first).With("second-moment", t.second).With("halvings", &t.halvings)
	for _, plugin := range t.Plugins {
		state = append(state, plugin.State()...)
	}
	return state
}
