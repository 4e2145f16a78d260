package model

import (
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
)

// A Regression is what a model of format version 1 has in place of a [Filler].
// Its networks were trained with means in the gaps, so it serves reconstructions
// alone. Feature f of a gap becomes
//
//	Centre[f] + Σ (x[k] − Centre[k])·Weights[k,f]
//
// over the features k that are no gaps.
type Regression struct{ Centre, Weights []float32 }

const regressionTensor = "fill.weights"

func (r *Regression) vectors(width int) []vector {
	return []vector{{"fill.centre", &r.Centre, []int{width}}, {regressionTensor, &r.Weights, []int{width, width}}}
}

// fill writes to out the rows of m with estimates in their gaps. scratch holds a row.
func (r *Regression) fill(out, scratch []float32, schema *feature.Schema, m *feature.Matrix) {
	copy(out, m.Values)
	for gaps := m.Gaps; len(gaps) > 0; {
		row := int(gaps[0].Row)
		own := GapsOf(gaps, row)
		known := out[row*m.Width:][:m.Width]
		kernel.Axpy(known, -1, r.Centre)
		for _, gap := range own {
			clear(schema.Features(out, gap))
		}
		copy(scratch, r.Centre)
		for k, x := range known {
			kernel.Axpy(scratch, x, r.Weights[k*m.Width:][:m.Width])
		}
		copy(known, m.Row(row))
		for _, gap := range own {
			copy(schema.Features(out, gap), scratch[schema.Inputs()[gap.Input].Start:])
		}
		gaps = gaps[len(own):]
	}
}
