package feature

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// ScaleRow scales one raw row, a value for each of s.Inputs with NaN for a gap,
// into out, which holds s.Width values. It appends the row's gaps to gaps, and
// allocates only if that must grow.
func ScaleRow[T float32 | float64](s *Schema, out []float32, raw []T, gaps []Gap) ([]Gap, error) {
	if len(raw) != len(s.inputs) {
		return gaps, fmt.Errorf("the row has %d values, but the model takes %d", len(raw), len(s.inputs))
	}
	if err := s.checkWidth(out); err != nil || scaleQuickly(s, out, raw) {
		return gaps, err
	}
	for i, v := range raw {
		c := &s.inputs[i]
		if x, ok := s.plain(c, float64(v)); ok {
			out[c.Start] = x
			continue
		}
		var err error
		if gaps, err = s.scaleValue(out, i, value{number: float64(v)}, 0, gaps); err != nil {
			return gaps, fmt.Errorf("column %s: %w", cells.Quote(c.Name), err)
		}
	}
	return gaps, nil
}

// ScaleRows is ScaleRow for rows that lie one after another, into m, whose memory
// it reuses. With an error it returns the index of the row at fault.
func (s *Schema) ScaleRows(m *Matrix, raw []float32) (row int, err error) {
	columns := len(s.inputs)
	if m.reset(len(raw)/columns, s.width); m.Rows > 1 && scaleQuickly(s, m.Values, raw) {
		return 0, nil
	}
	for row := range m.Rows {
		known := len(m.Gaps)
		if m.Gaps, err = ScaleRow(s, m.Row(row), raw[row*columns:][:columns], m.Gaps); err != nil {
			return row, err
		}
		for i := known; i < len(m.Gaps); i++ {
			m.Gaps[i].Row = int32(row)
		}
	}
	return 0, nil
}

// ScaleRecord is ScaleRow for a record by column name. Its values are numbers,
// strings or bools, and nil is a gap. Extra keys are passed over; an input that
// has no key is an error.
func (s *Schema) ScaleRecord(out []float32, record map[string]any, gaps []Gap) ([]Gap, error) {
	if err := s.checkWidth(out); err != nil {
		return gaps, err
	}
	for i := range s.inputs {
		name := s.inputs[i].Name
		field, ok := record[name]
		if !ok {
			return gaps, fmt.Errorf("the record lacks the column %s, which the model needs", cells.Quote(name))
		}
		v, err := fieldValue(reflect.ValueOf(field))
		if err == nil {
			gaps, err = s.scaleValue(out, i, v, 0, gaps)
		}
		if err != nil {
			return gaps, fmt.Errorf("column %s: %w", cells.Quote(name), err)
		}
	}
	return gaps, nil
}

func (s *Schema) checkWidth(row []float32) error {
	if len(row) != s.width {
		return fmt.Errorf("a scaled row has %d values, not %d", s.width, len(row))
	}
	return nil
}

func fieldValue(field reflect.Value) (value, error) {
	switch field = reflect.Indirect(field); {
	case !field.IsValid():
		return value{number: math.NaN()}, nil
	case field.CanFloat():
		return value{number: field.Float()}, nil
	case field.CanInt():
		return value{number: float64(field.Int())}, nil
	case field.CanUint():
		return value{number: float64(field.Uint())}, nil
	case field.Kind() == reflect.String:
		return value{math.NaN(), strings.TrimSpace(field.String())}, nil
	case field.Kind() != reflect.Bool:
		return value{}, fmt.Errorf("a %s is not a number, string or bool", field.Type())
	case field.Bool():
		return value{math.NaN(), "true"}, nil
	}
	return value{math.NaN(), "false"}, nil
}
