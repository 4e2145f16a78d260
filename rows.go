package evoae

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

var errCategories = errors.New("the model has columns of categories, which rows of numbers cannot hold; pass a table or a record")

// EncodeRows fills codes with [Model.CodeSize] values for each row.
//
// Rows lie one after another, each with one value for each of the schema's
// inputs: NaN for a missing one, and 0 or 1 for a boolean. A model with
// categories needs a table or a record instead.
func (m *Model) EncodeRows(codes, rows []float32) error {
	if err := m.check(); err != nil {
		return err
	}
	size := m.CodeSize()
	return m.eachBlockOfRows(rows, len(codes), size, func(b *model.Block, first int) {
		b.EncodeNumbers(codes[first*size:][:b.Rows*size])
	})
}

// DecodeRows fills rows with what codes stand for. See [Model.EncodeRows] for their layout.
func (m *Model) DecodeRows(rows, codes []float32) error {
	if err := m.check(); err != nil {
		return err
	}
	if i := m.firstBadCodeValue(codes); i >= 0 {
		return fmt.Errorf("row %d: %v is not %s", i/m.CodeSize()+1, codes[i], m.codeValueName())
	}
	return decodeRows(m, rows, codes, (*model.Block).DecodeInto)
}

func decodeRows[T float32 | byte](m *Model, rows []float32, codes []T, decode func(b *model.Block, rows []float32, codes []T)) error {
	if m.runner().HasCategories() {
		return errCategories
	}
	if err := checkSizes(len(codes), m.CodeSize(), len(rows), m.Schema().Width()); err != nil {
		return err
	}
	size, width, step := m.CodeSize(), m.Schema().Width(), m.runner().BlockRows()
	b := m.runner().Block()
	defer b.Release()
	for part := range slices.Chunk(rows, step*width) {
		count := len(part) / width * size
		decode(b, part, codes[:count])
		m.Schema().UnscaleRows(part)
		codes = codes[count:]
	}
	return nil
}

// firstBadCodeValue returns -1 if there is none.
func (m *Model) firstBadCodeValue(codes []float32) int {
	if m.runner().Bytes() == 0 && m.isCodeValue(kernel.Dot(codes, codes)) { // The sum of squares is small only if every value is.
		return -1
	}
	return slices.IndexFunc(codes, func(v float32) bool { return !m.isCodeValue(float64(v)) })
}

func (m *Model) isCodeValue(v float64) bool {
	if m.runner().Bytes() > 0 {
		return v >= 0 && v <= math.MaxUint8 && v == math.Trunc(v)
	}
	return math.Abs(v) <= feature.MaxScaled
}

func (m *Model) codeValueName() string {
	if m.runner().Bytes() > 0 {
		return "a byte, which is a whole number from 0 to 255"
	}
	return "a value of a code"
}

// ReconstructRows fills rebuilt with the reconstruction of each row. They may be
// the same slice. See [Model.EncodeRows] for their layout.
func (m *Model) ReconstructRows(rebuilt, rows []float32) error {
	if err := m.check(); err != nil {
		return err
	}
	width := m.Schema().Width()
	return m.eachBlockOfRows(rows, len(rebuilt), width, func(b *model.Block, first int) {
		part := rebuilt[first*width:][:len(b.Values)]
		b.ReconstructInto(part)
		m.Schema().UnscaleRows(part)
	})
}

// PredictRows fills probabilities with a value for each row and each of
// [Model.Classes]. See [Model.EncodeRows] for the layout of rows.
func (m *Model) PredictRows(probabilities, rows []float32) error {
	if err := m.check(); err != nil {
		return err
	}
	classes := len(m.Classes())
	if classes == 0 {
		return errNoClassifier
	}
	return m.eachBlockOfRows(rows, len(probabilities), classes, func(b *model.Block, first int) {
		copy(probabilities[first*classes:], b.Classify())
	})
}

// eachBlockOfRows scales rows block by block, once it has checked that room
// values are perRow for each of them.
func (m *Model) eachBlockOfRows(rows []float32, room, perRow int, visit func(b *model.Block, first int)) error {
	if m.runner().HasCategories() {
		return errCategories
	}
	width := m.Schema().Width()
	if err := checkSizes(len(rows), width, room, perRow); err != nil {
		return err
	}
	if err := m.Schema().CheckPixelRows(rows); err != nil {
		return err
	}
	b, step := m.runner().Block(), m.runner().BlockRows()
	defer b.Release()
	for first := 0; first*width < len(rows); first += step {
		if row, err := b.ScaleRows(rows[first*width : min((first+step)*width, len(rows))]); err != nil {
			return fmt.Errorf("row %d: %w", first+row+1, err)
		}
		visit(b, first)
	}
	return nil
}

func checkSizes(given, givenPerRow, room, roomPerRow int) error {
	rows := given / givenPerRow
	switch {
	case given != rows*givenPerRow:
		return fmt.Errorf("%d values do not make rows of %d", given, givenPerRow)
	case room != rows*roomPerRow:
		return fmt.Errorf("the result for %d rows needs a slice of length %d, not %d", rows, rows*roomPerRow, room)
	}
	return nil
}
