// Package anomaly scores rows with a trained model, sets the thresholds, explains
// a score by its columns and notices drift.
package anomaly

import (
	"slices"
	"sync"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// maxTerm bounds the squares inside the logarithms, and a score.
const maxTerm = 1e30

// A part measures one way in which a row can be unusual. It keeps its work on
// the last rows, so one goroutine uses it at a time.
type part interface {
	// score sets dst to a value for each row.
	score(dst []float32, rows *feature.Matrix)
	// excesses returns, after score, how far each input column of a row stands out.
	excesses(row int) []float32
	// impute sets the column inputs[i] of row i to what the part expects from the other columns.
	impute(rows *feature.Matrix, inputs []int)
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
	tiles := tileWeights(s.model)
	s.batches.New = func() any {
		return &Batch{scorer: s, reconstruction: reconstruction{runner: r, Calibration: s.model.Calibration, tiles: tiles}}
	}
	return s
}

// Score scores at most a block of rows, which must not change until the batch is released.
func (s *Scorer) Score(rows *feature.Matrix) *Batch {
	b := s.batches.Get().(*Batch)
	b.score(rows)
	return b
}

// gather lends a batch that holds a copy of some rows, not yet scored.
func (s *Scorer) gather(sample model.Sample, first, end int) *Batch {
	b := s.batches.Get().(*Batch)
	sample.Gather(&b.copied, first, end)
	b.rows = &b.copied
	return b
}

// A Batch is some rows and their scores. One goroutine uses it at a time.
type Batch struct {
	Scores []float32

	scorer         *Scorer
	rows           *feature.Matrix
	copied         feature.Matrix
	reconstruction reconstruction
}

// Release gives the batch back.
func (b *Batch) Release() { b.scorer.batches.Put(b) }

func (b *Batch) score(rows *feature.Matrix) {
	b.rows = rows
	b.leader(0).score(kernel.Resize(&b.Scores, rows.Rows), rows)
}

// leader returns the part that finds a row most unusual.
func (b *Batch) leader(int) part { return &b.reconstruction }

// Excesses returns how far each input column of a row stands out. For an image
// that is a heat map. The result lasts until the next call.
func (b *Batch) Excesses(row int) []float32 { return b.leader(row).excesses(row) }

// HasGap reports whether a row has no usable value in an input column.
func (b *Batch) HasGap(row, input int) bool {
	return slices.ContainsFunc(model.GapsOf(b.rows.Gaps, row), func(g feature.Gap) bool { return int(g.Input) == input })
}
