package study

import (
	"math"

	"github.com/evoae/evoae"
)

// A cost is a rough guess at what a run takes. It orders runs and sizes the progress bar,
// and never changes a result.
type cost struct {
	Work  float64 `json:"work"` // floating-point operations
	Bytes float64 `json:"bytes"`
	Timed bool    `json:"timed"`
}

const (
	// typicalSpeed, in operations a second on one thread, turns a time budget into work.
	typicalSpeed = 5e10
	// typicalEfficiency is the share of the processor's ceiling that whole runs reach.
	typicalEfficiency = 0.8
	// A convolutional network has about so many weights, and multiply-adds for each input.
	convolutionWeights, convolutionWork = 3e5, 5e3
)

func costOf(c evoae.Config, rows, inputs int) cost {
	weights, width := 0.0, inputs
	for _, next := range c.Hidden {
		weights, width = weights+2*float64(width)*float64(next), next
	}
	products := weights                   // multiply-adds for a row
	if len(c.Hidden) == 0 && c.Code > 0 { // A convolutional network uses each weight at every place.
		weights, products = convolutionWeights, convolutionWork*float64(inputs)
	}
	population := float64(max(c.Population, 1))
	pass := 2 * products * float64(rows)
	evaluation := pass
	if batch := c.Set["batch"]; batch > 0 {
		evaluation *= min(1, batch/float64(rows))
	}
	if describeMethod(c.Method).Gradient {
		// A backward pass costs two forward ones, and about half of a population takes it.
		evaluation *= 2
	}
	work := math.Inf(1)
	for _, limit := range []float64{
		float64(c.Evaluations) * evaluation, float64(c.Generations) * population * evaluation,
		float64(c.Epochs) * 3 * pass, c.Time.Seconds() * typicalSpeed,
	} {
		if limit > 0 {
			work = min(work, limit)
		}
	}
	if math.IsInf(work, 1) { // A method without a budget, such as PCA.
		work = pass + 2*float64(rows)*float64(inputs)*float64(inputs)
	}
	// A few copies of the rows, and a few vectors for each candidate.
	return cost{Work: work, Bytes: 4 * (4*float64(rows)*float64(inputs) + 4*population*weights), Timed: c.Time > 0}
}
