package cluster

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/evoae/evoae/internal/kernel"
)

// WorkerOptions say how much work a worker takes. The zero value takes all it can.
type WorkerOptions struct {
	// Threads is the number of threads that the runs share, by default all.
	Threads int
	// RunThreads is the number of threads of each run, by default 1.
	RunThreads int
	// Log is told of each run. By default it is [slog.Default].
	Log *slog.Logger
}

// Work does the runs of any study of this version until ctx ends. The runs under way then
// save a checkpoint and go back to the queue, and Work returns the context's error.
func (c *Cluster) Work(ctx context.Context, options WorkerOptions) error {
	log := cmp.Or(options.Log, slog.Default())
	threads, runThreads := cmp.Or(options.Threads, runtime.GOMAXPROCS(0)), cmp.Or(options.RunThreads, 1)
	if runThreads < 1 || runThreads > threads {
		return fmt.Errorf("a run cannot have %d of the worker's %d threads", runThreads, threads)
	}
	queue, err := taskQueue()
	if err != nil {
		return err
	}
	s, err := c.connect(ctx, warnings{log.Handler()})
	if err != nil {
		return err
	}
	defer s.close()

	w := worker.New(s.server, queue, workerOptions(threads/runThreads))
	w.RegisterWorkflowWithOptions(runStudy, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions(newRunner(s.store, log, runThreads).attempt, activity.RegisterOptions{Name: activityName})
	log.Info("waiting for runs", "queue", queue, "at_once", threads/runThreads, "threads_each", runThreads, "kernels", kernel.Family())

	stop := make(chan any)
	defer context.AfterFunc(ctx, func() { close(stop) })()
	return cmp.Or(w.Run(stop), ctx.Err())
}

func workerOptions(runs int) worker.Options {
	return worker.Options{
		MaxConcurrentActivityExecutionSize: runs,
		MaxHeartbeatThrottleInterval:       3 * time.Second,  // Heartbeats carry progress out, and cancellation in.
		WorkerStopTimeout:                  10 * time.Minute, // a step and a checkpoint of a large run
		DeadlockDetectionTimeout:           10 * time.Second, // The workflow shares its cores with training.
	}
}

// warnings passes on only what the SDK has to say about trouble.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (w warnings) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warnings{w.Handler.WithAttrs(attrs)}
}
