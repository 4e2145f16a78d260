package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// jobsMemo is where a workflow shows which list of jobs it serves.
const jobsMemo = "jobs"

// attachOrStart returns an execution that does the missing runs. It replaces one that serves
// an earlier form of the study; the runs that both have continue from their checkpoints.
func (s *submission) attachOrStart(ctx context.Context) (execution string, err error) {
	jobs, err := keyOf(s.ticket.jobs(), asJSON(s.Jobs))
	if err != nil {
		return "", err
	}
	running, err := describeRunning(ctx, s.server, s.ticket)
	if err != nil {
		return "", err
	}
	if running == nil {
		return s.start(ctx, enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING)
	}
	if queue := running.TaskQueueName; queue != s.queue {
		return "", fmt.Errorf("the study in %s is running on %s, and this program is %s: attach with that version, "+
			"or stop the study with 'evoae-cluster cancel %[1]s' and continue it with this one", s.Dir, queue, s.queue)
	}
	var served key
	_ = running.GetMemoValue(jobsMemo, &served) // Without one, it differs.
	if served != jobs {
		s.Note("the study has changed, so it replaces the one that is running")
		return s.start(ctx, enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING)
	}
	s.Note("attached to the study %s", s.ticket)
	return running.WorkflowExecution.RunID, nil
}

// describeRunning returns nil if the study's workflow has ended, or never was.
func describeRunning(ctx context.Context, server client.Client, t ticket) (*client.WorkflowExecutionDescription, error) {
	described, err := server.DescribeWorkflow(ctx, string(t), "")
	if isNotFound(err) {
		return nil, nil
	}
	if err != nil || described.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return nil, err
	}
	return described, nil
}

func isNotFound(err error) bool {
	_, is := errors.AsType[*serviceerror.NotFound](err)
	return is
}

func (s *submission) start(ctx context.Context, onConflict enums.WorkflowIdConflictPolicy) (execution string, err error) {
	missing := s.Missing()
	o := order{Task: task{Ticket: s.ticket}, Places: placesOf(missing), HeartbeatTimeout: s.heartbeatTimeout}
	if o.Task.Rows, err = s.store.put(ctx, dataPrefix, s.Rows.Write); err != nil {
		return "", err
	}
	if o.Task.Jobs, err = s.store.put(ctx, s.ticket.jobs(), asJSON(s.Jobs)); err != nil {
		return "", err
	}
	for _, place := range missing {
		if err := s.sendCheckpoint(ctx, place); err != nil {
			return "", err
		}
	}
	started, err := s.server.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: string(s.ticket), TaskQueue: s.queue, WorkflowIDConflictPolicy: onConflict, Memo: map[string]any{jobsMemo: o.Task.Jobs},
	}, workflowName, o)
	if err != nil {
		return "", err
	}
	s.Note("started the study %s; it goes on if you leave", s.ticket)
	return started.GetRunID(), nil
}

// sendCheckpoint hands on the work of a local study that was stopped in this folder.
// As the first in number, it yields to any that a worker has saved.
func (s *submission) sendCheckpoint(ctx context.Context, place int) error {
	job := s.Jobs[place]
	content, err := os.ReadFile(string(s.Checkpoint(job)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	kept := checkpoints{store: s.store, prefix: s.ticket.checkpoints(job.ID()), saved: func() {}}
	return kept.Save(ctx, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
