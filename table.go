package evoae

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
)

var errNoClassifier = errors.New("the model has no classifier; train it with labels (--label or --labels)")

// Encode returns the rows' codes, in the columns code1, code2 and so on.
func (m *Model) Encode(t *feature.Table) (*feature.Table, error) {
	size := m.CodeSize()
	codes := make([]float32, t.Len()*size)
	err := m.runner().EachBlock(t, func(b *model.Block, first int) {
		m.runner().First().Encode(codes[first*size:][:b.Rows*size], b.Values)
	})
	if err != nil {
		return nil, err
	}
	return feature.FromMatrix(codes, size, m.codeNames()...)
}

func (m *Model) codeNames() []string { return cells.Numbered("code", m.CodeSize()) }

// Decode turns codes into rows, as [Model.Reconstruct] gives them. It takes the
// columns that [Model.Encode] names, or else a table as wide as a code.
func (m *Model) Decode(codes *feature.Table) (*feature.Table, error) {
	values, err := m.readCodes(codes)
	if err != nil {
		return nil, err
	}
	size, width := m.CodeSize(), m.Schema().Width()
	rows := make([]float32, codes.Len()*width)
	m.runner().EachRange(codes.Len(), func(from, to int) {
		m.runner().First().Decode(rows[from*width:to*width], values[from*size:to*size])
	})
	return m.Schema().Inverse(rows)
}

func (m *Model) readCodes(t *feature.Table) ([]float32, error) {
	grid := (*cells.Grid)(t)
	columns, err := m.findCodes(grid)
	if err != nil {
		return nil, err
	}
	values := make([]float32, 0, t.Len()*len(columns))
	for row := range t.Len() {
		for _, column := range columns {
			v := t.Number(row, column)
			if !(math.Abs(v) <= feature.MaxScaled) {
				return nil, fmt.Errorf("%s: %s is not a value of a code", grid.WhereCell(row, column), cells.Quote(t.Text(row, column)))
			}
			values = append(values, float32(v))
		}
	}
	return values, nil
}

func (m *Model) findCodes(t *cells.Grid) ([]int, error) {
	named := map[string]int{}
	for i, name := range t.Header {
		named[cells.Fold(name)] = i
	}
	var columns []int
	for _, name := range cells.Numbered("code", len(t.Header)) {
		column, ok := named[name]
		if !ok {
			break
		}
		columns = append(columns, column)
	}
	if columns == nil {
		for column := range t.Header {
			columns = append(columns, column)
		}
	}
	if len(columns) != m.CodeSize() {
		return nil, fmt.Errorf("%s has codes of %d values, but the model's have %d", t.Source(), len(columns), m.CodeSize())
	}
	return columns, nil
}

// Reconstruct returns the input columns as the model rebuilds them from their
// code, in their own units and category names. Missing cells are first estimated
// from the row's other columns, so they come back filled.
func (m *Model) Reconstruct(t *feature.Table) (*feature.Table, error) {
	width := m.Schema().Width()
	rows := make([]float32, t.Len()*width)
	err := m.runner().EachBlock(t, func(b *model.Block, first int) {
		b.Fill()
		m.runner().First().Reconstruct(rows[first*width:][:len(b.Values)], b.Values)
	})
	if err != nil {
		return nil, err
	}
	return m.Schema().Inverse(rows)
}

// Prediction is the classifier's answer for one row.
type Prediction struct {
	// Label is the likeliest class.
	Label string `json:"label"`
	// Probabilities follows the order of [Model.Classes].
	Probabilities []float32 `json:"probabilities"`
}

// Predict classifies each row.
func (m *Model) Predict(t *feature.Table) ([]Prediction, error) {
	if m.Classes() == nil {
		return nil, errNoClassifier
	}
	predictions := make([]Prediction, t.Len())
	err := m.runner().EachBlock(t, func(b *model.Block, first int) { m.predict(predictions[first:], b) })
	if err != nil {
		return nil, err
	}
	return predictions, nil
}

func (m *Model) predict(predictions []Prediction, b *model.Block) {
	classes, all := m.Classes(), slices.Clone(b.Classify())
	for row := range b.Rows {
		probabilities := slices.Clip(all[row*len(classes):][:len(classes)])
		predictions[row] = Prediction{classes[likeliest(probabilities)], probabilities}
	}
}

func likeliest(probabilities []float32) (class int) {
	for i, p := range probabilities {
		if p > probabilities[class] {
			class = i
		}
	}
	return class
}
