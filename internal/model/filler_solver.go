package model

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
)

// A solver is the memory to fill one block of rows after another.
type solver struct {
	// rows lists those with gaps, and unknown has a 1 for each of their features that is one.
	rows                  [][]float32
	unknown, inputs       []float32
	z, ranks, corrections []float32

	// The rest is for one row. features lists its unknown ones, and among holds U·Uᵀ among them if the table is narrow.
	features       []int
	among, vectors []float64
}

// fill estimates the gaps of some rows of m. A row's estimates do not depend on the other rows.
func (s *solver) fill(f *Filler, schema *feature.Schema, m *feature.Matrix, gaps []feature.Gap) {
	s.rows, s.unknown = s.rows[:0], s.unknown[:0]
	for f != nil && len(gaps) > 0 {
		row := gaps[0].Row
		s.rows, s.unknown, s.features = append(s.rows, m.Row(int(row))), append(s.unknown, make([]float32, m.Width)...), s.features[:0]
		for ; len(gaps) > 0 && gaps[0].Row == row; gaps = gaps[1:] {
			for c, j := &schema.Inputs()[gaps[0].Input], 0; j < c.Width; j++ {
				s.features, s.unknown[len(s.unknown)-m.Width+c.Start+j] = append(s.features, c.Start+j), 1
			}
		}
		if f.basis != nil {
			s.solve(f, m.Row(int(row)))
		}
	}
	if len(s.rows) > 0 && f.refiner != nil {
		s.refine(f)
	}
}

// solve writes the linear estimates into the unknown features of a row.
func (s *solver) solve(f *Filler, row []float32) {
	for _, i := range s.features {
		row[i] = f.Centre[i]
	}
	n := len(s.features)
	s.vectors = append(s.vectors[:0], make([]float64, f.Rank+4*n+len(row))...)
	code, rest := s.vectors[:f.Rank], s.vectors[f.Rank:]
	estimate, residual, direction, product, z := rest[:n], rest[n:2*n], rest[2*n:3*n], rest[3*n:4*n], rest[4*n:]
	for i, x := range row {
		z[i] = (float64(x) - float64(f.Centre[i])) / float64(f.Spread[i])
	}
	s.start(f, residual, z, code)
	copy(direction, residual)
	size := floats.Dot(residual, residual)
	for step, goal := 0, f.tolerance*size; step < FillSteps && size > goal; step++ {
		s.project(f, product, direction, code)
		curvature := 0.0
		for j, d := range direction {
			product[j] = d - product[j]
			curvature += d * product[j]
		}
		length, before := size/curvature, size
		size = 0
		for j, d := range direction {
			estimate[j] += length * d
			residual[j] -= length * product[j]
			size += residual[j] * residual[j]
		}
		floats.AddScaledTo(direction, residual, size/before, direction)
	}
	for j, i := range s.features {
		row[i] += float32(estimate[j]) * f.Spread[i]
	}
	kernel.Clamp(row, -feature.MaxScaled, feature.MaxScaled)
}

// start sets dst to the unknown entries of U·Uᵀ·z, and prepares for project.
func (s *solver) start(f *Filler, dst, z, code []float64) {
	if s.among = s.among[:0]; f.projection == nil {
		for i, v := range z {
			floats.AddScaled(code, v, f.basisOf(i))
		}
		s.expand(f, dst, code)
		return
	}
	for j, i := range s.features {
		row := f.projection[i*len(z):][:len(z)]
		dst[j] = floats.Dot(row, z)
		for _, other := range s.features {
			s.among = append(s.among, row[other])
		}
	}
}

// project is start for a z that has values in the unknown features, and is zero elsewhere.
func (s *solver) project(f *Filler, dst, values, code []float64) {
	if f.projection != nil {
		for j := range dst {
			dst[j] = floats.Dot(s.among[j*len(values):][:len(values)], values)
		}
		return
	}
	clear(code)
	for j, i := range s.features {
		floats.AddScaled(code, values[j], f.basisOf(i))
	}
	s.expand(f, dst, code)
}

func (s *solver) expand(f *Filler, dst, code []float64) {
	for j, i := range s.features {
		dst[j] = floats.Dot(f.basisOf(i), code)
	}
}

// refine adds the networks' mean correction to the linear estimates.
func (s *solver) refine(f *Filler) {
	width := len(f.Centre)
	inputs := kernel.Reshape(&s.inputs, len(s.rows), InputsPerFeature*width)
	z, ranks := kernel.Reshape(&s.z, len(s.rows), width), kernel.Reshape(&s.ranks, len(s.rows), width)
	for i, row := range s.rows {
		f.Standardise(z.Row(i), row)
		f.refiner.Ranks(ranks.Row(i), row)
	}
	RefinerInputs(inputs, z.Data, s.unknown, ranks.Data)
	for unknown := range slices.Chunk(s.unknown, width) {
		kernel.Mul(unknown, 1, unknown, f.Spread)
	}
	for _, predictor := range f.predictors {
		predictor.Reconstruct(kernel.Resize(&s.corrections, len(s.unknown)), inputs.Data)
		for i, row := range s.rows {
			kernel.MulAdd(row, row, 1/float32(len(f.predictors)), s.corrections[i*width:][:width], s.unknown[i*width:][:width])
		}
	}
	for _, row := range s.rows {
		kernel.Clamp(row, -feature.MaxScaled, feature.MaxScaled)
	}
}
