package driver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/training"
)

// A Run is one training, from its first phase to its last.
type Run struct {
	Context context.Context
	// Key is the root of all random streams.
	Key  random.Key
	Pool *parallel.Pool

	budget      time.Duration
	precision   kernel.Precision
	progress    func(training.Progress)
	checkpoints *Checkpoints

	tally   Tally
	current Phase
	// stage is the share of the whole run that the phases now being driven
	// divide among themselves, and behind the share that earlier phases took.
	stage, behind float64
	started       time.Time // moved back on resuming, by the time already spent
	lastReport    time.Duration
	nextSave      time.Duration
	saveFailed    bool
}

// NewRun starts the clock and the threads of a run, which must be closed. checkpoints may be nil.
func NewRun(ctx context.Context, c *training.Config, checkpoints *Checkpoints) *Run {
	r := &Run{
		Context: ctx, Key: random.NewKey(c.Seed), Pool: parallel.NewPool(c.Threads),
		budget: c.Time, precision: kernel.Float32, progress: c.Progress, checkpoints: checkpoints, stage: 1, started: time.Now(),
	}
	if c.Precision != "f32" && kernel.PrefersBFloat16() {
		r.precision = kernel.BFloat16
	}
	r.nextSave = checkpoints.after(0)
	return r
}

// Close stops the run's threads.
func (r *Run) Close() { r.Pool.Close() }

// Engine returns a new engine at the run's precision, for training steps.
// Reported errors come from a float32 engine.
func (r *Run) Engine() *kernel.Engine { return kernel.NewEngine(r.Pool, r.precision) }

// Tally returns the work so far.
func (r *Run) Tally() Tally { return r.tally }

// Step returns the number of the current phase's finished steps.
func (r *Run) Step() int { return r.tally.Step }

// Stage gives the next phases a share of the whole run to divide.
func (r *Run) Stage(share float64) { r.stage = share }

// Cancelled reports whether err is the cancellation of the run's context.
func (r *Run) Cancelled(err error) bool { return err != nil && errors.Is(err, r.Context.Err()) }

const (
	reportInterval = 50 * time.Millisecond
	// The curve keeps steps whose numbers have this many significant bits or
	// fewer: 16 for each doubling, and the same ones in every run.
	curveBits = 5
)

// Drive runs a phase to its end. When the context is cancelled it saves a
// checkpoint and returns the context's error; filled says whether the phase's
// result is usable all the same.
func (r *Run) Drive(p Phase) (filled bool, err error) {
	r.current = p
	if r.checkpoints.holdsResult(r.tally.Phase) {
		return true, errors.Join(r.checkpoints.restore(p.Result), r.nextPhase())
	}
	loop, err := p.Start()
	if err == nil {
		err = r.enter(loop)
	}
	if err != nil {
		return false, err
	}
	last, err := r.takeSteps(loop)
	if err == nil {
		var closing Report
		if closing, err = loop.Finish(false); err == nil {
			return true, r.leave(last, closing)
		}
	}
	if !r.Cancelled(err) {
		return false, err
	}
	return r.interrupt(loop, last.Spoilt), r.Context.Err()
}

// enter restores the phase that a checkpoint holds as under way.
func (r *Run) enter(loop Loop) error {
	if !r.checkpoints.Resuming() {
		r.tally.PhaseStart = r.elapsed()
		return nil
	}
	stored := r.checkpoints.stored
	if err := r.checkpoints.restore(loop.State()); err != nil {
		return err
	}
	r.checkpoints.Close()
	r.tally, r.started, r.nextSave = stored.Tally, time.Now().Add(-stored.Elapsed), r.checkpoints.after(stored.Elapsed)
	if stored.Kernels != kernel.Family() {
		r.Say("the checkpoint was made with %s kernels and this machine uses %s, so the model's bytes may differ from an unbroken run's", stored.Kernels, kernel.Family())
	}
	r.Say("resuming %s after step %d", r.current.Name, r.tally.Step)
	return nil
}

func (r *Run) takeSteps(loop Loop) (last Report, err error) {
	t, now := &r.tally, r.elapsed()
	last.Loss = math.NaN()
	for t.Ended == "" {
		if err := r.Context.Err(); err != nil {
			return last, err
		}
		if now >= r.nextSave {
			r.save(loop)
			now = r.elapsed()
		}
		if last, err = loop.Step(); err != nil {
			return last, err
		}
		took := r.elapsed() - now
		now += took
		t.Step++
		t.Ended = r.reasonToEnd(last, now+took)
		r.count(last, t.Ended != "" || bits.Len(uint(t.Step))-bits.TrailingZeros(uint(t.Step)) <= curveBits)
		if t.Step == 1 || now-r.lastReport >= reportInterval {
			r.report(last.Loss, r.Spent())
		}
	}
	return last, nil
}

