package model

import "github.com/evoae/evoae/feature"

// ScaleRows fills the block from raw rows of one value for each input. On an
// error it returns the index of the row at fault.
func (b *Block) ScaleRows(raw []float32) (row int, err error) {
	schema := b.runner.model.Schema
	columns := len(schema.Inputs())
	b.Reset(len(raw) / columns)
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
