package driver

import (
	"math"
	"time"

	"github.com/evoae/evoae/internal/configure"
)

// A Budget ends training when the first of its parts runs out. Zero is no limit.
type Budget struct {
	Evaluations, Generations, Epochs int
	Time                             time.Duration
}

// A Limit is the most steps that a phase may take.
type Limit struct {
	Steps  int    // 0 leaves the end to a time budget or to the loop itself
	Reason string // the setting that it comes from
}

// Pace relates a phase's steps to the counted budgets.
type Pace struct {
	Evaluations   int // in one step
	Closing       int // evaluations after the last step
	StepsPerEpoch int
	// Phases is the number of phases that share the evaluations equally. Each
	// has the whole number of generations or epochs.
	Phases int
}

// Limit returns the tightest of the counted budgets. A phase never makes more
// evaluations than it is allowed.
func (b Budget) Limit(p Pace) (tightest Limit, err error) {
	consider := func(reason string, steps int) {
		if steps > 0 && (tightest.Steps == 0 || steps < tightest.Steps) {
			tightest = Limit{steps, reason}
		}
	}
	if b.Evaluations > 0 {
		phases := max(p.Phases, 1)
		steps := (b.Evaluations/phases - p.Closing) / p.Evaluations
		if steps < 1 {
			return Limit{}, configure.Errorf("evaluations", "%d is too few: this run needs at least %d", b.Evaluations, phases*(p.Evaluations+p.Closing))
		}
		consider("evaluations", steps)
	}
	consider("generations", b.Generations)
	consider("epochs", min(b.Epochs, math.MaxInt/max(p.StepsPerEpoch, 1))*p.StepsPerEpoch)
	return tightest, nil
}
