// Package anomaly scores rows with a trained model, sets the thresholds, explains
// a score by its columns and notices drift.
//
// A new kind of part is a type in package model, a file here with a case in
// partMaker, and a case in package onnx.
package anomaly

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kmeans"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
)

// maxTerm bounds the squares inside the logarithms, and a score.
const maxTerm = 1e30

// A part measures one way in which the rows of its batch's view can be unusual.
type part interface {
	// score sets dst to a value for each row.
	score(dst []float32)
	// excesses returns, after score, how far each input column of a row stands out.
	excesses(row int) []float32
	// impute sets some cells to what the part expects from the other columns.
	impute(cells []cell)
}

// A cell is an input column of a row.
type cell struct{ row, input int }

// partMaker prepares what all batches share of a part, and returns the maker of one batch's own.
func partMaker(stored model.Part, space *model.Space) func(*Batch) part {
	switch p := stored.(type) {
	case *model.Reconstruction:
		return func(b *Batch) part { return logReconstruction{&b.reconstruction} }
	case *model.Range:
		return func(b *Batch) part { return &ranges{Range: p, view: &b.view} }
	case *model.Relations:
		return func(b *Batch) part { return &relations{Relations: p, view: &b.view} }
	case *model.Clusters:
		regions := prepareRegions(p, space.Size())
		return func(b *Batch) part {
			return &clusters{Clusters: p, view: &b.view, finder: centreFinder{regions: regions, searcher: kmeans.Searcher{Engine: b.view.engine}}}
		}
	case *model.Patches:
		return func(b *Batch) part { return &patches{p, &b.reconstruction, &b.patchRoom} }
	case *model.Discriminator:
		net := p.Network()
		predictor := network.NewPredictor(net, p.Parameters)
		return func(b *Batch) part {
			return &discriminator{reconstruction: &b.reconstruction, predictor: predictor, outputs: net.Output().Width()}
		}
	case *model.Classifier:
		return func(b *Batch) part { return &classifier{Classifier: p, view: &b.view} }
	case *model.Forest:
		return func(b *Batch) part { return &forest{Forest: p, view: &b.view} }
	}
	panic(fmt.Sprint("anomaly: no scorer for the part ", stored.Kind()))
}

// Scorer gives the anomaly scores that a [model.Calibration] defines. It is safe for concurrent use.
type Scorer struct {
	runner  *model.Runner
	model   *model.Model
	batches sync.Pool
}

// NewScorer returns the scorer of a model that has a calibration.
func NewScorer(r *model.Runner) *Scorer {
	s := &Scorer{runner: r, model: r.Model()}
	c, tiles := s.model.Calibration, tileWeights(s.model)
	var space *model.Space
	makers := []func(*Batch) part{func(b *Batch) part { return &b.reconstruction }}
	if d := c.Detector; d != nil {
		space, makers = &d.Space, nil
		for _, p := range d.Parts {
			makers = append(makers, partMaker(p, space))
		}
	}
	s.batches.New = func() any {
		b := &Batch{scorer: s, view: view{schema: s.model.Schema, space: space, reach: model.MaxUnits, engine: kernel.NewEngine(nil, kernel.Float32)}}
		b.reconstruction = reconstruction{Calibration: c, view: &b.view, members: r.Members(), tiles: tiles}
		for _, makePart := range makers {
			b.parts = append(b.parts, makePart(b))
		}
		return b
	}
	return s
}

// Score scores at most a block of rows, which must not change until the batch is released.
func (s *Scorer) Score(rows *feature.Matrix) *Batch {
	b := s.batches.Get().(*Batch)
	b.view.rows = rows
	b.score()
	return b
}

// gather lends a batch that holds a copy of some rows, not yet scored.
func (s *Scorer) gather(sample model.Sample, first, end int) *Batch {
	b := s.batches.Get().(*Batch)
	sample.Gather(&b.copied, first, end)
	b.view.rows = &b.copied
	return b
}

// A Batch is some rows and their scores. One goroutine uses it at a time.
type Batch struct {
	Scores []float32

	scorer         *Scorer
	view           view
	copied         feature.Matrix
	reconstruction reconstruction
	patchRoom      patchRoom
	parts          []part
	// values has a column for each row, and a row for each part. A last row holds the prices of gaps.
	values kernel.Matrix
}

