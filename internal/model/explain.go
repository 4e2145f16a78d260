package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
)

// Blame is a column that makes a row unusual.
type Blame struct {
	Input int
	// Expected is the scaled row in which the column, and those blamed before
	// it, hold what the members expect from the other columns.
	Expected []float32
	// Excess is how much that lowers the score.
	Excess float64
}

const (
	// A term stands out at this much above its typical value: for a number, an
	// error some seven times the usual size.
	notableExcess = 3
	// leastGain is how much a column after the first must lower the score.
	leastGain = 1
	// A difference below this share of its column's range is no reason, unless an anomaly model flags the row.
	slightShare = 0.03
	// suspects is the number of columns that are tried for each blame.
	suspects = 4
	// imputeRounds is how often a guess for a column is fed back.
	imputeRounds = 3
)

// excesses returns, after Score, how far each column's term is above its typical value.
func (b *Block) excesses(row int) []float32 {
	terms := b.Terms(row)
	for i, typical := range b.runner.model.Calibration.Typical {
		terms[i] -= typical
	}
	return terms
}

// Worst returns, after Score, the input whose term stands out most in a row.
func (b *Block) Worst(row int) (input int) {
	excesses := b.excesses(row)
	for i, excess := range excesses {
		if excess > excesses[input] {
			input = i
		}
	}
	return input
}

// A trial is a row with one column replaced by its expected value.
type trial struct{ row, input int }

// Explain lists, after Score, up to most columns for each row that is flagged or
// has a term that stands out.
//
// One wrong value also raises the terms of the columns that are inferred from
// it. So the blame goes to the column whose repair lowers the score most, and
// the next is sought in the repaired row.
func (b *Block) Explain(most int, flagged func(row int) bool) [][]Blame {
	blames := make([][]Blame, b.Rows)
	rows := make([]int, b.Rows) // the row of b that each row of current stands for
	for i := range rows {
		rows[i] = i
	}
	current := b
	for round := 0; round < most && len(rows) > 0; round++ {
		var trials []trial
		for i, row := range rows {
			for _, input := range current.suspects(i, blames[row], round == 0 && flagged(row)) {
				trials = append(trials, trial{i, input})
			}
		}
		repaired := current.repair(trials)
		for i, t := range trials {
			if current.isTrivial(t, repaired.Row(i), flagged(rows[t.row])) {
				repaired.scores[i] = math.MaxFloat32
			}
		}
		var kept, keptRows []int
		for _, best := range bestTrials(trials, repaired.scores) {
			t := trials[best]
			if gain := current.scores[t.row] - repaired.scores[best]; gain > leastGain*float32(min(round, 1)) {
				blames[rows[t.row]] = append(blames[rows[t.row]], Blame{t.input, slices.Clone(repaired.Row(best)), float64(gain)})
				kept, keptRows = append(kept, best), append(keptRows, rows[t.row])
			}
		}
		if current != b {
			current.Release()
		}
		current, rows = b.runner.Block(), keptRows
		current.gather(Sample{&repaired.Matrix, kept}, 0, len(kept))
		current.Score()
		repaired.Release()
	}
	if current != b {
		current.Release()
	}
	return blames
}

// suspects returns the columns with the largest terms among those not yet
// blamed, if one of them stands out or must is true.
func (b *Block) suspects(row int, blamed []Blame, must bool) (inputs []int) {
	excesses := b.excesses(row)
	for _, blame := range blamed {
		excesses[blame.Input] = 0
	}
	highest := slices.Max(excesses)
	if !(highest >= notableExcess) && !must {
		return nil
	}
	for input, excess := range excesses {
		if excess > 0 || excess == highest {
			inputs = append(inputs, input)
		}
	}
	slices.SortStableFunc(inputs, func(x, y int) int { return cmp.Compare(excesses[y], excesses[x]) })
	return inputs[:min(len(inputs), suspects)]
}

// isTrivial reports whether a column's expected value is too near the seen one to be
// worth a word. A close fit makes even a slight error stand out in the score.
func (b *Block) isTrivial(t trial, expected []float32, flagged bool) bool {
	if slices.ContainsFunc(GapsOf(b.Gaps, t.row), func(g feature.Gap) bool { return int(g.Input) == t.input }) {
		return false
	}
	c, calibration := &b.runner.model.Schema.Inputs()[t.input], b.runner.model.Calibration
	seen, least := c.Raw(b.Row(t.row)), 0.0
	if c.Kind != feature.Number || c.Whole && math.Abs(seen-math.Round(seen)) < 0.01 {
		least = 0.5
	}
	if c.Kind == feature.Number && (!flagged || b.runner.model.Training.Task != "anomaly") {
		least = max(least, slightShare*float64(calibration.High[c.Start]-calibration.Low[c.Start])*c.Scale)
	}
	return math.Abs(seen-c.Raw(expected)) < least
}

// bestTrials returns the index of each row's trial with the lowest score.
func bestTrials(trials []trial, scores []float32) (best []int) {
	for i, t := range trials {
		if i == 0 || t.row != trials[i-1].row {
			best = append(best, i)
		} else if last := &best[len(best)-1]; scores[i] < scores[*last] {
			*last = i
		}
	}
	return best
}

// repair returns a scored block with a row for each trial. The guess starts from
// the training mean, since a plain reconstruction leans towards the value in doubt.
func (b *Block) repair(trials []trial) *Block {
	inputs, rows := b.runner.model.Schema.Inputs(), make([]int, len(trials))
	for i, t := range trials {
		rows[i] = t.row
	}
	repaired := b.runner.Block()
	repaired.gather(Sample{&b.Matrix, rows}, 0, len(rows))
	repaired.Gaps = slices.DeleteFunc(repaired.Gaps, func(g feature.Gap) bool { return int(g.Input) == trials[g.Row].input })
	features := func(values []float32, i int) []float32 {
		c := &inputs[trials[i].input]
		return values[i*b.Width+c.Start:][:c.Width]
	}
	for i, t := range trials {
		clear(features(repaired.Values, i))
		if c := &inputs[t.input]; c.Kind != feature.Category {
			features(repaired.Values, i)[0] = float32((c.Fill - c.Offset) / c.Scale)
		}
	}
	for range imputeRounds {
		repaired.impute(trials)
	}
	for i, t := range trials {
		snap(&inputs[t.input], repaired.Row(i))
	}
	repaired.Score()
	return repaired
}

// impute sets each trial's column to the mean of the members' reconstructions,
// each counted by its weight, and keeps that within the training range.
func (b *Block) impute(trials []trial) {
	c, inputs := b.runner.model.Calibration, b.runner.model.Schema.Inputs()
	b.clamp()
	totals := make([]float32, b.Width)
	for m, member := range b.runner.members {
		member.Reconstruct(kernel.Resize(&b.output, len(b.Values)), b.clamped)
		weights := c.Weights[m*b.Width:][:b.Width]
		for f, weight := range weights {
			totals[f] += weight
		}
		for i, t := range trials {
			mean, column := b.Row(i), &inputs[t.input]
			for f := column.Start; f < column.Start+column.Width; f++ {
				value := max(c.Low[f], min(b.output[i*b.Width+f], c.High[f]))
				mean[f] += (value - mean[f]) * (weights[f] / totals[f])
			}
		}
	}
}

// snap makes a guess for a category or boolean one of its values.
func snap(c *feature.Column, row []float32) {
	switch value := c.Raw(row); c.Kind {
	case feature.Category:
		clear(row[c.Start:][:c.Width])
		row[c.Start+int(value)] = 1
	case feature.Boolean:
		row[c.Start] = float32(value)
	}
}
