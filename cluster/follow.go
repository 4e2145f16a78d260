package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/converter"
	"golang.org/x/sync/errgroup"

	"github.com/evoae/evoae/study"
)

// ErrCancelled is the error of a study that was cancelled while this process attended it.
var ErrCancelled = errors.New("the study was cancelled; the same command continues it")

var errNoneMissing = errors.New("no run is missing")

// follow ends each run as the execution's history tells of it, until that history ends.
// Temporal records one end for a run, however many attempts it took.
func (s *submission) follow(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { stop(s.watch(ctx)) })
	collectors, reading := errgroup.WithContext(ctx)
	collectors.SetLimit(transfersAtOnce)
	next, err := s.readHistory(reading, collectors)
	err = cmp.Or(collectors.Wait(), err)
	stop(nil)
	watching.Wait()
	switch {
	case errors.Is(context.Cause(ctx), errNoneMissing):
	case err == nil:
		s.execution = next
	case isNotFound(err):
		s.Note("Temporal has lost the study; the store still has its runs")
		s.execution = ""
	default:
		return err
	}
	return nil
}

// readHistory returns the execution that continues the study, if any does.
func (s *submission) readHistory(ctx context.Context, collectors *errgroup.Group) (next string, err error) {
	scheduled := map[int64]*study.Job{}
	events := s.server.GetWorkflowHistory(ctx, string(s.ticket), s.execution, true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		event, err := events.Next()
		if err != nil {
			return "", err
		}
		switch e := event.GetAttributes().(type) {
		case *history.HistoryEvent_ActivityTaskScheduledEventAttributes:
			scheduled[event.GetEventId()] = s.missingJob(e.ActivityTaskScheduledEventAttributes.GetActivityId())
		case *history.HistoryEvent_ActivityTaskCompletedEventAttributes:
			var name key
			if err := converter.GetDefaultDataConverter().FromPayloads(e.ActivityTaskCompletedEventAttributes.GetResult(), &name); err != nil {
				return "", err
			}
			if job := scheduled[e.ActivityTaskCompletedEventAttributes.GetScheduledEventId()]; job != nil {
				collectors.Go(func() error { return s.collect(ctx, job, name) })
			}
		case *history.HistoryEvent_ActivityTaskFailedEventAttributes:
			if job := scheduled[e.ActivityTaskFailedEventAttributes.GetScheduledEventId()]; job != nil {
				s.fail(job, errors.New(e.ActivityTaskFailedEventAttributes.GetFailure().GetMessage()))
			}
		case *history.HistoryEvent_WorkflowExecutionContinuedAsNewEventAttributes:
			next = e.WorkflowExecutionContinuedAsNewEventAttributes.GetNewExecutionRunId()
		case *history.HistoryEvent_WorkflowExecutionCanceledEventAttributes:
			return "", ErrCancelled
		case *history.HistoryEvent_WorkflowExecutionTerminatedEventAttributes:
			return "", terminated(e.WorkflowExecutionTerminatedEventAttributes.GetReason())
		case *history.HistoryEvent_WorkflowExecutionFailedEventAttributes:
			return "", fmt.Errorf("the workflow failed: %s", e.WorkflowExecutionFailedEventAttributes.GetFailure().GetMessage())
		}
	}
	return next, nil
}

// terminated returns nil where another submitter has seen the study end, so that this one looks in the store.
func terminated(reason string) error {
	if reason == reasonCollected {
		return nil
	}
	return ErrCancelled
}

// missingJob returns the job of an activity, or nil if that has ended.
func (s *submission) missingJob(activityID string) *study.Job {
	place, err := strconv.Atoi(activityID)
	if err != nil || place < 0 || place >= len(s.Jobs) || s.Ended(s.Jobs[place]) {
		return nil
	}
	return s.Jobs[place]
}

func (s *submission) fail(job *study.Job, reason error) {
	s.failures.Add(1)
	s.Fail(job, reason)
}
