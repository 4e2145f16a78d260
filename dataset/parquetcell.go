package dataset

import (
	"encoding/binary"
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"github.com/evoae/evoae/internal/cells"
)

// A cellMaker turns a Parquet value into the cell that the table's CSV form would give.
type cellMaker func(*cells.Block, parquet.Value) float64

// How typed dates and times become text.
const (
	clockLayout    = "15:04:05.999999999"
	dateTimeLayout = time.DateOnly + " " + clockLayout
)

// plainCellMaker leaves floats to newNumberPage.
func plainCellMaker(kind parquet.Kind, spelt bool) cellMaker {
	switch kind {
	case parquet.Boolean:
		return func(b *cells.Block, v parquet.Value) float64 { return b.AddWord(strconv.FormatBool(v.Boolean())) }
	case parquet.Int32, parquet.Int64:
		return func(b *cells.Block, v parquet.Value) float64 { return signedCell(b, integer(v)) }
	case parquet.Int96:
		return int96Cell
	}
	return func(b *cells.Block, v parquet.Value) float64 {
		switch raw := v.ByteArray(); {
		case !utf8.Valid(raw):
			return b.AddWord("0x" + hex.EncodeToString(raw))
		case spelt:
			return b.AddWord(strings.TrimSpace(string(raw)))
		default:
			return b.AddText(string(raw))
		}
	}
}

// logicalCellMaker returns nil if the values mean what they are stored as.
func logicalCellMaker(stored parquet.Type, logical parquetformat.LogicalTypeValue) cellMaker {
	if logical == nil && stored.LogicalType() != nil { // an old file, with only a converted type
		logical = stored.LogicalType().Value
	}
	switch t := logical.(type) {
	case *parquetformat.IntType:
		if t.IsSigned {
			return nil
		}
		return func(b *cells.Block, v parquet.Value) float64 {
			if v.Kind() == parquet.Int32 {
				return float64(v.Uint32())
			}
			return unsignedCell(b, v.Uint64())
		}
	case *parquetformat.DecimalType:
		return func(_ *cells.Block, v parquet.Value) float64 { return decimalValue(v, int(t.Scale)) }
	case *parquetformat.Float16Type:
		return func(_ *cells.Block, v parquet.Value) float64 {
			return floatCell(float64(halfToFloat(binary.LittleEndian.Uint16(v.ByteArray()))))
		}
	case *parquetformat.DateType:
		return timeCellMaker(24*time.Hour, time.DateOnly)
	case *parquetformat.TimeType:
		return timeCellMaker(t.Unit.Value.Duration(), clockLayout)
	case *parquetformat.TimestampType:
		return timeCellMaker(t.Unit.Value.Duration(), dateTimeLayout)
	}
	return nil
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func timeCellMaker(unit time.Duration, layout string) cellMaker {
	return func(b *cells.Block, v parquet.Value) float64 {
		n := integer(v)
		at := time.Unix(n*int64(unit/time.Second), 0)
		if perSecond := int64(time.Second / unit); perSecond > 1 {
			at = time.Unix(n/perSecond, n%perSecond*int64(unit))
		}
		return b.AddWord(at.UTC().Format(layout))
	}
}

// int96Cell reads the old form of timestamp: nanoseconds into a Julian day.
func int96Cell(b *cells.Block, v parquet.Value) float64 {
	const unixEpochDay, day = 2_440_588, 24 * 60 * 60
	words := v.Int96()
	at := time.Unix((int64(words[2])-unixEpochDay)*day, int64(words[1])<<32|int64(words[0]))
	return b.AddWord(at.UTC().Format(dateTimeLayout))
}

// decimalValue goes by way of text, which rounds only once.
func decimalValue(v parquet.Value, scale int) float64 {
	var digits big.Int
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		digits.SetInt64(integer(v))
	} else if raw := v.ByteArray(); digits.SetBytes(raw).BitLen() == 8*len(raw) && len(raw) > 0 { // two's complement
		digits.Sub(&digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	number, _ := cells.ParseNumber(digits.String() + "e" + strconv.Itoa(-scale))
	return number
}
