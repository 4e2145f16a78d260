package evoae

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/metrics"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/opaque"
)

var errNoClassifier = errors.New("the model has no classifier; `task=compress`, the default, trains one from `label` or `labels`")

var errNoModel = errors.New("the model is nil, or came from neither Train, Load nor Read")

// check refuses a nil or zero Model.
func (m *Model) check() error {
	if m == nil || m.runner() == nil {
		return errNoModel
	}
	return nil
}

func (m *Model) checkTable(t *feature.Table) error {
	if t == nil {
		return errors.New("the table is nil")
	}
	return m.check()
}

// Encode returns the rows' codes, in the columns code1, code2 and so on.
func (m *Model) Encode(t *feature.Table) (*feature.Table, error) {
	if err := m.checkTable(t); err != nil {
		return nil, err
	}
	if m.runner().Bytes() > 0 {
		return m.encodeBytes(t)
	}
	size := m.CodeSize()
	codes := make([]float32, t.Len()*size)
	err := m.runner().EachBlock(t, func(b *model.Block, first int) {
		b.Encode(codes[first*size:][:b.Rows*size])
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
	if err := m.checkTable(codes); err != nil {
		return nil, err
	}
	columns, err := m.findCodes(opaque.Open(codes))
	if err != nil {
		return nil, err
	}
	parts := m.newParts(codes.Len())
	m.runner().EachRange(codes.Len(), func(from, to int) {
		values, err := m.readCodes(opaque.Open(codes), columns, from, to)
		if err != nil {
			parts.fail(from, err)
			return
		}
		b := m.runner().Block()
		defer b.Release()
		parts.set(from, b.Decode(values))
	})
	return parts.join()
}

func (m *Model) readCodes(t *cells.Grid, columns []int, from, to int) ([]float32, error) {
	width := len(t.Header)
	if m.runner().Bytes() == 0 && len(t.Blocks) == 1 && t.Blocks[0].Singles != nil && t.Chosen == nil && len(columns) == width && slices.IsSorted(columns) {
		// Codes as Encode gives them are used in place. The sum of squares is small only if every value is.
		if stored := t.Blocks[0].Singles[from*width : to*width]; m.isCodeValue(kernel.Dot(stored, stored)) {
			return stored, nil
		}
	}
	values := make([]float32, 0, (to-from)*len(columns))
	for row := from; row < to; row++ {
		b, r := t.Locate(row)
		for _, column := range columns {
			v := b.Cell(r*width + column)
			if math.IsNaN(v) {
				v = opaque.New[feature.Table](*t).Number(row, column)
			}
			if !m.isCodeValue(v) {
				return nil, fmt.Errorf("%s: %s is not %s", t.WhereCell(row, column), cells.Quote(t.Text(row, column)), m.codeValueName())
			}
			values = append(values, float32(v))
		}
	}
	return values, nil
}

// rebuiltParts gathers a table of rebuilt rows, each block of which is turned
// into its own units by the core that has it in its cache.
type rebuiltParts struct {
	schema    *feature.Schema
	blockRows int
	tables    []*feature.Table
	errs      []error
}

func (m *Model) newParts(rows int) *rebuiltParts {
	blockRows := m.runner().BlockRows()
	return &rebuiltParts{m.Schema(), blockRows, make([]*feature.Table, rows/blockRows+1), make([]error, rows/blockRows+1)}
}

func (p *rebuiltParts) set(firstRow int, scaled []float32) {
	p.tables[firstRow/p.blockRows], p.errs[firstRow/p.blockRows] = p.schema.Inverse(scaled)
}

func (p *rebuiltParts) fail(firstRow int, err error) { p.errs[firstRow/p.blockRows] = err }

func (p *rebuiltParts) join() (*feature.Table, error) {
	whole, err := p.schema.Inverse(nil)
	if err = cmp.Or(err, cmp.Or(p.errs...)); err != nil {
		return nil, err
	}
	for _, part := range p.tables {
		if part != nil && part.Len() > 0 {
			opaque.Open(whole).Append(opaque.Open(part).Blocks[0])
		}
	}
	return whole, nil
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
// code, in their own units and category names. Every cell is rebuilt;
// [Model.Fill] changes only the missing ones.
func (m *Model) Reconstruct(t *feature.Table) (*feature.Table, error) {
	if err := m.checkTable(t); err != nil {
		return nil, err
	}
	if m.needsResizing(t) {
		return m.denoiseTable(t)
	}
	parts := m.newParts(t.Len())
	err := m.runner().EachBlock(t, func(b *model.Block, first int) {
		parts.set(first, b.Reconstruct())
	})
	if err != nil {
		return nil, err
	}
	return parts.join()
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
	if err := m.checkTable(t); err != nil {
		return nil, err
	}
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
		predictions[row] = Prediction{classes[metrics.Likeliest(probabilities)], probabilities}
	}
}
