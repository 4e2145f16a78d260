package cluster

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"google.golang.org/grpc/codes"

	"github.com/evoae/evoae/study"
)

// A submission is one process's attendance on a study. The study goes on without it.
type submission struct {
	*connection
	*study.Batch
	ticket           ticket
	queue            string
	heartbeatTimeout time.Duration

	// execution is the run of the workflow that is being followed, or "" if there is none.
	execution string
	attached  bool
	failures  atomic.Int64
	// redone holds the jobs whose results were damaged once, and said the notes that were given.
	redone, said sync.Map
}

// Execute starts the batch's study, or attaches to it if its folder was submitted before,
// and saves each run as it ends. When ctx ends, the workers go on; see [Cluster.Cancel].
func (c *Cluster) Execute(ctx context.Context, batch *study.Batch) error {
	s := &submission{Batch: batch, heartbeatTimeout: cmp.Or(c.HeartbeatTimeout, DefaultHeartbeatTimeout)}
	if s.heartbeatTimeout < shortestHeartbeatTimeout {
		return fmt.Errorf("the heartbeat timeout must be at least %v", shortestHeartbeatTimeout)
	}
	var err error
	if s.ticket, err = readTicket(batch.Dir); err != nil || s.ticket == "" && batch.Missing() == nil {
		return err
	}
	if s.queue, err = taskQueue(); err != nil {
		return err
	}
	if s.connection, err = c.connect(ctx, slog.DiscardHandler); err != nil {
		return err
	}
	defer s.close()
	if s.ticket == "" {
		if s.ticket, err = newTicket(batch.Dir); err != nil {
			return err
		}
	}
	if err := s.attend(ctx); err != nil {
		if ctx.Err() != nil && s.execution != "" {
			s.Note("the workers go on with the study; 'evoae-cluster cancel %s' stops them", batch.Dir)
		}
		return cmp.Or(ctx.Err(), err)
	}
	// Every run is saved, so a workflow that is still open has only lost its last worker.
	_ = awaitEnd(ctx, s.server, s.ticket, time.Second, reasonCollected)
	if s.failures.Load() > 0 {
		return nil // The ticket leads to their checkpoints.
	}
	return os.RemoveAll(ticketPath(batch.Dir)) // Another submitter may have been first.
}

// attend returns when no run is missing. Once the study is under way, it sits out outages.
func (s *submission) attend(ctx context.Context) error {
	for s.Missing() != nil {
		err := s.proceed(ctx)
		if err == nil {
			continue
		}
		if ctx.Err() != nil || !s.attached || !isOutage(err) && !isServerOutage(err) {
			return err
		}
		s.noteOutage(err)
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
	return nil
}

// proceed follows one execution of the workflow, which it first finds or starts if it must.
func (s *submission) proceed(ctx context.Context) (err error) {
	if s.execution == "" {
		if err := s.collectStored(ctx); err != nil || s.Missing() == nil {
			return err
		}
		if s.execution, err = s.attachOrStart(ctx); err != nil {
			return err
		}
		s.attached = true
	}
	return s.follow(ctx)
}

func isServerOutage(err error) bool {
	switch serviceerror.ToStatus(err).Code() {
	case codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Internal, codes.Canceled:
		return true
	}
	return false
}

func (s *submission) noteOutage(err error) {
	part := "Temporal"
	if isOutage(err) {
		part = "the store"
	}
	s.noteOnce(part, "waiting for %s to answer again (%v)", part, err)
}

// noteOnce gives one note on a topic, which can be any comparable value.
func (s *submission) noteOnce(topic any, format string, args ...any) {
	if _, said := s.said.LoadOrStore(topic, true); !said {
		s.Note(format, args...)
	}
}
