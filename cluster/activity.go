package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"golang.org/x/sync/semaphore"

	"github.com/evoae/evoae/internal/memory"
	"github.com/evoae/evoae/study"
)

// A runner does the activities of one worker.
type runner struct {
	store   store
	log     *slog.Logger
	threads int // of each run
	// memory makes a run wait until it fits beside the others.
	memory *semaphore.Weighted
	cache  cache
}

func newRunner(s store, log *slog.Logger, threads int) *runner {
	return &runner{s, log, threads, semaphore.NewWeighted(memory.Limit()), cache{capacity: memory.Limit() / 4}}
}

// storeFailure is the type of the errors that a worker has with the store.
const storeFailure = "store"

// mostDeaths stops a run that kills its worker from killing them all, for ever.
const mostDeaths = 10

// attempt does one run, or the rest of it, and returns the name of its result. Only what
// another worker or a later time can mend is tried again.
func (r *runner) attempt(ctx context.Context, t task) (key, error) {
	last := lastPulse(ctx)
	if last.Deaths >= mostDeaths {
		return "", final(fmt.Errorf("%d workers in a row died before it reached a checkpoint; it may need more memory", last.Deaths))
	}
	heart, stopHeart := startHeart(ctx, last)
	defer stopHeart()
	running, stop := untilWorkerStops(ctx)
	defer stop()
	switch result, err := r.run(running, t, heart); {
	case err == nil:
		return result, nil
	case running.Err() != nil:
		return "", temporal.NewApplicationErrorWithOptions("a worker stopped", "stopped",
			temporal.ApplicationErrorOptions{NextRetryDelay: time.Second, Category: temporal.ApplicationErrorCategoryBenign})
	case isOutage(err), errors.Is(err, errAbsent):
		return "", temporal.NewApplicationError(err.Error(), storeFailure)
	default:
		return "", final(err)
	}
}

func final(err error) error {
	return temporal.NewNonRetryableApplicationError(err.Error(), "run", nil)
}

func untilWorkerStops(ctx context.Context) (context.Context, context.CancelFunc) {
	running, stop := context.WithCancel(ctx)
	go func() {
		select {
		case <-activity.GetWorkerStopChannel(ctx):
			stop()
		case <-running.Done():
		}
	}()
	return running, stop
}

func (r *runner) run(ctx context.Context, t task, heart *heart) (key, error) {
	job, err := r.job(ctx, t)
	if err != nil {
		return "", err
	}
	// An earlier attempt may have finished without the server's hearing of it.
	stored, err := r.store.list(ctx, t.Ticket.result(job.ID()))
	if i := slices.IndexFunc(stored, key.isWhole); i >= 0 {
		return stored[i], nil
	} else if err != nil {
		return "", err
	}
	rows, err := fetch(ctx, r, t.Rows, func(content []byte) (*study.Rows, error) { return study.ReadRows(bytes.NewReader(content)) })
	if err != nil {
		return "", err
	}
	size := min(max(job.Memory(), 0), memory.Limit())
	if err := r.memory.Acquire(ctx, size); err != nil {
		return "", err
	}
	defer r.memory.Release(size)
	return r.train(ctx, t.Ticket, job, rows, heart)
}

func (r *runner) job(ctx context.Context, t task) (*study.Job, error) {
	if !validTicket.MatchString(string(t.Ticket)) {
		return nil, fmt.Errorf("%q is not the ID of a study", t.Ticket)
	}
	jobs, err := fetch(ctx, r, t.Jobs, func(content []byte) (jobs []json.RawMessage, err error) {
		err = json.Unmarshal(content, &jobs)
		return jobs, err
	})
	if err != nil {
		return nil, err
	}
	if t.Place < 0 || t.Place >= len(jobs) {
		return nil, fmt.Errorf("the study has %d jobs, and none in place %d", len(jobs), t.Place)
	}
	job := new(study.Job)
	return job, json.Unmarshal(jobs[t.Place], job)
}

func (r *runner) train(ctx context.Context, t ticket, job *study.Job, rows *study.Rows, heart *heart) (key, error) {
	log, start := r.log.With("run", job.String(), "id", job.ID()), time.Now()
	log.Info("starting", "attempt", activity.GetInfo(ctx).Attempt)
	kept := &checkpoints{store: r.store, prefix: t.checkpoints(job.ID()), saved: heart.survived}
	kept.resumed = func() { log.Info("resuming", "checkpoint", kept.number) }
	outcome, model, err := job.Execute(ctx, rows, study.Site{Threads: r.threads, Checkpoints: kept, Progress: heart.advance})
	if err != nil {
		log.Info("stopped", "reason", err)
		return "", err
	}
	// A finished run is saved even if the worker is stopping.
	name, err := putResult(context.WithoutCancel(ctx), r.store, t, outcome, model)
	if err != nil {
		return "", err
	}
	if kept.number > 0 {
		_ = kept.Remove() // What stays only takes room.
	}
	log.Info("finished", "took", time.Since(start).Round(time.Millisecond))
	return name, nil
}
