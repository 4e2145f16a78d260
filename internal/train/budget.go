package train

import "math"

// A limit is the most steps that a phase may take.
type limit struct {
	steps  int    // 0 leaves the end to a time budget or to the loop itself
	budget string // the setting that it comes from
}

// pace relates a phase's steps to the counted budgets.
type pace struct {
	evaluations   int // in one step
	closing       int // evaluations after the last step
	stepsPerEpoch int
	// phases is the number of phases that share the evaluations equally. Each
	// has the whole number of generations or epochs.
	phases int
}

// hasBudget reports whether any budget is set.
func (c *Config) hasBudget() bool {
	return c.Evaluations > 0 || c.Generations > 0 || c.Epochs > 0 || c.Time > 0
}

// limit returns the tightest of the counted budgets. A phase never makes more
// evaluations than it is allowed.
func (c *Config) limit(p pace) (limit, error) {
	var tightest limit
	consider := func(budget string, steps int) {
		if steps > 0 && (tightest.steps == 0 || steps < tightest.steps) {
			tightest = limit{steps, budget}
		}
	}
	if c.Evaluations > 0 {
		phases := max(p.phases, 1)
		steps := (c.Evaluations/phases - p.closing) / p.evaluations
		if steps < 1 {
			return limit{}, badSetting("evaluations", "%d is too few: this run needs at least %d", c.Evaluations, phases*(p.evaluations+p.closing))
		}
		consider("evaluations", steps)
	}
	consider("generations", c.Generations)
	consider("epochs", min(c.Epochs, math.MaxInt/max(p.stepsPerEpoch, 1))*p.stepsPerEpoch)
	return tightest, nil
}
