package descent

import (
	"fmt"

	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/snapshot"
)

// An Ensemble is trainers that are all kept, each in its latest state.
type Ensemble struct {
	Trainers []*Trainer
	// Batches, if not nil, holds how many each trainer takes in one step of the phase.
	Batches []int
	// Report, if not nil, amends a step's report, which has the mean loss and all the work.
	Report func(driver.Report) driver.Report
}

// Latest runs an ensemble as a phase. filled is as in [driver.Run.Drive].
func Latest(run *driver.Run, phase driver.Phase, e Ensemble) (filled bool, err error) {
	for i, t := range e.Trainers {
		phase.Result = phase.Result.With(fmt.Sprint("network.", i, ".parameters"), t.Params)
	}
	phase.Start = func() (driver.Loop, error) {
		l := &latestLoop{Ensemble: e, threads: newThreads(run, e.Trainers), run: run, losses: make([]network.Totals, len(e.Trainers))}
		l.stepTask = l.advance
		return l, nil
	}
	return run.Drive(phase)
}

type latestLoop struct {
	Ensemble
	threads
	run      *driver.Run
	losses   []network.Totals // of each trainer's last batch
	spent    float64
	stepTask func(worker, i int)
}

func (l *latestLoop) batches(trainer int) int {
	if l.Batches == nil {
		return 1
	}
	return l.Batches[trainer]
}

func (l *latestLoop) Step() (work driver.Report, err error) {
	l.spent = l.run.Spent()
	l.pool.Run(len(l.Trainers), l.stepTask)
	for i, t := range l.Trainers {
		loss := l.losses[i].Reconstruction
		if t.Objective.ClassScale != 0 {
			loss = l.losses[i].Classification
		}
		if !finite(l.losses[i]) {
			return work, ErrDiverged
		}
		evaluations, gradients := t.Estimator.Cost()
		work.Loss += loss / float64(len(l.Trainers))
		work.Evaluations, work.Gradients = work.Evaluations+l.batches(i)*evaluations, work.Gradients+l.batches(i)*gradients
	}
	if l.Report != nil {
		work = l.Report(work)
	}
	return work, nil
}

func (l *latestLoop) advance(worker, i int) {
	for batch := range l.batches(i) {
		l.losses[i] = l.Trainers[i].advance(l.workspaces[worker], l.run.Step()*l.batches(i)+batch, l.spent)
	}
}

func (l *latestLoop) State() (state snapshot.State) {
	for i, t := range l.Trainers {
		state = state.Nest(fmt.Sprint("network.", i), t.state())
	}
	return state
}

func (l *latestLoop) Finish(bool) (driver.Report, error) {
	for _, t := range l.Trainers {
		enforce(t)
	}
	return driver.Report{}, nil
}
