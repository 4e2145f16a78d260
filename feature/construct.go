package feature

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// Value is a type of number that a table can be made from. NaN is a gap.
type Value interface {
	uint8 | int | int32 | int64 | float32 | float64
}

// FromMatrix makes a table of row-major values with the given number of
// columns. Names are optional. The table shares values of type uint8, float32
// and float64, so the caller must not change them while it is in use.
func FromMatrix[T Value](values []T, columns int, names ...string) (*Table, error) {
	t, err := newTable(columns, names)
	if err != nil {
		return nil, err
	}
	if len(values)%columns != 0 {
		return nil, fmt.Errorf("%d values do not make rows of %d", len(values), columns)
	}
	block := &cells.Block{Rows: len(values) / columns}
	switch typed := any(values).(type) {
	case []uint8:
		block.Bytes = typed
	case []float32:
		block.Singles = typed
	case []float64:
		block.Doubles = typed
	default:
		block.Doubles = make([]float64, len(values))
		for i, v := range values {
			block.Doubles[i] = float64(v)
		}
	}
	t.grid().IsArray = !t.grid().HasNames
	t.grid().Append(block)
	return t, nil
}

// FromRows makes a table from a copy of rows of equal length. Names are optional.
func FromRows[T Value](rows [][]T, names ...string) (*Table, error) {
	if len(rows) == 0 {
		return nil, errors.New("there are no rows")
	}
	if err := checkWidths(rows, len(rows[0])); err != nil {
		return nil, err
	}
	return FromMatrix(slices.Concat(rows...), len(rows[0]), names...)
}

// FromImages makes a table of images that lie one after another in pixels,
// which it shares as FromMatrix does.
func FromImages[T Value](pixels []T, shape Image) (*Table, error) {
	shape.Channels = max(shape.Channels, 1)
	if err := shape.check(shape.Size()); err != nil {
		return nil, err
	}
	t, err := FromMatrix(pixels, shape.Size())
	if err != nil {
		return nil, err
	}
	t.grid().Picture = (*cells.Image)(&shape)
	return t, nil
}

// FromRecords makes a table from rows of text, such as encoding/csv returns.
// Names may be nil.
func FromRecords(names []string, records [][]string) (*Table, error) {
	columns := len(names)
	if columns == 0 && len(records) > 0 {
		columns = len(records[0])
	}
	t, err := newTable(columns, names)
	if err != nil {
		return nil, err
	}
	if err := checkWidths(records, columns); err != nil {
		return nil, err
	}
	block := &cells.Block{Rows: len(records), Doubles: make([]float64, 0, len(records)*columns)}
	for _, record := range records {
		for _, text := range record {
			block.Doubles = append(block.Doubles, block.AddText(text))
		}
	}
	t.grid().Append(block)
	return t, nil
}

// FromText makes a table of one column whose cells are text, even where they
// look like numbers. It shares values.
func FromText(name string, values []string) *Table {
	block := &cells.Block{Rows: len(values), Words: values, Doubles: make([]float64, len(values))}
	for i := range values {
		block.Doubles[i] = cells.WordCell(i)
	}
	t := opaque.New[Table](cells.Grid{Header: []string{name}, HasNames: true, Types: []cells.Type{{Kind: cells.String}}})
	t.grid().Append(block)
	return t
}

func newTable(columns int, names []string) (*Table, error) {
	switch {
	case columns < 1 || columns > cells.MaxColumns:
		return nil, fmt.Errorf("a table has 1 to %d columns, not %d", cells.MaxColumns, columns)
	case len(names) == 0:
		return opaque.New[Table](cells.Grid{Header: cells.Numbered("x", columns)}), nil
	case len(names) != columns:
		return nil, fmt.Errorf("there are %d names for %d columns", len(names), columns)
	}
	seen := make(map[string]bool, columns)
	for _, name := range names {
		if seen[name] {
			return nil, fmt.Errorf("two columns are called %s", cells.Quote(name))
		}
		seen[name] = true
	}
	return opaque.New[Table](cells.Grid{Header: slices.Clone(names), HasNames: true}), nil
}

func checkWidths[T any](rows [][]T, columns int) error {
	for i, row := range rows {
		if len(row) != columns {
			return fmt.Errorf("row %d has %d values, not %d", i+1, len(row), columns)
		}
	}
	return nil
}
