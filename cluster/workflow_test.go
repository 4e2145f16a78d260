package cluster

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/evoae/evoae/internal/must"
)

func TestEveryOrderedRunIsDoneOnceThoughSomeFail(t *testing.T) {
	const largestStudy = 100_000
	var want, done []int
	for place := 1; place < largestStudy; place += 97 {
		want = append(want, place)
	}
	var mu sync.Mutex
	executions := 0
	for o, more := (order{Places: placesOf(want), HeartbeatTimeout: time.Minute}), true; more; executions++ {
		env := newSuite().NewTestWorkflowEnvironment()
		env.SetTestTimeout(time.Minute)
		env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
		env.RegisterWorkflowWithOptions(runStudy, workflow.RegisterOptions{Name: workflowName})
		env.RegisterActivityWithOptions(func(_ context.Context, t task) (key, error) {
			mu.Lock()
			defer mu.Unlock()
			if done = append(done, t.Place); t.Place%10 == 0 {
				return "", final(errors.New("diverged"))
			}
			return "result", nil
		}, activity.RegisterOptions{Name: activityName})
		env.ExecuteWorkflow(workflowName, o)
		var next *workflow.ContinueAsNewError
		if next, more = errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError()); !more {
			must.Get(0, env.GetWorkflowError())(t)
		} else if must.Get(0, converter.GetDefaultDataConverter().FromPayloads(next.Input, &o))(t); next.Input.Size() > 20_000 {
			t.Errorf("an order takes %d bytes", next.Input.Size())
		}
	}
	if slices.Sort(done); !slices.Equal(done, want) || executions != 2 {
		t.Errorf("%d executions did %d of %d runs", executions, len(done), len(want))
	}
}
