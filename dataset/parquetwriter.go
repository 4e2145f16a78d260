package dataset

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/snappy"

	"github.com/evoae/evoae/internal/cells"
)

// rowGroupCells is about what a Parquet writer holds before it writes a row group.
const rowGroupCells = 2 << 20

type parquetWriter struct {
	out     io.Writer
	writer  *parquet.GenericWriter[any]
	places  []place
	kinds   []parquet.Kind
	values  [][]parquet.Value // one buffer for each thread
	pending int               // cells in the open row group
}

// orderedGroup keeps the order of columns, which parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// quickSnappy looks less hard for repeats, of which a model's numbers have few.
type quickSnappy struct{ snappy.Codec }

func (*quickSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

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
	w.places, w.values = places, make([][]parquet.Value, min(usableThreads(0), len(places)))
	// Each column has a page buffer, so a wide table needs small ones.
	pageBytes := min(max(4*rowGroupCells/len(places), 1<<10), 1<<18)
	w.writer = parquet.NewGenericWriter[any](w.out, parquet.NewSchema("evoae", group), parquet.Compression(&quickSnappy{}), parquet.PageBufferSize(pageBytes))
}

func (w *parquetWriter) write(c *chunk) error {
	if w.writer == nil {
		w.start(c)
	}
	columns, shares := w.writer.ColumnWriters(), len(w.values)
	if err := inParallel(shares, shares, func(share int) (err error) {
		values := slices.Grow(w.values[share][:0], c.rows)[:c.rows]
		w.values[share] = values
		for i := share * len(columns) / shares; i < (share+1)*len(columns)/shares && err == nil; i++ {
			if err = w.listValues(values, c, i); err == nil {
				_, err = columns[i].WriteRowValues(values)
			}
		}
		return err
	}); err != nil {
		return err
	}
	// Each group adds every column to the footer, so a wide table gets larger ones.
	const fewestRows = 4096
	if w.pending += c.rows * len(w.places); w.pending < min(max(rowGroupCells, fewestRows*len(w.places)), 8*rowGroupCells) {
		return nil
	}
	w.pending = 0
	return w.writer.Flush()
}

// listValues sets values to one column of the chunk.
func (w *parquetWriter) listValues(values []parquet.Value, c *chunk, column int) error {
	part, at, kind := c.parts[w.places[column].part], w.places[column].column, w.kinds[column]
	for row := 0; row < len(values); {
		b, first, count := part.Run(row)
		for i := range values[row:][:count] {
			v, cell, level := &values[row+i], b.Cell((first+i)*len(part.Header)+at), 1
			switch {
			case math.IsNaN(cell) && b.IsEmpty(cell):
				*v, level = parquet.NullValue(), 0
			case kind == parquet.ByteArray:
				*v = parquet.ByteArrayValue([]byte(b.Text(cell)))
			case math.IsNaN(cell):
				return fmt.Errorf("column %s began with numbers and now holds %s", cells.Quote(c.header[column]), cells.Quote(b.Word(cell)))
			case kind == parquet.Float:
				*v = parquet.FloatValue(float32(cell))
			default:
				*v = parquet.DoubleValue(cell)
			}
			v.SetDefinitionLevel(level)
			v.SetColumnIndex(column)
		}
		row += count
	}
	return nil
}

func (w *parquetWriter) close() error    { return w.writer.Close() }
func (w *parquetWriter) notes() []string { return nil }
