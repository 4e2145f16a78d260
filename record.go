package evoae

import (
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
)

// Record is one row by column name, as encoding/json decodes an object. Its
// values are numbers, strings or bools, and nil is a missing one. Extra keys are
// passed over; an input column without a key is an error.
type Record = map[string]any

// EncodeRecord returns a record's code.
func (m *Model) EncodeRecord(record Record) (code []float32, err error) {
	err = m.withRecord(record, func(b *model.Block) {
		code = make([]float32, m.CodeSize())
		b.EncodeNumbers(code)
	})
	return code, err
}

// ReconstructRecord returns a record's input columns as [Model.Reconstruct]
// rebuilds them: a float64 for a number, a bool for a boolean and a string for a category.
func (m *Model) ReconstructRecord(record Record) (rebuilt Record, err error) {
	err = m.withRecord(record, func(b *model.Block) {
		row := b.Reconstruct()
		rebuilt = Record{}
		for _, c := range m.Schema().Inputs() {
			rebuilt[c.Name] = field(&c, c.Raw(row))
		}
	})
	return rebuilt, err
}

// field turns what [feature.Column.Raw] gives into a record's value.
func field(c *feature.Column, raw float64) any {
	switch c.Kind {
	case feature.Number:
		return raw
	case feature.Boolean:
		return raw == 1
	}
	return c.Categories[int(raw)]
}

// PredictRecord classifies a record.
func (m *Model) PredictRecord(record Record) (Prediction, error) {
	if err := m.check(); err != nil {
		return Prediction{}, err
	}
	if m.Classes() == nil {
		return Prediction{}, errNoClassifier
	}
	var prediction [1]Prediction
	err := m.withRecord(record, func(b *model.Block) { m.predict(prediction[:], b) })
	return prediction[0], err
}

func (m *Model) withRecord(record Record, visit func(*model.Block)) (err error) {
	if err := m.check(); err != nil {
		return err
	}
	b := m.runner().Block()
	defer b.Release()
	if err = b.ScaleRecord(record); err == nil {
		visit(b)
	}
	return err
}