// save writes a checkpoint. If it fails, the work in memory still stands, so training goes on.
func (r *Run) save(loop Loop) {
	err := r.checkpoints.save(r.Context, r.tally, r.elapsed(), loop.State())
	if err != nil && !r.saveFailed {
		r.Say("cannot save a checkpoint, so this run could not be resumed from here: %v", err)
	}
	r.saveFailed, r.nextSave = err != nil, r.checkpoints.after(r.elapsed())
}

// reasonToEnd is given the time at which one more step would be over.
func (r *Run) reasonToEnd(last Report, next time.Duration) string {
	switch limit := r.current.Limit; {
	case last.Stop != "":
		return last.Stop
	case limit.Steps > 0 && r.tally.Step >= limit.Steps:
		return limit.Reason
	case r.budget > 0 && next > r.deadline():
		return "time"
	}
	return ""
}

// count adds a report's work to the tally and, if plot, its loss to the curve.
func (r *Run) count(work Report, plot bool) {
	t := &r.tally
	t.Evaluations += int64(work.Evaluations)
	t.Gradients += int64(work.Gradients)
	if plot && !r.current.Aside && kernel.Finite(work.Loss) && kernel.Finite(work.HeldOut) {
		t.Curve = append(t.Curve, training.CurvePoint{
			Stage: t.Phase, Generation: t.Step, Evaluations: t.Evaluations, Gradients: t.Gradients, Loss: work.Loss, HeldOut: work.HeldOut,
		})
	}
}

// leave closes the current phase.
func (r *Run) leave(last, closing Report) error {
	t := &r.tally
	if closing.Evaluations > 0 {
		r.count(closing, true)
		last = closing
	}
	if kernel.Finite(last.Loss) {
		r.report(last.Loss, 1)
	}
	if !r.current.Aside {
		t.Stop, t.Steps = t.Ended, t.Steps+t.Step
	}
	t.Step, t.Ended = 0, ""
	return r.nextPhase()
}

func (r *Run) nextPhase() error {
	r.tally.Phase++
	r.behind += r.stage * r.current.Share
	return r.checkpoints.keep(r.current.Result)
}

// interrupt saves the phase for a resume, and then takes its best so far.
func (r *Run) interrupt(loop Loop, spoilt bool) (filled bool) {
	t := &r.tally
	// A checkpoint of no work would only stand in the way of a fresh start.
	if r.checkpoints != nil && !spoilt && t.Phase+t.Step > 0 {
		r.save(loop)
	}
	t.Steps += t.Step
	if t.Step == 0 && !spoilt {
		return false
	}
	_, err := loop.Finish(true)
	return err == nil
}

// Spent is the share of the current phase's budget that is used, from 0 to 1.
// Schedules follow it. It consults the clock only under a time budget.
func (r *Run) Spent() float64 {
	share := 0.0
	if steps := r.current.Limit.Steps; steps > 0 {
		share = float64(r.tally.Step) / float64(steps)
	}
	if start := r.tally.PhaseStart; r.budget > 0 {
		share = max(share, float64(r.elapsed()-start)/float64(max(r.deadline()-start, 1)))
	}
	return min(share, 1)
}

// deadline is when the current phase's part of a time budget is over.
func (r *Run) deadline() time.Duration {
	return time.Duration(float64(r.budget) * (r.behind + r.stage*r.current.Share))
}

// Overdue reports whether the deadline has passed. A long step then ends with the work that it has done.
func (r *Run) Overdue() bool { return r.budget > 0 && r.elapsed() > r.deadline() }

func (r *Run) elapsed() time.Duration { return time.Since(r.started) }

// report passes progress on, with the given share of the current phase done.
func (r *Run) report(loss, spent float64) {
	r.lastReport = r.elapsed()
	// Only the end of the whole run is reported as 1.
	done := min(r.behind+r.stage*r.current.Share*spent, 0.999)
	r.tell(training.Progress{Phase: r.current.Name, Done: done, Step: r.tally.Step, Loss: loss, LossName: r.current.LossName})
}

// Done reports the end of the whole run.
func (r *Run) Done(lossName string, loss float64) {
	r.tell(training.Progress{Phase: "done", Done: 1, Step: r.tally.Steps, Loss: loss, LossName: lossName})
}

func (r *Run) tell(p training.Progress) {
	if r.progress != nil {
		p.Evaluations, p.Gradients, p.Elapsed = r.tally.Evaluations, r.tally.Gradients, r.elapsed()
		r.progress(p)
	}
}

// Note tells the user something about the model, and keeps it in the model.
func (r *Run) Note(format string, args ...any) {
	r.tally.Notes = append(r.tally.Notes, fmt.Sprintf(format, args...))
	r.Say(format, args...)
}

// Say tells the user something about this process, which the model must not hold.
func (r *Run) Say(format string, args ...any) {
	if r.progress != nil {
		r.progress(training.Progress{Note: fmt.Sprintf(format, args...)})
	}
}
