package parquet

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/snappy"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// rowGroupCells is about what an encoder holds before it writes a row group.
const rowGroupCells = 2 << 20

// An encoder writes columns of known types, in the encoding and pages that every reader knows.
type encoder struct {
	file    *parquet.GenericWriter[any]
	types   []cells.Type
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

func newEncoder(out io.Writer, header []string, types []cells.Type) *encoder {
	e := &encoder{types: types, values: make([][]parquet.Value, min(format.UsableThreads(0), len(types)))}
	names, group := cells.UniqueNames(header), orderedGroup{Group: parquet.Group{}}
	for i, name := range names {
		node := nodeOf(types[i])
		group.Group[name] = parquet.Optional(parquet.Encoded(node, &parquet.Plain))
		group.fields = append(group.fields, parquet.Group{name: group.Group[name]}.Fields()...)
		e.kinds = append(e.kinds, node.Type().Kind())
	}
	// Each column has a page buffer, so a wide table needs small ones.
	pageBytes := min(max(4*rowGroupCells/len(types), 1<<10), 1<<18)
	e.file = parquet.NewGenericWriter[any](out, append(zoneMetadata(names, types),
		parquet.NewSchema("evoae", group), parquet.Compression(&quickSnappy{}), parquet.PageBufferSize(pageBytes), parquet.DataPageVersion(1))...)
	return e
}

func nodeOf(t cells.Type) parquet.Node {
	unit := parquet.Nanosecond
	switch t.Unit {
	case time.Millisecond:
		unit = parquet.Millisecond
	case time.Microsecond:
		unit = parquet.Microsecond
	}
	switch t.Kind {
	case cells.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case cells.Int:
		return parquet.Int(t.Bits)
	case cells.Uint:
		return parquet.Uint(t.Bits)
	case cells.Float:
		if t.Bits == 32 {
			return parquet.Leaf(parquet.FloatType)
		}
		return parquet.Leaf(parquet.DoubleType)
	case cells.Date:
		return parquet.Date()
	case cells.Clock:
		return parquet.TimeAdjusted(unit, false)
	case cells.Timestamp:
		return parquet.TimestampAdjusted(unit, t.Zone != "")
	}
	return parquet.String()
}

func (e *encoder) write(c *format.Chunk) error {
	writers, columns, shares := e.file.ColumnWriters(), c.Columns(), len(e.values)
	if err := format.InParallel(shares, shares, func(share int) (err error) {
		values := slices.Grow(e.values[share][:0], c.Rows)[:c.Rows]
		e.values[share] = values
		for i := share * len(columns) / shares; i < (share+1)*len(columns)/shares && err == nil; i++ {
			if err = e.listValues(values, c.Parts[columns[i].Part], columns[i].Index, i); err == nil {
				_, err = writers[i].WriteRowValues(values)
			}
		}
		return err
	}); err != nil {
		return err
	}
	// Each group adds every column to the footer, so a wide table gets larger ones.
	const fewestRows = 4096
	if e.pending += c.Rows * len(columns); e.pending < min(max(rowGroupCells, fewestRows*len(columns)), 8*rowGroupCells) {
		return nil
	}
	e.pending = 0
	return e.file.Flush()
}

// listValues sets values to the column of part at index, which is the file's given column.
func (e *encoder) listValues(values []parquet.Value, part *cells.Grid, index, column int) error {
	kind := e.kinds[column]
	for row := 0; row < len(values); {
		b, first, count := part.Run(row, len(values))
		for i := range values[row:][:count] {
			v, cell, level, fits := &values[row+i], b.Cell((first+i)*len(part.Header)+index), 1, true
			switch isNumber := !math.IsNaN(cell); {
			case isNumber && kind == parquet.Float:
				*v = parquet.FloatValue(float32(cell))
			case isNumber && kind == parquet.Double:
				*v = parquet.DoubleValue(cell)
			case b.IsEmpty(cell):
				*v, level = parquet.NullValue(), 0
			default:
				*v, fits = parseValue(b.Text(cell), e.types[column], kind)
			}
			if !fits {
				return fmt.Errorf("column %s holds %s, which does not fit its type in the rows above; write .csv", cells.Quote(part.Header[index]), cells.Quote(b.Text(cell)))
			}
			v.SetDefinitionLevel(level)
			v.SetColumnIndex(column)
		}
		row += count
	}
	return nil
}

// parseValue undoes the spelling of a cell of type t, which is stored as kind.
func parseValue(text string, t cells.Type, kind parquet.Kind) (v parquet.Value, ok bool) {
	var n int64
	var err error
	switch t.Kind {
	case cells.Bool:
		truth, err := strconv.ParseBool(text)
		return parquet.BooleanValue(truth), err == nil
	case cells.Float:
		number, ok := cells.ParseNumber(text)
		if kind == parquet.Float {
			return parquet.FloatValue(float32(number)), ok
		}
		return parquet.DoubleValue(number), ok
	case cells.Int:
		n, err = strconv.ParseInt(text, 10, t.Bits)
	case cells.Uint:
		var u uint64
		u, err = strconv.ParseUint(text, 10, t.Bits)
		n = int64(u)
	case cells.Date, cells.Clock, cells.Timestamp:
		n, err = parseTime(text, t)
	default:
		return parquet.ByteArrayValue([]byte(text)), true
	}
	if kind == parquet.Int32 {
		return parquet.Int32Value(int32(n)), err == nil
	}
	return parquet.Int64Value(n), err == nil
}

// parseTime counts the type's units since 1970, or since midnight.
func parseTime(text string, t cells.Type) (int64, error) {
	at, err := time.Parse(t.Layout(), text)
	if t.Kind == cells.Clock {
		at = at.AddDate(1970, 0, 0)
	}
	if t.Unit > time.Second {
		return at.Unix() / int64(t.Unit/time.Second), err
	}
	perSecond := int64(time.Second / t.Unit)
	if err == nil && math.Abs(float64(at.Unix())) >= float64(math.MaxInt64/perSecond) {
		err = strconv.ErrRange
	}
	return at.Unix()*perSecond + int64(at.Nanosecond())/int64(t.Unit), err
}
