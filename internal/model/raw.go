package model

import (
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
)

// findDivisors returns each column's divisor if scaling does no more than divide,
// as for images, and otherwise nil. Float32 then gives the schema's own results,
// several times as fast, which counts beside a sparse network.
func findDivisors(s *feature.Schema) (divisors []float32) {
	for _, c := range s.Inputs() {
		if c.Kind != feature.Number || c.Offset != 0 || float64(float32(c.Scale)) != c.Scale || len(s.Missing) > 0 {
			return nil
		}
		divisors = append(divisors, float32(c.Scale))
	}
	return divisors
}

// ScaleRows fills the block from raw rows of one value for each input. On an
// error it returns the index of the row at fault.
func (b *Block) ScaleRows(raw []float32) (row int, err error) {
	schema := b.runner.model.Schema
	columns := len(schema.Inputs())
	b.Reset(len(raw) / columns)
	if b.runner.divisors != nil && b.divide(raw) {
		return 0, nil
	}
	for row := range b.Rows {
		known := len(b.Gaps)
		if b.Gaps, err = feature.ScaleRow(schema, b.Row(row), raw[row*columns:][:columns], b.Gaps); err != nil {
			return row, err
		}
		for i := known; i < len(b.Gaps); i++ {
			b.Gaps[i].Row = int32(row)
		}
	}
	return 0, nil
}

// divide reports whether all values were ordinary: no gap, and none too large.
func (b *Block) divide(raw []float32) bool {
	for row := range b.Rows {
		kernel.Div(b.Row(row), raw[row*b.Width:][:b.Width], b.runner.divisors)
	}
	return kernel.Dot(b.Values, b.Values) < feature.MaxScaled
}

// Unscale turns scaled rows into raw ones. No column may be a category.
func (r *Runner) Unscale(rows []float32) {
	inputs := r.model.Schema.Inputs()
	for row := range slices.Chunk(rows, len(inputs)) {
		if r.divisors != nil {
			kernel.Mul(row, 1, row, r.divisors)
			continue
		}
		for i := range inputs {
			row[i] = float32(inputs[i].Raw(row))
		}
	}
}
