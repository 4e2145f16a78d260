// Package driver takes a training run through its phases, and gives all of them
// budgets, progress and checkpoints. It knows nothing of what they train.
//
// A method is straight-line code that hands each of its long loops to
// [Run.Drive] as a [Phase]. A resumed run executes that code again from the top:
// Drive gives finished phases their results back without running them, and
// restores the phase that was under way. So the code between phases must be
// deterministic, and should be quick.
package driver

import (
	"time"

	"github.com/evoae/evoae/internal/snapshot"
	"github.com/evoae/evoae/training"
)

// A Phase is one loop of a run, such as the generations of one layer.
type Phase struct {
	Name, LossName string
	// Share is its part of the run's present stage, for progress and for a time budget.
	Share float64
	Limit Limit
	// Aside marks a phase that is no part of the learning curve or the budget.
	Aside bool
	// Result lists what outlives the phase.
	Result snapshot.State
	// Start allocates the loop. It is not called for a phase that a checkpoint
	// holds as finished.
	Start func() (Loop, error)
}

// A Loop is a phase under way.
type Loop interface {
	// Step takes step number [Run.Step]. A long step may give up with the
	// context's error. It then leaves its state unchanged, or reports it as Spoilt.
	Step() (Report, error)
	// State lists everything that steps change.
	State() snapshot.State
	// Finish fills the phase's result with the best so far. It follows at least
	// one step. Like Step it may give up, and is then called again in a hurry,
	// when it must be quick and ignore the context. Only if it reports
	// evaluations is its report added to the curve.
	Finish(hurry bool) (Report, error)
}

// A Report tells of one step.
type Report struct {
	Loss, HeldOut          float64
	Evaluations, Gradients int
	// Stop, if not empty, is a reason to end the phase before its limit.
	Stop string
	// Spoilt says that the step was given up halfway, so that the state cannot be saved.
	Spoilt bool
}

// A Tally counts a run's work. A checkpoint holds it beside a phase's state.
type Tally struct {
	Phase       int                   `json:"phase"` // finished phases
	Step        int                   `json:"step"`  // finished steps of the current phase
	Ended       string                `json:"ended"` // why the current phase takes no more steps
	PhaseStart  time.Duration         `json:"phase_start"`
	Steps       int                   `json:"steps"` // finished steps of all phases
	Evaluations int64                 `json:"evaluations"`
	Gradients   int64                 `json:"gradients"`
	Stop        string                `json:"stop"` // why the last budgeted phase ended
	Notes       []string              `json:"notes"`
	Curve       []training.CurvePoint `json:"curve"`
}
