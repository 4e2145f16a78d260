package model

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
)

// A Sample is some rows of a matrix.
type Sample struct {
	Matrix *feature.Matrix
	// Rows lists them; nil stands for all.
	Rows []int
}

// Len returns the number of rows.
func (s Sample) Len() int {
	switch {
	case s.Matrix == nil:
		return 0
	case s.Rows == nil:
		return s.Matrix.Rows
	}
	return len(s.Rows)
}

func (s Sample) row(i int) int {
	if s.Rows == nil {
		return i
	}
	return s.Rows[i]
}

// thinned returns at most limit rows, spread over the sample by the golden
// ratio, which no period in the data can keep step with.
func (s Sample) thinned(limit int) Sample {
	if s.Len() <= limit {
		return s
	}
	rows := make([]int, limit)
	for i := range rows {
		from, to := i*s.Len()/limit, (i+1)*s.Len()/limit
		_, place := math.Modf(float64(i) * math.Phi)
		rows[i] = s.row(from + int(place*float64(to-from)))
	}
	return Sample{s.Matrix, rows}
}

// Evidence is what a calibration is made from.
type Evidence struct {
	// Trained is the rows that the model was trained on. They give each
	// feature's range and the usual size of its error.
	Trained Sample
	// Fresh is normal rows that the model was not trained on, and Source says
	// where they came from. Without any, Trained has to serve.
	Fresh  Sample
	Source string
	// FalseAlarmRate is the rate to store; zero means the default.
	FalseAlarmRate float64
}

const (
	// Past these counts, more rows would change the estimates too little to repay their time.
	maxScaleRows = 4096
	maxTailRows  = 1 << 17
	// tailProducts bounds rows × parameters for the tail, down to maxScaleRows rows.
	tailProducts = 1 << 33

	// errorFloor is the share of the mean error over all features that is added to each
	// feature's own, so that one that is nearly constant does not get an unbounded weight.
	errorFloor = 0.1
	// certainRate is the rate down to which a gap or category that training never saw is flagged.
	certainRate = 1e-4
	// usualGaps is the share of missing cells from which a gap says nothing about its row.
	usualGaps = 0.01
)

// Calibrate sets the model's calibration. The result does not depend on the pool's size.
func (m *Model) Calibrate(pool *parallel.Pool, e Evidence) error {
	if e.Trained.Len() == 0 {
		return errors.New("there are no rows to calibrate on")
	}
	if e.Fresh.Len() == 0 {
		e.Fresh, e.Source = e.Trained, Trained
	}
	draft := *m
	draft.Calibration = nil
	r, err := NewRunner(&draft)
	if err != nil {
		return err
	}
	c := &Calibration{Source: e.Source, FalseAlarmRate: cmp.Or(e.FalseAlarmRate, DefaultFalseAlarmRate)}
	draft.Calibration = c
	k := calibrator{r, c, pool}
	k.findRanges(e.Trained)
	trained := e.Trained.thinned(maxScaleRows)
	k.weighErrors(trained)
	k.priceSurprises(trained)

	parameters := 0
	for _, net := range r.nets {
		parameters += net.Size
	}
	fresh := e.Fresh.thinned(min(maxTailRows, max(maxScaleRows, tailProducts/parameters)))
	c.Rows, c.Tail = fresh.Len(), newTail(k.scores(fresh, nil))
	k.priceNovelty()
	if err := c.check(m); err != nil {
		return err
	}
	m.Calibration = c
	return nil
}

type calibrator struct {
	*Runner
	*Calibration
	pool *parallel.Pool
}

// each calls visit with every block of a sample and the block's number.
func (k calibrator) each(s Sample, visit func(b *Block, index int)) {
	size := k.BlockRows()
	k.pool.Run(k.count(s), func(_, index int) {
		b := k.Block()
		defer b.Release()
		b.Reset(min(size, s.Len()-index*size))
		for i := range b.Rows {
			row, gaps := s.row(index*size+i), s.Matrix.Gaps
			copy(b.Row(i), s.Matrix.Row(row))
			for _, gap := range gaps[sort.Search(len(gaps), func(g int) bool { return int(gaps[g].Row) >= row }):] {
				if int(gap.Row) != row {
					break
				}
				gap.Row = int32(i)
				b.Gaps = append(b.Gaps, gap)
			}
		}
		visit(b, index)
	})
}

func (k calibrator) count(s Sample) int { return (s.Len() + k.BlockRows() - 1) / k.BlockRows() }

