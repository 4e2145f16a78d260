package model

import (
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
)

// Members returns a predictor for each member.
func (r *Runner) Members() []*network.Predictor { return r.members }

// Gather fills dst, whose memory it reuses, with the sample's rows from first up to end.
func (s Sample) Gather(dst *feature.Matrix, first, end int) {
	b := Block{Matrix: feature.Matrix{Rows: end - first, Width: s.Matrix.Width, Values: dst.Values, Gaps: dst.Gaps[:0]}}
	kernel.Resize(&b.Values, b.Rows*b.Width)
	b.copyRows(s, first)
	*dst = b.Matrix
}

// GapCounts returns the number of gaps in each input column.
func (s Sample) GapCounts(inputs int) []int { return countGaps(s, inputs) }

// FitFiller returns a filler for rows like those of s, or nil where one does not pay.
func FitFiller(pool *parallel.Pool, schema *feature.Schema, s Sample) *Filler {
	return fitFiller(pool, schema, s)
}
