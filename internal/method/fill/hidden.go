package fill

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/rows"
)

// hiddenCells holds rows that were not trained on, and the estimates for each of their cells while it was hidden.
type hiddenCells struct {
	// filler is the linear one, fitted without these rows.
	filler *model.Filler
	// In the shape of rows: 1 for a known value, the values, and their estimates.
	known, truth, linear, refined []float32
}

// hideCells measures each network on its own fold, or all together on the validation rows.
func (p plan) hideCells(run *driver.Run, data *method.Data, folds []rows.Fold, filler *model.Filler, refiner *model.Refiner) *hiddenCells {
	var heldOut []int
	for _, fold := range folds {
		heldOut = append(heldOut, fold.HeldOut...)
	}
	h := &hiddenCells{filler: filler.Refit(run.Pool, p.schema, data.Rows.Sample(rows.AllBut(data.Rows.Len(), heldOut))).Rough()}
	if data.Validation != nil {
		h.add(run, p.schema, data.Validation.Sample(nil).Thinned(measuredRows), refiner)
	}
	for i, fold := range folds {
		if own := *refiner; len(fold.HeldOut) > 0 {
			own.Members, own.Parameters = 1, refiner.Parameters[i*own.Size:][:own.Size]
			h.add(run, p.schema, data.Rows.Sample(fold.HeldOut), &own)
		}
	}
	return h
}

// measuredRows are enough to measure an error on.
const measuredRows = 2000

// add hides each cell of a sample once, with a fifth of the others.
func (h *hiddenCells) add(run *driver.Run, schema *feature.Schema, sample model.Sample, refiner *model.Refiner) {
	const rounds, hidingStream = 5, -3
	var truth feature.Matrix
	sample.Gather(&truth, 0, sample.Len())
	known, stream := schema.KnownInto(nil, &truth), run.Key.With(hidingStream).Stream()
	turns := make([]uint8, truth.Rows*len(schema.Inputs()))
	for i := range turns {
		turns[i] = uint8(stream.IntN(rounds))
	}
	linear, refined, corrector := slices.Clone(truth.Values), slices.Clone(truth.Values), h.filler.Corrector(refiner)
	work, gaps := feature.Matrix{Rows: truth.Rows, Width: truth.Width}, make([]feature.Gap, len(turns))
	for round := range uint8(rounds) {
		count, inputs := 0, schema.Inputs()
		for row := range truth.Rows {
			for input, turn := range turns[row*len(inputs):][:len(inputs)] {
				gaps[count] = feature.Gap{Row: int32(row), Input: int32(input)}
				count += kernel.OneIf(turn == round) | kernel.OneIf(known[row*truth.Width+inputs[input].Start] == 0)
			}
		}
		work.Values, work.Gaps = append(work.Values[:0], truth.Values...), gaps[:count]
		estimate := func(filler *model.Filler, estimates []float32) {
			filler.Fill(run.Pool, schema, &work)
			for _, gap := range work.Gaps { // A true gap's estimate counts in nothing.
				copy(schema.Features(estimates, gap), schema.Features(work.Values, gap))
			}
		}
		estimate(h.filler, linear)
		estimate(corrector, refined)
	}
	h.known, h.truth = append(h.known, known...), append(h.truth, truth.Values...)
	h.linear, h.refined = append(h.linear, linear...), append(h.refined, refined...)
}

// strength returns the share of the networks' corrections to keep. It follows the
// share that leaves the least squared error, so networks that only overfit are silenced.
func (h *hiddenCells) strength() float32 {
	// The mean of the networks is less noisy than each, and few rows understate its worth.
	const trust = 1.5
	var agreement, size float64
	for i, known := range h.known {
		unit := float64(h.filler.Spread[i%len(h.filler.Spread)])
		missed, correction := float64(h.truth[i]-h.linear[i])/unit, float64(known*(h.refined[i]-h.linear[i]))/unit
		agreement, size = agreement+missed*correction, size+correction*correction
	}
	return float32(max(0, min(trust*agreement/cmp.Or(size, 1), 1)))
}

// report notes each column's error beside that of its mean, and returns the mean squared error.
func (h *hiddenCells) report(run *driver.Run, schema *feature.Schema, strength float32) float64 {
	const mostColumns = 100
	count := len(h.truth) / schema.Width()
	if count == 0 {
		run.Note("there are too few different rows to hold any out")
		return 0
	}
	estimates, means := kernel.Floats(len(h.truth)), slices.Repeat(h.filler.Centre, count)
	kernel.Combine(estimates, 1-strength, h.linear, strength, h.refined)
	mse := func(estimates []float32) float64 {
		errors := kernel.Floats(len(estimates))
		kernel.Combine(errors, 1, estimates, -1, h.truth)
		kernel.Mul(errors, 1, errors, h.known)
		return kernel.Dot(errors, errors) / max(kernel.Dot(h.known, h.known), 1)
	}
	run.Note("mse on the cells of %s, hidden a fifth at a time: %.4g, against %.4g for linear estimates and %.4g for the mean",
		cells.Counted(count, "held-out row"), mse(estimates), mse(h.linear), mse(means))
	for i := range min(len(schema.Inputs()), mostColumns) {
		c := &schema.Inputs()[i]
		ours, theirs, name := h.columnError(c, estimates), h.columnError(c, means), cells.Quote(c.Name)
		switch {
		case c.Constant || len(c.Categories) == 1:
		case math.IsNaN(ours):
			run.Note("%s has no value in those rows", name)
		case c.Kind != feature.Number:
			run.Note("%s is filled with an accuracy of %.1f%%, and by its commonest value with one of %.1f%%", name, 100*(1-ours), 100*(1-theirs))
		case c.Log > 0:
			run.Note("%s is filled with an error of a factor of %.3g, and by its geometric mean with one of %.3g", name, math.Exp(math.Sqrt(ours)), math.Exp(math.Sqrt(theirs)))
		default:
			run.Note("%s is filled with an rmse of %.4g, and by its mean with one of %.4g", name, math.Sqrt(ours), math.Sqrt(theirs))
		}
	}
	return mse(estimates)
}

// columnError is the mean squared error of a column's fills in its own units or
// their logarithms, or the share of its categories that are wrong.
func (h *hiddenCells) columnError(c *feature.Column, estimates []float32) float64 {
	var sum, count float64
	for at := 0; at < len(estimates); at += len(h.filler.Centre) {
		if h.known[at+c.Start] == 0 {
			continue
		}
		miss := c.Estimate(estimates[at:]) - c.Raw(h.truth[at:])
		if c.Log > 0 {
			miss = float64(estimates[at+c.Start]-h.truth[at+c.Start]) * c.Scale
		} else if c.Kind != feature.Number {
			miss = min(math.Abs(miss), 1)
		}
		sum, count = sum+miss*miss, count+1
	}
	return sum / count
}
