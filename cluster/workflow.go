package cluster

import (
	"math/big"
	"strconv"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names under which Temporal shows a study and its runs.
const (
	workflowName = "evoae-study"
	activityName = "evoae-run"
)

// A task is the input of an activity.
type task struct {
	Ticket ticket `json:"ticket"`
	Rows   key    `json:"rows"`
	Jobs   key    `json:"jobs"`
	// Place is that of the run in the list Jobs. It is also the activity's ID.
	Place int `json:"place"`
}

// An order is the input of a workflow.
type order struct {
	Task task `json:"task"`
	// Places has a bit for each job that is still to do: 12.5 kB for the largest study.
	Places           []byte        `json:"places"`
	HeartbeatTimeout time.Duration `json:"heartbeat_timeout"`
}

func placesOf(places []int) []byte {
	var bits big.Int
	for _, place := range places {
		bits.SetBit(&bits, place, 1)
	}
	return bits.Bytes()
}

// runsAtOnce bounds one execution of the workflow. Temporal allows 2,000 pending activities,
// and warns from 10,240 events, of which a run makes at most six.
const runsAtOnce = 1000

// runStudy does the next runs of an order, and hands the rest to a new execution.
// The submitter reads their results, or why they failed, from the history.
func runStudy(ctx workflow.Context, o order) error {
	left := new(big.Int).SetBytes(o.Places)
	var places []int
	for left.Sign() > 0 && len(places) < runsAtOnce {
		place := int(left.TrailingZeroBits())
		places = append(places, place)
		left.SetBit(left, place, 0)
	}
	runs := make([]workflow.Future, len(places))
	for i, place := range places {
		t := o.Task
		t.Place = place
		runs[i] = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, o.optionsOf(place, i, len(places))), activityName, t)
	}
	for _, run := range runs {
		_ = run.Get(ctx, nil) // One run's failure is not the study's.
	}
	if o.Places = left.Bytes(); ctx.Err() != nil || left.Sign() == 0 {
		return ctx.Err()
	}
	return workflow.NewContinueAsNewError(ctx, workflowName, o)
}

func (o order) optionsOf(place, rank, count int) workflow.ActivityOptions {
	const priorities = 5
	return workflow.ActivityOptions{
		ActivityID:          strconv.Itoa(place),
		HeartbeatTimeout:    o.HeartbeatTimeout,
		StartToCloseTimeout: 10 * 365 * 24 * time.Hour, // Temporal demands one. Heartbeats tell whether a run is alive.
		RetryPolicy:         &temporal.RetryPolicy{MaximumInterval: 30 * time.Second, NonRetryableErrorTypes: []string{"PanicError"}},
		// A queue keeps no strict order, and the longest runs should start first.
		Priority: temporal.Priority{PriorityKey: 1 + priorities*rank/count},
	}
}
