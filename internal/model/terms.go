package model

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
)

const (
	// errorFloor is the share of the mean error over all features that is added to each
	// feature's own, so that one that is nearly constant does not get an unbounded weight.
	errorFloor = 0.1
	// certainRate is the rate down to which a gap or category that training never saw is flagged.
	certainRate = 1e-4
	// usualGaps is the share of missing cells from which a gap says nothing about its row.
	usualGaps = 0.01
)

func (k calibrator) findRanges(s Sample) {
	low, high := slices.Clone(s.Row(0)), slices.Clone(s.Row(0))
	for i := range s.Len() {
		for f, x := range s.Row(i) {
			if x < low[f] {
				low[f] = x
			} else if x > high[f] {
				high[f] = x
			}
		}
	}
	for _, c := range k.model.Schema.Inputs() {
		for f := c.Start; f < c.Start+c.Width && c.Kind != feature.Number; f++ {
			low[f], high[f] = 0, 1
		}
	}
	k.Low, k.High = low, high
}

// weighErrors sets the weights, so that each member's error in each feature
// counts by how it compares with that member's usual error there.
func (k calibrator) weighErrors(s Sample, units []float32) {
	inputs := k.model.Schema.Inputs()
	errs, usual := kernel.NewMatrix(len(units), s.Len()), make([]float64, len(units))
	for m := range k.members {
		k.each(s, func(b *Block, first int) { b.listErrors(errs.ColRange(first, first+b.Rows), m) })
		k.pool.Run(len(inputs), func(_, i int) {
			measure, c := usualSize, &inputs[i]
			if c.Kind != feature.Number {
				measure = rootMeanSquare
			}
			for f := c.Start; f < c.Start+c.Width; f++ {
				usual[f] = measure(errs.Row(f))
			}
		})
		overall := 0.0
		for f, size := range usual {
			overall += size / float64(units[f]) / float64(len(units))
		}
		for f, size := range usual {
			scale := max(1e-12, min(size+max(errorFloor*overall, 1e-4)*float64(units[f]), feature.MaxScaled))
			k.Weights = append(k.Weights, float32(1/(2*scale*scale*float64(len(k.members)))))
		}
	}
	k.tileWeights()
}

// noError marks a gap among the sizes of errors.
const noError = -1

// listErrors fills a row for each feature with the sizes of a member's errors.
func (b *Block) listErrors(sizes kernel.Matrix, member int) {
	b.clamp()
	residuals, inputs := b.residuals(member), b.runner.model.Schema.Inputs()
	for i, residual := range residuals {
		residuals[i] = math.Float32frombits(math.Float32bits(residual) &^ (1 << 31))
	}
	for _, gap := range b.Gaps {
		c := &inputs[gap.Input]
		for f := c.Start; f < c.Start+c.Width; f++ {
			residuals[int(gap.Row)*b.Width+f] = noError
		}
	}
	kernel.Copy(sizes, kernel.View(residuals, b.Rows, b.Width).T())
}

// usualSize returns the mean of the sizes, each capped at a few times that mean,
// so that anomalies among the training rows cannot blunt their column.
func usualSize(sizes []float32) float64 {
	const reach, rounds = 2.5, 6
	mean := math.Inf(1)
	for range rounds {
		limit, sum, count := math.Float32bits(float32(reach*mean)), 0.0, 0
		for _, size := range sizes {
			if size != noError {
				// Sizes are in the order of their bits, whose minimum is far quicker to take.
				sum, count = sum+float64(math.Float32frombits(min(math.Float32bits(size), limit))), count+1
			}
		}
		mean = sum / float64(max(count, 1))
	}
	return mean
}

// rootMeanSquare is the usual size for features that are 0 or 1. With it, a value
// of probability p adds about −log p to the score.
func rootMeanSquare(sizes []float32) float64 {
	sum, count := 0.0, 0
	for _, size := range sizes {
		if size != noError {
			sum, count = sum+float64(size)*float64(size), count+1
		}
	}
	return math.Sqrt(sum / float64(max(count, 1)))
}

// priceSurprises sets what gaps and values outside the training range add to a
// score. Their unit is an alarm: the way from a usual score to a flagged one.
func (k calibrator) priceSurprises(s Sample, units []float32) {
	schema := k.model.Schema
	inputs := schema.Inputs()
	k.Beyond, k.Missing, k.Typical = make([]float32, len(units)), make([]float32, len(inputs)), make([]float32, len(inputs))
	sums := kernel.NewMatrix(k.blockCount(s), len(inputs))
	scores := k.scores(s, func(b *Block, first int) {
		for row := range b.Rows {
			kernel.Axpy(sums.Row(first/k.BlockRows()), 1, b.Terms(row))
		}
	})
	for i := range sums.Rows {
		kernel.Axpy(k.Typical, 1, sums.Row(i))
	}
	slices.Sort(scores)
	alarm := max(1, float64(scores[len(scores)*99/100]-scores[len(scores)/2]))

	for i, gaps := range s.GapCounts(len(inputs)) {
		k.Typical[i] /= float32(max(s.Len()-gaps, 1))
		rarity := max(0, 1-float64(inputs[i].Gaps)/(usualGaps*float64(max(schema.Rows, 1))))
		k.Missing[i] = k.Typical[i] + float32(alarm*rarity)
	}
	k.Unseen = float32(alarm)
	k.priceExcess(alarm, units)
}

// priceExcess makes half a range beyond the range one alarm. A feature that
// hardly varied borrows the median range.
func (k calibrator) priceExcess(alarm float64, units []float32) {
	k.Outside = float32(alarm / math.Ln2)
	spans := make([]float64, len(units))
	for f := range spans {
		spans[f] = float64(k.High[f]-k.Low[f]) / float64(units[f])
	}
	varied := slices.DeleteFunc(slices.Sorted(slices.Values(spans)), func(span float64) bool { return span < 1e-6 })
	borrowed := 1.0
	if len(varied) > 0 {
		borrowed = varied[len(varied)/2]
	}
	for f, span := range spans {
		if span < 1e-6 {
			span = borrowed
		}
		k.Beyond[f] = float32(min(2/(span*float64(units[f])), maxTerm))
	}
}

// priceNovelty makes a gap where training had none, or a category that it
// never saw, enough by itself to flag a row.
func (k calibrator) priceNovelty() {
	k.Unseen = float32(min(k.Tail.Threshold(min(certainRate, k.FalseAlarmRate/2)), maxTerm))
	for i, c := range k.model.Schema.Inputs() {
		if c.Gaps == 0 {
			k.Missing[i] = k.Unseen
		}
	}
}
