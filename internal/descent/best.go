package descent

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/internal/snapshot"
)

// A Selection says how [Best] chooses among trainers and their states.
type Selection struct {
	// Validation holds rows that are not trained on. Without any, the latest state is the best.
	Validation rows.Source
	// Loss, if not nil, takes the place of the objective's mean loss on those rows.
	Loss func(*Trainer) float64
	// Batch is about the number of rows that one step takes through the network.
	Batch int
	// Patience is the share of the budget after which a network that only overfits is stopped.
	Patience float64
	// Rollback takes a network whose loss has exploded back to its best state, and halves its rate.
	Rollback bool
	// AfterStep, if not nil, may change the trainers' parameters. It gets the first one's step.
	AfterStep func(s *Step, trainers []*Trainer, validate func(trainer int) float64)
}

// A Constraint is a Plugin that rules out some states of a network.
type Constraint interface {
	// Pending reports whether the network is yet to meet it.
	Pending() bool
	// Enforce makes params meet it at once.
	Enforce(params []float32)
}

func pending(t *Trainer) bool {
	return slices.ContainsFunc(t.Plugins, func(p Plugin) bool { c, ok := p.(Constraint); return ok && c.Pending() })
}

func enforce(t *Trainer) {
	for _, p := range t.Plugins {
		if c, ok := p.(Constraint); ok {
			c.Enforce(t.Params)
		}
	}
}

// Best runs trainers side by side as a phase, a batch each in every step, and
// leaves each one's best state in its Params. It returns the index and the loss
// of the best of them, or -1 if there is none yet.
func Best(run *driver.Run, phase driver.Phase, trainers []*Trainer, how Selection) (winner int, loss float64, err error) {
	scores := make([]float64, len(trainers))
	for i, t := range trainers {
		phase.Result = phase.Result.Nest(fmt.Sprint("network.", i), snapshot.State{}.With("parameters", t.Params).With("score", &scores[i]))
	}
	phase.Start = func() (driver.Loop, error) { return newBestLoop(run, trainers, scores, how), nil }
	filled, err := run.Drive(phase)
	if !filled {
		return -1, 0, err
	}
	return slices.Index(scores, slices.Min(scores)), slices.Min(scores), err
}

// A network whose training loss is above overfitted times its held-out loss may
// only be waiting for the rate to fall.
const overfitted = 0.8

type bestLoop struct {
	Selection
	threads
	run      *driver.Run
	trainers []*Trainer
	// By trainer: the best state so far and its loss, which is on the validation
	// rows or else on its last batch; and the losses of the last batch and check.
	best                   [][]float32
	scores, losses, checks []float64
	evaluators             []*Evaluator

	// checkEvery is the number of steps between looks at the validation rows, or 0 if there are none.
	checkEvery int
	// improved is the share of the budget that was spent when the best score last fell.
	improved float64

	spent     float64
	checking  bool
	stepTask  func(worker, i int)
	checkTask func(i int) float64
}

func newBestLoop(run *driver.Run, trainers []*Trainer, scores []float64, how Selection) *bestLoop {
	l := &bestLoop{
		Selection: how, threads: newThreads(run, trainers), run: run, trainers: trainers,
		scores: scores, losses: make([]float64, len(trainers)), checks: make([]float64, len(trainers)),
	}
	l.stepTask, l.checkTask = l.advance, l.check
	if how.Validation != nil && how.Validation.Len() > 0 {
		// Checks take a twentieth of the time. A power of two puts them on the learning curve.
		l.checkEvery = 1 << bits.Len(uint(max(8, 5*how.Validation.Len()/how.Batch)))
	}
	for i, t := range trainers {
		l.best, scores[i] = append(l.best, slices.Clone(t.Params)), math.Inf(1)
		if l.evaluators = append(l.evaluators, NewEvaluator(l.workspaces[0].engine.Pool(), t.Net, t.Objective.Loss)); l.checkEvery > 0 {
			l.check(i)
		}
	}
	return l
}

func (l *bestLoop) Step() (work driver.Report, err error) {
	before := slices.Min(l.scores)
	l.spent, l.checking = l.run.Spent(), l.checkEvery > 0 && (l.run.Step()+1)%l.checkEvery == 0
	l.pool.Run(len(l.trainers), l.stepTask)
	if l.AfterStep != nil {
		l.AfterStep(l.trainers[0].step, l.trainers, l.checkTask)
	}
	if work.Loss = lowest(l.losses); !kernel.Finite(work.Loss) {
		return work, ErrDiverged
	}
	for _, t := range l.trainers {
		evaluations, gradients := t.Estimator.Cost()
		work.Evaluations, work.Gradients = work.Evaluations+evaluations, work.Gradients+gradients
	}
	if !l.checking {
		return work, nil
	}
	if work.HeldOut = lowest(l.checks); slices.Min(l.scores) < before || !kernel.Finite(before) {
		l.improved = l.spent
	} else if l.spent-l.improved > l.Patience && work.Loss < overfitted*work.HeldOut {
		work.Stop = "converged"
	}
	return work, nil
}

// lowest passes over NaN, and is infinite if there is nothing else.
func lowest(losses []float64) float64 {
	least := math.Inf(1)
	for _, loss := range losses {
		if loss < least {
			least = loss
		}
	}
	return least
}

func (l *bestLoop) advance(worker, i int) {
	if l.losses[i] = l.trainers[i].advance(l.workspaces[worker], l.run.Step(), l.spent).Reconstruction; !l.checking {
		return
	}
	const exploded = 4
	if t := l.trainers[i]; !(l.check(i) <= exploded*l.scores[i]) && l.Rollback {
		t.restart(l.best[i])
	}
}

// check keeps a trainer's present state if it is its best so far, and returns its loss.
func (l *bestLoop) check(i int) float64 {
	switch t := l.trainers[i]; {
	case l.checkEvery == 0:
		l.checks[i], l.scores[i] = l.losses[i], math.Inf(1)
	case l.Loss != nil:
		l.checks[i] = l.Loss(t)
	default:
		l.checks[i] = l.evaluators[i].Mean(l.Validation, t.Params)
	}
	if l.checks[i] < l.scores[i] && !pending(l.trainers[i]) {
		l.scores[i] = l.checks[i]
		copy(l.best[i], l.trainers[i].Params)
	}
	return l.checks[i]
}

func (l *bestLoop) State() snapshot.State {
	state := snapshot.State{}.With("improved", &l.improved)
	for i, t := range l.trainers {
		own := snapshot.State{}.With("best", l.best[i]).With("score", &l.scores[i]).With("loss", &l.losses[i])
		state = state.Nest(fmt.Sprint("network.", i), append(own, t.state()...))
	}
	return state
}

func (l *bestLoop) Finish(bool) (driver.Report, error) {
	for i, t := range l.trainers {
		enforce(t)
		l.check(i)
		copy(t.Params, l.best[i])
	}
	if !kernel.Finite(slices.Min(l.scores)) {
		return driver.Report{}, ErrDiverged
	}
	return driver.Report{}, nil
}
