package train

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/training"
)

// A run is one call of Train.
//
// A method is straight-line code that hands each of its long loops to
// run.drive as a phase. A resumed run executes that code again from the top:
// drive gives finished phases their results back without running them, and
// restores the phase that was under way. So the code between phases must be
// deterministic, and should be quick.
type run struct {
	*job
	tally
	ctx  context.Context
	key  random.Key
	pool *parallel.Pool
	// validation has no rows unless the caller gave some.
	data, validation sample

	// portion is the share of the whole run that the phases now being driven
	// divide among themselves, and behind the share that earlier phases took.
	portion, behind float64
	current         *phase
	// spoilt says that a step was given up halfway, so that its state cannot be saved.
	spoilt bool
	// loss is the finished model's training loss. The method sets it.
	loss float64
	// heldOut lists the rows of data that the finished model was not trained on,
	// and evidence what else the method has for calibrating anomaly scores.
	heldOut  []int
	evidence model.Evidence

	started    time.Time // moved back on resuming, by the time already spent
	lastReport time.Duration
	checkpoints
}

// tally is the part of a run that a checkpoint holds beside a phase's state.
type tally struct {
	Phase       int                   `json:"phase"` // finished phases
	Step        int                   `json:"step"`  // finished steps of the current phase
	Ended       string                `json:"ended"` // why the current phase takes no more steps
	PhaseStart  time.Duration         `json:"phase_start"`
	Steps       int                   `json:"steps"` // finished steps of all phases
	Evaluations int64                 `json:"evaluations"`
	Gradients   int64                 `json:"gradients"`
	Stop        string                `json:"stop"` // why the last budgeted phase ended
	Notes       []string              `json:"notes"`
	Curve       []training.CurvePoint `json:"curve"`
}

// A phase is one loop of a run, such as the generations of one layer.
type phase struct {
	name     string
	lossName string
	share    float64 // of run.portion, for progress and for a time budget
	limit    limit
	// aside marks a phase that is no part of the learning curve or the budget.
	aside bool
	// result lists what outlives the phase, in the forms that snapshot.Write takes.
	result []any
	// start allocates the loop. It is not called for a phase that a checkpoint
	// holds as finished.
	start func() (loop, error)
}

// A loop is a phase under way.
type loop interface {
	// step takes step number run.Step, counted from 0. A long step may give up
	// with the context's error. It then leaves its state unchanged, or sets run.spoilt.
	step() (report, error)
	// state lists everything that steps change, in the forms that snapshot.Write takes.
	state() []any
	// finish fills the phase's result with the best so far. It follows at least
	// one step. Like step it may give up, and is then called again in a hurry,
	// when it must be quick and ignore the context. Only if it reports
	// evaluations is its report added to the curve.
	finish(hurry bool) (report, error)
}

// A report tells of one step.
type report struct {
	loss, heldOut          float64
	evaluations, gradients int
	// stop, if not empty, is a reason to end the phase before its limit.
	stop string
}

const (
	reportInterval = 50 * time.Millisecond
	// The curve keeps steps whose numbers have this many significant bits or
	// fewer: 16 for each doubling, and the same ones in every run.
	curveBits = 5
)

// drive runs a phase to its end. When the context is cancelled it saves a
// checkpoint and returns the context's error; filled says whether the phase's
// result is usable all the same.
func (r *run) drive(p phase) (filled bool, err error) {
	r.current = &p
	if r.replaying() {
		return true, r.replayResult()
	}
	l, err := p.start()
	if err != nil {
		return false, err
	}
	if err := r.enter(l); err != nil {
		return false, err
	}
	last, err := r.takeSteps(l)
	if err == nil {
		var closing report
		if closing, err = l.finish(false); err == nil {
			return true, r.leave(last, closing)
		}
	}
	if !r.cancelledBy(err) {
		return false, err
	}
	return r.interrupt(l)
}

func (r *run) takeSteps(l loop) (last report, err error) {
	now := r.elapsed()
	last.loss = math.NaN()
	for r.Ended == "" {
		if err := r.ctx.Err(); err != nil {
			return last, err
		}
		if now >= r.nextSave {
			if err := r.save(l); err != nil {
				return last, err
			}
			now = r.elapsed()
		}
		if last, err = l.step(); err != nil {
			return last, err
		}
		took := r.elapsed() - now
		now += took
		r.Step++
		r.Ended = r.reasonToEnd(last, now+took)
		r.count(last, r.Ended != "" || bits.Len(uint(r.Step))-bits.TrailingZeros(uint(r.Step)) <= curveBits)
		if r.Step == 1 || now-r.lastReport >= reportInterval {
			r.report(last.loss, r.spent())
		}
	}
	return last, nil
}

