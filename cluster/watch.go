package cluster

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/converter"
)

const (
	watchInterval = time.Second
	// patience is how long the server may be silent, or the workers idle, before the user is told.
	patience = 5 * time.Second
)

// watch shows what the history does not: the progress and the troubles of the runs under way.
// It returns when ctx ends or no run is missing.
func (s *submission) watch(ctx context.Context) error {
	ticks, busy, missing := time.Tick(watchInterval), time.Now(), 0
	for {
		select {
		case <-ticks:
		case <-ctx.Done():
			return ctx.Err()
		}
		before := missing
		if missing = len(s.Missing()); missing == 0 {
			return errNoneMissing
		}
		if running, known := s.showRuns(ctx); running || !known || missing < before {
			busy = time.Now()
		} else if time.Since(busy) >= patience {
			s.noteOnce(busy, "waiting for a free worker on %s; start one of this version with 'evoae-cluster worker'", s.queue)
		}
	}
}

// showRuns reports whether any run has a worker, and whether the study is known to be running.
func (s *submission) showRuns(ctx context.Context) (running, known bool) {
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	described, err := describeRunning(asking, s.server, s.ticket)
	if err != nil && ctx.Err() == nil {
		s.noteOutage(err)
	}
	if described == nil {
		return false, false
	}
	for _, run := range described.RawResponse.GetPendingActivities() {
		running = running || run.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED
		s.showRun(run)
	}
	return running, true
}

func (s *submission) showRun(run *workflow.PendingActivityInfo) {
	job := s.missingJob(run.GetActivityId())
	if job == nil {
		return
	}
	var last pulse
	if converter.GetDefaultDataConverter().FromPayloads(run.GetHeartbeatDetails(), &last) == nil && last.Done > 0 {
		s.Advance(job, last.Done)
	}
	switch failure := run.GetLastFailure(); {
	case failure.GetTimeoutFailureInfo() != nil:
		s.noteOnce([2]any{job, run.GetAttempt()}, "%s lost its worker, and continues on the next that is free", job)
	case failure.GetApplicationFailureInfo().GetType() == storeFailure:
		s.noteOnce(run.GetLastWorkerIdentity(), "the worker %s cannot do %s, which is tried again: %s", run.GetLastWorkerIdentity(), job, failure.GetMessage())
	}
}
