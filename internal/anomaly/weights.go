package anomaly

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/parallel"
)

const (
	// errorFloor is the share of the mean error over all features that is added to each
	// feature's own, so that one that is nearly constant does not get an unbounded weight.
	errorFloor = 0.1
	// certainRate is the rate down to which a gap or category that training never saw is flagged.
	certainRate = 1e-4
	// usualGaps is the share of missing cells from which a gap says nothing about its row.
	usualGaps = 0.01
	// detectorAlarm is the way from the median surprise to the 99th percentile, log(50).
	detectorAlarm = 3.9
)

// findBounds returns what the members' inputs are clamped to: the rows' ranges, as far as the members were trained.
func findBounds(s model.Sample, units *Units) (low, high []float32) {
	low, high = findRanges(s)
	for f := 0; units != nil && f < len(low); f++ {
		low[f], high[f] = max(low[f], units.Centre[f]-Reach*units.Unit[f]), min(high[f], units.Centre[f]+Reach*units.Unit[f])
	}
	return low, high
}

// weighErrors returns weights by which each member's error in each feature
// counts by how it compares with that member's usual error there.
func weighErrors(pool *parallel.Pool, scorer *Scorer, s model.Sample, units []float32) (weights []float32) {
	inputs, members := scorer.model.Schema.Inputs(), len(scorer.model.Members)
	errs, usual := kernel.NewMatrix(len(units), s.Len()), make([]float64, len(units))
	for m := range members {
		eachBatch(pool, scorer, s, func(b *Batch, first int) { listErrors(errs.ColRange(first, first+b.view.rows.Rows), b, m) })
		pool.Run(len(inputs), func(_, i int) {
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
			weights = append(weights, float32(1/(2*scale*scale*float64(members))))
		}
	}
	return weights
}

// noError marks a gap among the sizes of errors.
const noError = -1

// listErrors fills a row for each feature with the sizes of a member's errors.
func listErrors(sizes kernel.Matrix, b *Batch, member int) {
	b.reconstruction.clamp()
	residuals, inputs := b.reconstruction.residuals(member), b.scorer.model.Schema.Inputs()
	for i, residual := range residuals {
		residuals[i] = math.Float32frombits(math.Float32bits(residual) &^ (1 << 31))
	}
	for _, gap := range b.view.rows.Gaps {
		c := &inputs[gap.Input]
		for f := c.Start; f < c.Start+c.Width; f++ {
			residuals[int(gap.Row)*b.view.rows.Width+f] = noError
		}
	}
	kernel.Copy(sizes, kernel.View(residuals, b.view.rows.Rows, b.view.rows.Width).T())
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
func priceSurprises(pool *parallel.Pool, scorer *Scorer, s model.Sample, units []float32) {
	inputs, c, size := scorer.model.Schema.Inputs(), scorer.model.Calibration, scorer.runner.BlockRows()
	c.Beyond, c.Missing, c.Typical = make([]float32, len(units)), make([]float32, len(inputs)), make([]float32, len(inputs))
	sums := kernel.NewMatrix(kernel.CeilDiv(s.Len(), size), len(inputs))
	scores := make([]float32, s.Len())
	eachBatch(pool, scorer, s, func(b *Batch, first int) {
		b.score()
		copy(scores[first:], b.Scores)
		for row := range b.view.rows.Rows {
			kernel.Axpy(sums.Row(first/size), 1, b.reconstruction.columnTerms(row))
		}
	})
	for i := range sums.Rows {
		kernel.Axpy(c.Typical, 1, sums.Row(i))
	}
	slices.Sort(scores)
	alarm := max(1, float64(scores[len(scores)*99/100]-scores[len(scores)/2]))

	for i, gaps := range s.GapCounts(len(inputs)) {
		c.Typical[i] /= float32(max(s.Len()-gaps, 1))
	}
	priceGaps(scorer.model, alarm)
	priceExcess(c, alarm, units)
}

// priceGaps makes a gap count up to one alarm, the more the rarer it was in training.
func priceGaps(m *model.Model, alarm float64) {
	c := m.Calibration
	for i, column := range m.Schema.Inputs() {
		rarity := max(0, 1-float64(column.Gaps)/(usualGaps*float64(max(m.Schema.Rows, 1))))
		if c.Missing[i] = float32(alarm * rarity); c.Detector == nil {
			c.Missing[i] += c.Typical[i]
		}
	}
	c.Unseen = float32(alarm)
}

// priceExcess makes half a range beyond the range one alarm. A feature that
// hardly varied borrows the median range.
func priceExcess(c *model.Calibration, alarm float64, units []float32) {
	c.Outside = float32(alarm / math.Ln2)
	spans := make([]float64, len(units))
	for f := range spans {
		spans[f] = float64(c.High[f]-c.Low[f]) / float64(units[f])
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
		c.Beyond[f] = float32(min(2/(span*float64(units[f])), maxTerm))
	}
}

// priceNovelty makes a gap where training had none, or a category that it never
// saw, enough by itself to flag a row. What the normal rows have keeps its price.
func priceNovelty(m *model.Model, normals Normals) {
	c := m.Calibration
	certain := float32(min(Threshold(&c.Tail, min(certainRate, c.FalseAlarmRate/2)), maxTerm))
	if !normals.unseen {
		c.Unseen = max(c.Unseen, certain)
	}
	c.Missing = slices.Clone(c.Missing)
	for i, column := range m.Schema.Inputs() {
		if _, had := slices.BinarySearch(normals.missing, i); column.Gaps == 0 && !had {
			c.Missing[i] = max(c.Missing[i], certain)
		}
	}
}