// Release gives the batch back.
func (b *Batch) Release() { b.scorer.batches.Put(b) }

// measure fills values.
func (b *Batch) measure() {
	c, rows := b.scorer.model.Calibration, b.view.rows
	b.values = kernel.Reshape(&b.values.Data, len(b.parts)+1, rows.Rows)
	b.view.set(rows)
	for i, p := range b.parts {
		p.score(b.values.Data[i*rows.Rows:][:rows.Rows])
	}
	prices := b.values.Data[len(b.parts)*rows.Rows:]
	if clear(prices); c.Detector != nil {
		for _, gap := range rows.Gaps {
			prices[gap.Row] += price(c, gap)
		}
	}
}

func (b *Batch) score() {
	b.measure()
	combine(kernel.Resize(&b.Scores, b.values.Cols), b.scorer.model.Calibration.Detector, b.values)
}

// combine turns values, as a Batch has them, into scores.
func combine(scores []float32, d *model.Detector, values kernel.Matrix) {
	if d == nil {
		copy(scores, values.Data)
		return
	}
	prices := values.Row(len(d.Parts))
	for row := range scores {
		scores[row] = min(prices[row], maxTerm)
	}
	for i := range d.Checks {
		c := &d.Checks[i]
		quiet := quietValue(c)
		for row := range scores {
			if value := checkValue(c, &values, row); !(value <= quiet) {
				scores[row] = max(scores[row], float32(min(surpriseAt(c, value)+float64(prices[row]), maxTerm)))
			}
		}
	}
}

// quietValue returns a value up to which a check's surprise is not above zero. For a special check, that is most rows.
func quietValue(c *model.Check) float32 {
	rank := float64(c.Tail.Ranks[0]+1) * math.Exp(-max(c.Handicap, (c.Handicap+c.Onset)/2))
	if i := sort.Search(len(c.Tail.Ranks), func(i int) bool { return float64(c.Tail.Ranks[i]) < rank }); i > 0 {
		return c.Tail.Scores[i-1]
	}
	return float32(math.Inf(-1))
}

// surprise is that of one check for one row.
func surprise(c *model.Check, values kernel.Matrix, row int) float64 {
	return surpriseAt(c, checkValue(c, &values, row))
}

func surpriseAt(c *model.Check, value float32) float64 {
	s := -logProbability(&c.Tail, value)
	return s - c.Handicap - max(0, c.Onset-s)
}

func checkValue(c *model.Check, values *kernel.Matrix, row int) (sum float32) {
	for part, weight := range c.Weights {
		sum += weight * values.Data[part*values.RowStride+row]
	}
	return sum
}

// unusualness is a row's score, plus what the checks that do not set it have
// found. Unlike the score, it falls when any one of a row's faults is mended.
func (b *Batch) unusualness(row int) float32 {
	d := b.scorer.model.Calibration.Detector
	if d == nil {
		return b.Scores[row]
	}
	sum := float64(b.values.At(len(d.Parts), row))
	for i := range d.Checks {
		sum += max(0, surprise(&d.Checks[i], b.values, row))
	}
	return float32(min(sum, maxTerm))
}

// Excesses returns how far each input column of a row stands out, to the first part
// of the check that sets its score. For an image that is a heat map. The result
// lasts until the next call.
func (b *Batch) Excesses(row int) []float32 {
	d, leader := b.scorer.model.Calibration.Detector, part(&b.reconstruction)
	if d != nil {
		highest := float64(b.values.At(len(d.Parts), row))
		for i := range d.Checks {
			c := &d.Checks[i]
			if s, first := surprise(c, b.values, row), slices.IndexFunc(c.Weights, func(w float32) bool { return w != 0 }); s > highest && first >= 0 {
				leader, highest = b.parts[first], s
			}
		}
	}
	return leader.excesses(row)
}

// HasGap reports whether a row has no usable value in an input column.
func (b *Batch) HasGap(row, input int) bool {
	return slices.ContainsFunc(model.GapsOf(b.view.rows.Gaps, row), func(g feature.Gap) bool { return int(g.Input) == input })
}