// reasonToEnd is given the time at which one more step would be over.
func (r *run) reasonToEnd(last report, next time.Duration) string {
	switch limit := r.current.limit; {
	case last.stop != "":
		return last.stop
	case limit.steps > 0 && r.Step >= limit.steps:
		return limit.budget
	case r.cfg.Time > 0 && next > r.deadline():
		return "time"
	}
	return ""
}

// count adds a report's work to the tally and, if plot, its loss to the curve.
func (r *run) count(work report, plot bool) {
	r.Evaluations += int64(work.evaluations)
	r.Gradients += int64(work.gradients)
	if plot && !r.current.aside && kernel.Finite(work.loss) && kernel.Finite(work.heldOut) {
		r.Curve = append(r.Curve, training.CurvePoint{
			Stage: r.Phase, Generation: r.Step, Evaluations: r.Evaluations, Gradients: r.Gradients,
			Loss: work.loss, HeldOut: work.heldOut,
		})
	}
}

// leave closes the current phase.
func (r *run) leave(last, closing report) error {
	if closing.evaluations > 0 {
		r.count(closing, true)
		last = closing
	}
	if kernel.Finite(last.loss) {
		r.report(last.loss, 1)
	}
	if !r.current.aside {
		r.Stop, r.Steps = r.Ended, r.Steps+r.Step
	}
	r.Phase, r.Step, r.Ended, r.PhaseStart = r.Phase+1, 0, "", r.elapsed()
	r.behind += r.portion * r.current.share
	return r.keepResult()
}

// interrupt saves the phase for a resume, and then takes its best so far.
func (r *run) interrupt(l loop) (filled bool, err error) {
	// A checkpoint of no work would only stand in the way of a fresh start.
	if !r.spoilt && r.Phase+r.Step > 0 {
		if err := r.save(l); err != nil {
			r.say("%v", err) // The model so far matters more.
		}
	}
	if r.Step > 0 || r.spoilt {
		_, err = l.finish(true)
		filled = err == nil
	}
	r.Steps += r.Step
	return filled, r.ctx.Err()
}

// spent is the share of the current phase's budget that is used, from 0 to 1.
// Schedules follow it. It consults the clock only under a time budget.
func (r *run) spent() float64 {
	share := 0.0
	if steps := r.current.limit.steps; steps > 0 {
		share = float64(r.Step) / float64(steps)
	}
	if r.cfg.Time > 0 {
		share = max(share, float64(r.elapsed()-r.PhaseStart)/float64(max(r.deadline()-r.PhaseStart, 1)))
	}
	return min(share, 1)
}

// deadline is when the current phase's part of a time budget is over.
func (r *run) deadline() time.Duration {
	return time.Duration(float64(r.cfg.Time) * (r.behind + r.portion*r.current.share))
}

// overdue reports whether the deadline has passed. A long step then ends with the work that it has done.
func (r *run) overdue() bool { return r.cfg.Time > 0 && r.elapsed() > r.deadline() }

func (r *run) elapsed() time.Duration { return time.Since(r.started) }

// report passes progress on, with the given share of the current phase done.
func (r *run) report(loss, spent float64) {
	r.lastReport = r.elapsed()
	// Only the end of the whole run is reported as 1.
	r.tell(r.current.name, r.current.lossName, loss, r.Step, min(r.behind+r.portion*r.current.share*spent, 0.999))
}

func (r *run) tell(phase, lossName string, loss float64, step int, done float64) {
	if r.cfg.Progress != nil {
		r.cfg.Progress(Progress{
			Phase: phase, Done: done, Step: step, Loss: loss, LossName: lossName,
			Evaluations: r.Evaluations, Gradients: r.Gradients, Elapsed: r.elapsed(),
		})
	}
}

// note tells the user something about the model, and keeps it in the model.
func (r *run) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
	r.say(format, args...)
}

// say tells the user something about this process, which the model must not hold.
func (r *run) say(format string, args ...any) {
	if r.cfg.Progress != nil {
		r.cfg.Progress(Progress{Note: fmt.Sprintf(format, args...)})
	}
}

// engine returns a new engine at the run's precision, for training steps.
// Reported errors come from a float32 engine.
func (r *run) engine() *kernel.Engine {
	if r.cfg.Precision == "f32" || !kernel.PrefersBFloat16() {
		return kernel.NewEngine(r.pool, kernel.Float32)
	}
	return kernel.NewEngine(r.pool, kernel.BFloat16)
}