func (k calibrator) findRanges(s Sample) {
	k.Low, k.High = slices.Clone(s.Matrix.Row(s.row(0))), slices.Clone(s.Matrix.Row(s.row(0)))
	for i := range s.Len() {
		for f, x := range s.Matrix.Row(s.row(i)) {
			if x < k.Low[f] {
				k.Low[f] = x
			} else if x > k.High[f] {
				k.High[f] = x
			}
		}
	}
	for _, c := range k.model.Schema.Inputs() {
		for f := c.Start; f < c.Start+c.Width && c.Kind != feature.Number; f++ {
			k.Low[f], k.High[f] = 0, 1
		}
	}
}

// weighErrors sets the weights, so that each member's error in each feature
// counts by how it compares with that member's usual error there.
func (k calibrator) weighErrors(s Sample) {
	width, inputs := s.Matrix.Width, k.model.Schema.Inputs()
	present := k.countPresent(s)
	for m := range k.members {
		sums := make([][]float32, k.count(s))
		k.each(s, func(b *Block, index int) {
			b.clamp()
			residuals := b.residuals(m)
			for _, gap := range b.Gaps {
				clear(residuals[int(gap.Row)*width+inputs[gap.Input].Start:][:inputs[gap.Input].Width])
			}
			sums[index] = make([]float32, width)
			for row := range slices.Chunk(residuals, width) {
				for f, residual := range row {
					sums[index][f] += max(residual, -residual)
				}
			}
		})
		usual, overall := sumInOrder(sums), 0.0
		for i, c := range inputs {
			for f := c.Start; f < c.Start+c.Width; f++ {
				usual[f] /= present[i]
				overall += float64(usual[f]) / float64(width)
			}
		}
		for _, size := range usual {
			scale := max(1e-6, min(float64(size)+errorFloor*overall, feature.MaxScaled))
			k.Weights = append(k.Weights, float32(1/(2*scale*scale*float64(len(k.members)))))
		}
	}
	k.tileWeights()
}

// countPresent returns, for each input, how many rows have a value, but at least one.
func (k calibrator) countPresent(s Sample) []float32 {
	present := slices.Repeat([]float32{float32(s.Len())}, len(k.model.Schema.Inputs()))
	serial := calibrator{Runner: k.Runner}
	serial.each(s, func(b *Block, _ int) {
		for _, gap := range b.Gaps {
			present[gap.Input] = max(present[gap.Input]-1, 1)
		}
	})
	return present
}

func sumInOrder(parts [][]float32) []float32 {
	for _, part := range parts[1:] {
		kernel.Axpy(parts[0], 1, part)
	}
	return parts[0]
}

// scores returns the scores of a sample. It calls also, if not nil, after scoring each block.
func (k calibrator) scores(s Sample, also func(b *Block, index int)) []float32 {
	scores := make([]float32, s.Len())
	k.each(s, func(b *Block, index int) {
		if copy(scores[index*k.BlockRows():], b.Score()); also != nil {
			also(b, index)
		}
	})
	return scores
}

// priceSurprises sets what gaps and values outside the training range add to a
// score. Their unit is an alarm: the way from a usual score to a flagged one.
func (k calibrator) priceSurprises(s Sample) {
	schema := k.model.Schema
	inputs := schema.Inputs()
	k.Beyond, k.Missing = make([]float32, schema.Width()), make([]float32, len(inputs))
	sums := make([][]float32, k.count(s))
	scores := k.scores(s, func(b *Block, index int) {
		sums[index] = make([]float32, len(inputs))
		for row := range b.Rows {
			kernel.Axpy(sums[index], 1, b.Terms(row))
		}
	})
	slices.Sort(scores)
	alarm := max(1, float64(scores[len(scores)*99/100]-scores[len(scores)/2]))

	k.Typical = sumInOrder(sums)
	for i, present := range k.countPresent(s) {
		k.Typical[i] /= present
		rarity := max(0, 1-float64(inputs[i].Gaps)/(usualGaps*float64(max(schema.Rows, 1))))
		k.Missing[i] = k.Typical[i] + float32(alarm*rarity)
	}
	k.Unseen = float32(alarm)

	// Half a range beyond the range makes one alarm. A feature that hardly
	// varied borrows the others' range.
	meanRange := 0.0
	for f := range k.Beyond {
		meanRange += float64(k.High[f]-k.Low[f]) / float64(len(k.Beyond))
	}
	for f := range k.Beyond {
		span := float64(k.High[f] - k.Low[f])
		if span <= 1e-6*meanRange {
			span = cmp.Or(meanRange, 1)
		}
		k.Beyond[f] = float32(min(2*math.Sqrt(alarm)/span, maxTerm))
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
