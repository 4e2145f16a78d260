package study

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/evoae/evoae/internal/memory"
)

// local is the Executor that shares out this many threads of this process.
type local int

func newLocal(threads int) local { return local(cmp.Or(threads, runtime.GOMAXPROCS(0))) }

// Execute lets only an interruption or a failure to save stop the other runs.
func (l local) Execute(ctx context.Context, b *Batch) error {
	var missing []*Job
	for _, i := range b.Missing() {
		missing = append(missing, b.Jobs[i])
	}
	workers, threads := l.divide(b.Jobs, missing)
	group, running := errgroup.WithContext(ctx)
	// A job leaves its slot before it saves, so that the next trains while the disk is slow.
	group.SetLimit(2 * workers)
	slots := make(chan struct{}, workers)
	for _, j := range missing {
		slots <- struct{}{}
		group.Go(func() error {
			outcome, model, err := j.Execute(running, b.Rows, Site{threads, b.Checkpoint(j), func(done float64) { b.Advance(j, done) }})
			<-slots
			if err == nil {
				return b.Finish(j, outcome, model)
			}
			if running.Err() == nil {
				b.Fail(j, err)
			}
			return running.Err()
		})
	}
	return group.Wait()
}

// divide shares out the threads. Whole runs on one thread each scale best, so runs get
// more only when there are too few of them, or too little memory, to keep all busy.
func (l local) divide(all, missing []*Job) (workers, threads int) {
	// Under a time budget threads decide the result, so a restart must not hand out more.
	counted := missing
	if slices.ContainsFunc(all, func(j *Job) bool { return j.spec.Cost.Timed }) {
		counted = all
	}
	trained, bytes := 0, int64(1)
	for _, j := range counted {
		if !isDeterministic(j.spec.Method) {
			trained, bytes = trained+1, max(bytes, j.Memory())
		}
	}
	workers = max(1, min(int(l), trained, int(memory.Limit()/bytes)))
	return workers, int(l) / workers
}
