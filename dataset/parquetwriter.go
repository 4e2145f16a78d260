package dataset

import (
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"

	"github.com/evoae/evoae/internal/cells"
)

// rowGroupCells bounds what a Parquet writer holds before it writes a row group.
const rowGroupCells = 2 << 20

type parquetWriter struct {
	out     io.Writer
	writer  *parquet.GenericWriter[any]
	places  []place
	kinds   []parquet.Kind
	values  []parquet.Value
	pending int // cells in the open row group
}

// orderedGroup keeps the order of columns, which parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (w *parquetWriter) start(c *chunk) {
	places, text := c.places()
	group := orderedGroup{Group: parquet.Group{}}
	for i, name := range uniqueNames(c.header) {
		node := parquet.Leaf(parquet.DoubleType)
		if text[i] {
			node = parquet.String()
		} else if isSingle(c.parts[places[i].part]) {
			node = parquet.Leaf(parquet.FloatType)
		}
		group.Group[name] = parquet.Optional(node)
		group.fields = append(group.fields, parquet.Group{name: group.Group[name]}.Fields()...)
		w.kinds = append(w.kinds, node.Type().Kind())
	}
	w.places = places
	// Each column has a page buffer, so a wide table needs small ones.
	pageBytes := min(max(4*rowGroupCells/len(places), 1<<10), 1<<18)
	w.writer = parquet.NewGenericWriter[any](w.out, parquet.NewSchema("evoae", group), parquet.Compression(&parquet.Snappy), parquet.PageBufferSize(pageBytes))
}

func (w *parquetWriter) write(c *chunk) error {
	if w.writer == nil {
		w.start(c)
	}
	for i, column := range w.writer.ColumnWriters() {
		w.values = w.values[:0]
		for row := range c.rows {
			b, cell := c.cell(row, w.places[i])
			v, ok := parquetValue(b, cell, w.kinds[i])
			if !ok {
				return fmt.Errorf("column %s began with numbers and now holds %s", cells.Quote(c.header[i]), cells.Quote(b.Word(cell)))
			}
			w.values = append(w.values, v.Level(0, v.DefinitionLevel(), i))
		}
		if _, err := column.WriteRowValues(w.values); err != nil {
			return err
		}
	}
	if w.pending += c.rows * len(w.places); w.pending < rowGroupCells {
		return nil
	}
	w.pending = 0
	return w.writer.Flush()
}

func parquetValue(b *cells.Block, cell float64, kind parquet.Kind) (v parquet.Value, ok bool) {
	switch {
	case b.IsEmpty(cell):
		return parquet.NullValue(), true
	case kind == parquet.ByteArray:
		v = parquet.ByteArrayValue([]byte(b.Text(cell)))
	case math.IsNaN(cell):
		return v, false
	case kind == parquet.Float:
		v = parquet.FloatValue(float32(cell))
	default:
		v = parquet.DoubleValue(cell)
	}
	return v.Level(0, 1, 0), true
}

func (w *parquetWriter) close() error    { return w.writer.Close() }
func (w *parquetWriter) notes() []string { return nil }
