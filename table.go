package evoae

import (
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
	return m.codeTable(&cells.Block{Rows: t.Len(), Singles: codes}), nil
}

// codeTable returns a table of codes.
func (m *Model) codeTable(codes *cells.Block) *feature.Table {
	t := opaque.New[feature.Table](cells.Grid{Header: m.codeNames(), HasNames: true})
	opaque.Open(t).Append(codes)
	return t
}

func (m *Model) codeNames() []string {
	m.namesOnce.Do(func() { m.names = cells.Numbered("code", m.CodeSize()) })
	return m.names
}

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
	return parts.join(m.runner().EachRange(codes.Len(), func(b *model.Block, from, to int) error {
		values, err := m.readCodes(&b.Values, opaque.Open(codes), columns, from, to)
		if err == nil {
			parts.set(from, b.Decode(values))
		}
		return err
	}))
}

// readCodes returns the codes of a range of rows, in room unless the table holds them just so.
func (m *Model) readCodes(room *[]float32, t *cells.Grid, columns []int, from, to int) ([]float32, error) {
	width := len(t.Header)
	if b, r, count := t.Run(from, to); count == to-from && b.Singles != nil && len(columns) == width && slices.IsSorted(columns) {
		if stored := b.Singles[r*width:][:count*width]; m.firstBadCodeValue(stored) < 0 {
			return stored, nil
		}
	}
	values := kernel.Resize(room, (to-from)*len(columns))[:0]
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
}

func (m *Model) newParts(rows int) rebuiltParts {
	blockRows := m.runner().BlockRows()
	return rebuiltParts{m.Schema(), blockRows, make([]*feature.Table, kernel.CeilDiv(rows, blockRows))}
}

func (p rebuiltParts) set(firstRow int, scaled []float32) {
	p.tables[firstRow/p.blockRows], _ = p.schema.Inverse(scaled) // A network gives whole rows.
}

// join returns the table, unless making the parts ended in an error.
func (p rebuiltParts) join(err error) (*feature.Table, error) {
	if err != nil {
		return nil, err
	}
	if len(p.tables) == 0 {
		return p.schema.Inverse(nil)
	}
	for _, part := range p.tables[1:] {
		opaque.Open(p.tables[0]).Append(opaque.Open(part).Blocks[0])
	}
	return p.tables[0], nil
}

func (m *Model) findCodes(t *cells.Grid) ([]int, error) {
	var columns []int
	if t.HasNames && !slices.Equal(t.Header, m.codeNames()) {
		columns = cells.MatchNames(cells.Numbered("code", len(t.Header)), t.Header)
		if lacking := slices.Index(columns, -1); lacking >= 0 {
			columns = columns[:lacking]
		}
	}
	if len(columns) == 0 {
		columns = make([]int, len(t.Header))
		for i := range columns {
			columns[i] = i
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
	return parts.join(m.runner().EachBlock(t, func(b *model.Block, first int) { parts.set(first, b.Reconstruct()) }))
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
