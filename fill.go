package evoae

import (
	"maps"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
)

// Fill returns the table with the gaps in the model's input columns filled. All
// other cells and columns stay as they are. A filled cell is whole where the
// training values were, and has their sign if they had one.
//
// Any model can fill; one of the task "fill" does it best.
func (m *Model) Fill(t *feature.Table) (*feature.Table, error) {
	if err := m.checkTable(t); err != nil {
		return nil, err
	}
	fillings, err := m.runner().Fillings(t)
	if err != nil {
		return nil, err
	}
	return m.Schema().Filled(t, fillings)
}

// FillRows copies rows to filled, with their gaps filled as by [Model.Fill]. They
// may be the same slice. See [Model.EncodeRows] for their layout.
func (m *Model) FillRows(filled, rows []float32) error {
	if err := m.check(); err != nil {
		return err
	}
	width := m.Schema().Width()
	return m.eachBlockOfRows(rows, len(filled), width, func(b *model.Block, first int) {
		part := filled[first*width:][:len(b.Values)]
		copy(part, rows[first*width:])
		b.EachFilling(func(f feature.Filling) { part[int(f.Row)*width+int(f.Input)] = float32(f.Value) })
	})
}

// FillRecord returns a copy of a record with its gaps filled as by [Model.Fill],
// by values of the types that [Model.ReconstructRecord] gives.
func (m *Model) FillRecord(record Record) (filled Record, err error) {
	err = m.withRecord(record, func(b *model.Block) {
		filled = maps.Clone(record)
		b.EachFilling(func(f feature.Filling) {
			c := &m.Schema().Inputs()[f.Input]
			filled[c.Name] = field(c, f.Value)
		})
	})
	return filled, err
}
