package study

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/evoae/evoae"
)

// An Executor does the runs of a study, here or elsewhere. It sends the rows with
// [Rows.Write] and each job as JSON to where [Job.Execute] is called.
type Executor interface {
	// Execute returns once it has called Finish or Fail for every missing job of the
	// batch, or else with an error.
	Execute(ctx context.Context, batch *Batch) error
}

// Progress is a report from a running study.
type Progress struct {
	// Done is the estimated share of the missing runs' work that is done, from 0 to 1.
	Done float64
	// Finished counts the runs that have ended, failed or not, and Runs all of them.
	// Both include the runs that were saved earlier.
	Finished, Runs int
	// Note, when not empty, is a sentence for the user, such as why a run failed.
	Note string
}

// A Batch is a study in the hands of an [Executor]. It is safe for concurrent use.
type Batch struct {
	// Dir is the study's folder.
	Dir string
	// Jobs holds all runs, also those that have ended. The longest come first, so that
	// none of them is left to finish alone.
	Jobs []*Job
	Rows *Rows

	mu       sync.Mutex
	outcomes map[string]*Outcome
	report   func(Progress)
	progress Progress
	work     float64
	done     map[*Job]float64
}

func newBatch(p *Plan, report func(Progress)) *Batch {
	b := &Batch{
		Dir: string(p.folder), Rows: p.rows, outcomes: p.outcomes, report: report, done: map[*Job]float64{},
		Jobs:     slices.SortedStableFunc(slices.Values(p.jobs), func(a, b *Job) int { return cmp.Compare(b.spec.Cost.Work, a.spec.Cost.Work) }),
		progress: Progress{Finished: len(p.jobs), Runs: len(p.jobs)},
	}
	for _, j := range p.missing() {
		b.work += j.spec.Cost.Work
		b.progress.Finished--
	}
	return b
}

// Missing lists the jobs that have not ended, by their places in Jobs.
func (b *Batch) Missing() (places []int) {
	for i, j := range b.Jobs {
		if !b.Ended(j) {
			places = append(places, i)
		}
	}
	return places
}

// Ended reports whether a job has finished or failed.
func (b *Batch) Ended(j *Job) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.outcomes[j.ID()] != nil
}

// Checkpoint is where the study's folder keeps an unfinished job's checkpoint.
func (b *Batch) Checkpoint(j *Job) evoae.CheckpointFile { return folder(b.Dir).checkpoint(j.ID()) }

// Note tells the user something.
func (b *Batch) Note(format string, args ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	noted := b.progress
	noted.Note = withKeys(fmt.Sprintf(format, args...))
	b.report(noted)
}

// Advance reports the share of a job that is done, from 0 to 1.
func (b *Batch) Advance(j *Job, done float64) { b.update(j, done, nil) }

// Finish saves what [Job.Execute] returned. Call it, or Fail, once for a job.
func (b *Batch) Finish(j *Job, outcome *Outcome, model io.WriterTo) error {
	if err := checkFormat("the outcome of "+j.String(), outcome.Format); err != nil {
		return err
	}
	if outcome.ID != j.ID() {
		return fmt.Errorf("%s has the ID %s, and its outcome %q", j, j.ID(), outcome.ID)
	}
	if err := folder(b.Dir).save(outcome, model); err != nil {
		return err
	}
	b.update(j, 1, outcome)
	return nil
}

// Fail ends a job without a result. That is not saved, so the next start tries it again.
func (b *Batch) Fail(j *Job, reason error) {
	b.update(j, 1, j.failed(reason))
	b.Note("%s failed: %v", j, reason)
}

// update ends the job if it has an outcome. Late news of a job that has ended is dropped.
func (b *Batch) update(j *Job, done float64, outcome *Outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.outcomes[j.ID()] != nil {
		return
	}
	if b.outcomes[j.ID()] = outcome; outcome != nil {
		b.progress.Finished++
	}
	b.progress.Done = min(1, b.progress.Done+(done-b.done[j])*j.spec.Cost.Work/b.work)
	b.done[j] = done
	b.report(b.progress)
}
