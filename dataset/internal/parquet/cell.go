package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	thriftformat "github.com/parquet-go/parquet-go/format"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// A cellMaker turns a Parquet value into the cell that the table's CSV form would give.
type cellMaker func(*cells.Block, parquet.Value) float64

// typeOf returns the type of a column's cells. zone is that of a timestamp, if the file names one.
func typeOf(stored parquet.Kind, logical thriftformat.LogicalTypeValue, zone string) cells.Type {
	switch t := logical.(type) {
	case *thriftformat.IntType:
		if t.IsSigned {
			return cells.Type{Kind: cells.Int, Bits: int(t.BitWidth)}
		}
		return cells.Type{Kind: cells.Uint, Bits: int(t.BitWidth)}
	case *thriftformat.DecimalType:
		return cells.Type{}
	case *thriftformat.Float16Type:
		return cells.Type{Kind: cells.Float, Bits: 32}
	case *thriftformat.DateType:
		return cells.Type{Kind: cells.Date, Unit: day}
	case *thriftformat.TimeType:
		return cells.Type{Kind: cells.Clock, Unit: t.Unit.Value.Duration()}
	case *thriftformat.TimestampType:
		if t.IsAdjustedToUTC {
			zone = cmp.Or(zone, "UTC")
		}
		return cells.Type{Kind: cells.Timestamp, Unit: t.Unit.Value.Duration(), Zone: zone}
	}
	switch stored {
	case parquet.Boolean:
		return cells.Type{Kind: cells.Bool}
	case parquet.Int32:
		return cells.Type{Kind: cells.Int, Bits: 32}
	case parquet.Int64:
		return cells.Type{Kind: cells.Int, Bits: 64}
	case parquet.Int96:
		return cells.Type{Kind: cells.Timestamp, Unit: time.Nanosecond, Zone: zone}
	case parquet.Float:
		return cells.Type{Kind: cells.Float, Bits: 32}
	case parquet.Double:
		return cells.Type{Kind: cells.Float, Bits: 64}
	}
	return cells.Type{Kind: cells.String}
}

const day = 24 * time.Hour

// newCellMaker also reports whether the values are numbers that mean what they are stored as.
func newCellMaker(t cells.Type, logical thriftformat.LogicalTypeValue, spelling format.Spelling, keepSpaces bool) (_ cellMaker, plain bool) {
	switch logical := logical.(type) {
	case *thriftformat.DecimalType:
		return func(b *cells.Block, v parquet.Value) float64 { return decimalCell(b, v, int(logical.Scale)) }, false
	case *thriftformat.Float16Type:
		return func(_ *cells.Block, v parquet.Value) float64 {
			return cells.Float64(float64(cells.Float16(binary.LittleEndian.Uint16(v.ByteArray()))))
		}, false
	}
	switch t.Kind {
	case cells.Bool:
		return func(b *cells.Block, v parquet.Value) float64 { return b.AddWord(strconv.FormatBool(v.Boolean())) }, false
	case cells.Int:
		return func(b *cells.Block, v parquet.Value) float64 { return b.AddInt(integer(v)) }, true
	case cells.Uint:
		return unsignedCell, t.Bits < 32
	case cells.Float:
		return floatCell, true
	case cells.Date, cells.Clock, cells.Timestamp:
		zone := locationOf(t.Zone)
		return func(b *cells.Block, v parquet.Value) float64 {
			at := timeOf(v, t.Unit).In(zone)
			if _, offset := at.Zone(); offset%60 != 0 { // A town's mean time of long ago, which the layout would round.
				at = at.UTC()
			}
			return b.AddWord(at.Format(t.Layout()))
		}, false
	}
	return func(b *cells.Block, v parquet.Value) float64 {
		raw := v.ByteArray()
		if !utf8.Valid(raw) {
			return b.AddWord("0x" + hex.EncodeToString(raw))
		}
		if keepSpaces && len(bytes.TrimSpace(raw)) < len(raw) {
			return b.AddWord(string(raw))
		}
		return textCell(b, string(raw), spelling)
	}, false
}

func textCell(b *cells.Block, text string, spelling format.Spelling) float64 {
	if spelling == format.ValueOnly {
		return b.AddText(text)
	}
	return b.AddWord(strings.TrimSpace(text))
}

func floatCell(_ *cells.Block, v parquet.Value) float64 {
	if v.Kind() == parquet.Float {
		return cells.Float64(float64(v.Float()))
	}
	return cells.Float64(v.Double())
}

func unsignedCell(b *cells.Block, v parquet.Value) float64 {
	if v.Kind() == parquet.Int32 {
		return float64(v.Uint32())
	}
	return b.AddUint(v.Uint64())
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func timeOf(v parquet.Value, unit time.Duration) time.Time {
	if v.Kind() == parquet.Int96 { // the old form: nanoseconds into a Julian day
		const unixEpochDay = 2_440_588
		words := v.Int96()
		return time.Unix((int64(words[2])-unixEpochDay)*int64(day/time.Second), int64(words[1])<<32|int64(words[0]))
	}
	n := integer(v)
	if perSecond := int64(time.Second / unit); perSecond > 1 {
		return time.Unix(n/perSecond, n%perSecond*int64(unit))
	}
	return time.Unix(n*int64(unit/time.Second), 0)
}

// decimalCell goes by way of text, which rounds only once.
func decimalCell(b *cells.Block, v parquet.Value, scale int) float64 {
	var digits big.Int
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		digits.SetInt64(integer(v))
	} else if raw := v.ByteArray(); digits.SetBytes(raw).BitLen() == 8*len(raw) && len(raw) > 0 { // two's complement
		digits.Sub(&digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	if scale == 0 {
		return b.AddText(digits.String())
	}
	number, _ := cells.ParseNumber(digits.String() + "e" + strconv.Itoa(-scale))
	return number
}
