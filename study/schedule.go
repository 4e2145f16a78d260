package study

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/memory"
)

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

// runMissing executes the jobs without an outcome, longest first so that no long one is
// left to finish alone. Only an interruption or a failure to save stops the others.
func (p *Plan) runMissing(ctx context.Context, report func(Progress)) error {
	jobs := p.missing()
	slices.SortStableFunc(jobs, func(a, b *job) int { return cmp.Compare(b.Cost.Work, a.Cost.Work) })
	workers, threads := p.divide(jobs)
	tally := newTally(jobs, len(p.jobs), report)
	group, running := errgroup.WithContext(ctx)
	// A job leaves its slot before it saves, so that the next trains while the disk is slow.
	group.SetLimit(2 * workers)
	slots := make(chan struct{}, workers)
	outcomes := make([]*Outcome, len(jobs))
	for i, j := range jobs {
		slots <- struct{}{}
		group.Go(func() error {
			at := site{threads, p.folder.checkpoint(j.ID), func(done float64) { tally.advance(j, done) }}
			outcome, model, err := j.execute(running, p.rows, at)
			<-slots
			if outcomes[i], err = p.settle(running, j, outcome, model, err); err == nil {
				tally.finish(j, outcomes[i].Failure)
			}
			return err
		})
	}
	err := group.Wait()
	for i, outcome := range outcomes {
		if outcome != nil {
			p.outcomes[jobs[i].ID] = outcome
		}
	}
	return err
}

// settle saves what a job yielded. A run that fails is an outcome and no error. It is not
// saved, so the next start tries it again.
func (p *Plan) settle(ctx context.Context, j *job, outcome *Outcome, model *evoae.Model, failure error) (*Outcome, error) {
	switch {
	case failure != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case failure != nil:
		return j.failed(failure), nil
	}
	if err := p.folder.save(outcome, model); err != nil {
		return nil, err
	}
	return outcome, nil
}

// divide shares out the threads. Whole runs on one thread each scale best, so runs get
// more only when there are too few of them, or too little memory, to keep all busy.
func (p *Plan) divide(missing []*job) (workers, threads int) {
	// Under a time budget threads decide the result, so a restart must not hand out more.
	counted := missing
	if slices.ContainsFunc(p.jobs, func(j *job) bool { return j.Cost.Timed }) {
		counted = p.jobs
	}
	trained, bytes := 0, 1.0
	for _, j := range counted {
		if !isFixed(j.Method) {
			trained, bytes = trained+1, max(bytes, j.Cost.Bytes)
		}
	}
	workers = max(1, min(p.threads(), trained, int(float64(memory.Limit())/bytes)))
	return workers, p.threads() / workers
}

func (p *Plan) threads() int { return cmp.Or(p.study.Threads, runtime.GOMAXPROCS(0)) }

// A tally adds up the progress of concurrent jobs, and reports it one call at a time.
type tally struct {
	mu       sync.Mutex
	report   func(Progress)
	progress Progress
	work     float64
	done     map[*job]float64
}

func newTally(missing []*job, runs int, report func(Progress)) *tally {
	t := &tally{report: report, progress: Progress{Finished: runs - len(missing), Runs: runs}, done: map[*job]float64{}}
	for _, j := range missing {
		t.work += j.Cost.Work
	}
	return t
}

func (t *tally) advance(j *job, done float64) { t.update(j, done, 0, "") }

func (t *tally) finish(j *job, failure string) {
	if failure != "" {
		failure = fmt.Sprintf("run %d of %s failed: %s", j.Run, j.Variant, failure)
	}
	t.update(j, 1, 1, failure)
}

func (t *tally) update(j *job, done float64, finished int, note string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress.Done = min(1, t.progress.Done+(done-t.done[j])*j.Cost.Work/t.work)
	t.progress.Finished += finished
	t.progress.Note, t.done[j] = note, done
	t.report(t.progress)
}
