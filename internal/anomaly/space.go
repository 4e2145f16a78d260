package anomaly

import (
	"context"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/pca"
)

// Reach bounds, in units, the values that anything is fitted on, so that a few gross errors cannot bend it.
const Reach = 30

// FitSpace returns the space of some units. If rank is above zero, its basis is
// that many principal components of the rows.
func FitSpace(ctx context.Context, pool *parallel.Pool, units Units, rows model.Sample, rank int) (model.Space, error) {
	s := model.Space{Centre: slices.Clone(units.Centre), Gain: make([]float32, len(units.Unit))}
	for f, unit := range units.Unit {
		s.Gain[f] = 1 / unit
	}
	if rank == 0 {
		return s, nil
	}
	components, err := pca.Fit(ctx, pool, Locate(pool, &s, rows).Units, rank)
	if err != nil {
		return s, err
	}
	kernel.MulAdd(s.Centre, s.Centre, 1, components.Mean, units.Unit)
	basis := kernel.NewMatrix(len(s.Gain), rank)
	kernel.Copy(basis, components.Components.T())
	s.Rank, s.Basis = rank, basis.Data
	return s, nil
}

// Points are rows in a [model.Space].
type Points struct {
	Units, Coordinates kernel.Matrix
	Rest               []float32
}

// Locate returns some rows in a space, with their units within ±Reach.
func Locate(pool *parallel.Pool, s *model.Space, rows model.Sample) Points {
	v := view{space: s, reach: Reach, engine: kernel.NewEngine(pool, kernel.Float32)}
	v.locate(rows)
	return v.Points
}

func selectRows(x kernel.Matrix, rows []int) kernel.Matrix {
	some := kernel.NewMatrix(len(rows), x.Cols)
	for i, row := range rows {
		copy(some.Row(i), x.Row(row))
	}
	return some
}

// A view is what the parts see of the rows being scored, and the engine that they share.
type view struct {
	Points
	rows   *feature.Matrix
	schema *feature.Schema
	space  *model.Space // nil without a detector
	reach  float32

	engine             *kernel.Engine
	product            kernel.Product
	units, coordinates []float32
}

func (v *view) set(rows *feature.Matrix) {
	if v.rows = rows; v.space != nil {
		v.locate(model.Sample{Matrix: rows})
	}
}

func (v *view) locate(rows model.Sample) {
	s, count := v.space, rows.Len()
	v.Units = kernel.View(kernel.Resize(&v.units, count*len(s.Gain)), count, len(s.Gain))
	for i := range count {
		kernel.Combine(v.Units.Row(i), 1, rows.Row(i), -1, s.Centre)
		kernel.Mul(v.Units.Row(i), 1, v.Units.Row(i), s.Gain)
	}
	kernel.Clamp(v.units, -v.reach, v.reach)
	clear(kernel.Resize(&v.Rest, count))
	if v.Coordinates = v.Units; s.Rank == 0 {
		return
	}
	v.Coordinates = v.multiply(&v.coordinates, v.Units, s.Basis, nil)
	for i := range count {
		u, y := v.Units.Row(i), v.Coordinates.Row(i)
		v.Rest[i] = float32(max(0, kernel.Dot(u, u)-kernel.Dot(y, y)))
	}
}

// multiply returns x·weights + bias, in the memory of buffer.
func (v *view) multiply(buffer *[]float32, x kernel.Matrix, weights, bias []float32) kernel.Matrix {
	b := kernel.View(weights, x.Cols, len(weights)/x.Cols)
	v.product = kernel.Product{C: kernel.View(kernel.Resize(buffer, x.Rows*b.Cols), x.Rows, b.Cols), A: x, B: b, Bias: bias}
	if x.Rows > 0 {
		v.engine.Multiply(&v.product)
	}
	return v.product.C
}

// clearGaps zeroes the gaps' features in values, which has the shape of the rows.
func (v *view) clearGaps(values []float32) {
	for _, gap := range v.rows.Gaps {
		clear(v.schema.Features(values, gap))
	}
}

// byColumn returns, in the memory of buffer, each input column's largest value of a function of its features.
func (v *view) byColumn(buffer *[]float32, of func(f int) float32) []float32 {
	inputs := v.schema.Inputs()
	largest := kernel.Resize(buffer, len(inputs))
	for i := range inputs {
		largest[i] = of(inputs[i].Start)
		for f := inputs[i].Start + 1; f < inputs[i].Start+inputs[i].Width; f++ {
			largest[i] = max(largest[i], of(f))
		}
	}
	return largest
}

// setCell gives a cell the units that a function has for its features.
func (v *view) setCell(at cell, units func(f int) float32) {
	c := &v.schema.Inputs()[at.input]
	for f := c.Start; f < c.Start+c.Width; f++ {
		v.rows.Row(at.row)[f] = v.space.Centre[f] + units(f)/v.space.Gain[f]
	}
}

// centre sets some cells to the space's centre.
func (v *view) centre(cells []cell) {
	for _, at := range cells {
		v.setCell(at, func(int) float32 { return 0 })
	}
}
