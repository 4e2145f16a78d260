package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
)

// Why a workflow is ended without its own consent.
const (
	reasonCollected = "every run has been collected"
	reasonCancelled = "cancelled while no worker ran"
)

// Cancel stops the study whose folder is dir. Its runs save a checkpoint, from which
// submitting it again continues. It needs no store, and works across versions.
func (c *Cluster) Cancel(ctx context.Context, dir string) error {
	t, err := readTicket(dir)
	if err != nil {
		return err
	} else if t == "" {
		return fmt.Errorf("%s is not the output folder of a study on the cluster", dir)
	}
	server, err := c.dial(ctx, slog.DiscardHandler)
	if err != nil {
		return err
	}
	defer server.Close()
	if running, err := describeRunning(ctx, server, t); err != nil {
		return err
	} else if running == nil {
		return fmt.Errorf("the study in %s is not running", dir)
	}
	if err := server.CancelWorkflow(ctx, string(t), ""); err != nil && !isNotFound(err) {
		return err
	}
	return awaitEnd(ctx, server, t, 3*time.Second, reasonCancelled)
}

// awaitEnd gives a workflow some time to end, which takes a worker, and then ends it by force.
func awaitEnd(ctx context.Context, server client.Client, t ticket, grace time.Duration, reason string) error {
	waiting, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	if server.GetWorkflow(waiting, string(t), "").Get(waiting, nil) == nil {
		return nil
	}
	ending, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := server.TerminateWorkflow(ending, string(t), "", reason); !isNotFound(err) {
		return err
	}
	return nil
}
