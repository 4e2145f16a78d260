package model

import (
	"cmp"
	"slices"
)

// Blame is what one input column adds to a score beyond its usual part.
type Blame struct {
	Input  int
	Excess float64
}

// notableExcess is, for a single feature, an error some four times its usual size.
const notableExcess = 2

// Blames lists, after Score, up to most columns of a row whose terms stand out,
// the largest first. For a flagged row it lists at least one.
func (b *Block) Blames(row, most int, flagged bool) []Blame {
	var blames []Blame
	worst := Blame{Input: -1}
	for i, term := range b.Terms(row) {
		blame := Blame{i, float64(term - b.runner.model.Calibration.Typical[i])}
		if blame.Excess >= notableExcess {
			blames = append(blames, blame)
		}
		if worst.Input < 0 || blame.Excess > worst.Excess {
			worst = blame
		}
	}
	if blames == nil && flagged {
		return []Blame{worst}
	}
	slices.SortStableFunc(blames, func(x, y Blame) int { return cmp.Compare(y.Excess, x.Excess) })
	return blames[:min(len(blames), most)]
}

// imputeRounds is how often a guess for the blamed columns is fed back.
const imputeRounds = 4

// Expect returns, after Score, a scaled row for each of the given rows, in which
// the blamed columns hold what the members expect from the other columns. A
// plain reconstruction would lean towards the very value that is in doubt.
func (b *Block) Expect(rows []int, blames [][]Blame) []float32 {
	inputs := b.runner.model.Schema.Inputs()
	guess := make([]float32, len(rows)*b.Width)
	for i, row := range rows {
		copy(guess[i*b.Width:], b.clamped[row*b.Width:][:b.Width])
		for _, blame := range blames[i] {
			c := &inputs[blame.Input]
			features := guess[i*b.Width+c.Start:][:c.Width]
			if clear(features); c.Scale > 0 {
				features[0] = float32((c.Fill - c.Offset) / c.Scale)
			}
		}
	}
	mean := make([]float32, len(guess))
	for range imputeRounds {
		b.meanReconstruction(mean, guess)
		for i := range rows {
			for _, blame := range blames[i] {
				c := &inputs[blame.Input]
				copy(guess[i*b.Width+c.Start:][:c.Width], mean[i*b.Width+c.Start:])
			}
		}
	}
	return guess
}

// meanReconstruction averages the members, each by its weight for a feature,
// and keeps the result within the training range.
func (b *Block) meanReconstruction(mean, rows []float32) {
	c := b.runner.model.Calibration
	total := make([]float32, b.Width)
	clear(mean)
	for m, member := range b.runner.members {
		member.Reconstruct(resize(&b.output, len(rows)), rows)
		for f, weight := range c.Weights[m*b.Width:][:b.Width] {
			total[f] += weight
			for i := f; i < len(mean); i += b.Width {
				mean[i] += (b.output[i] - mean[i]) * (weight / total[f])
			}
		}
	}
	for i := range mean {
		mean[i] = max(c.Low[i%b.Width], min(mean[i], c.High[i%b.Width]))
	}
}
