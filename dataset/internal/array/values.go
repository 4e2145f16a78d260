package array

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"strings"
	"unsafe"

	"github.com/evoae/evoae/internal/cells"
)

// read fills a block with n values. Those that it stores as the file does go straight into it.
func (a Array) read(b *cells.Block, values io.Reader, n int) error {
	native := a.Kind == 'f' && IsNative(a.Order)
	var raw []byte
	switch {
	case native && a.Size == 4:
		b.Singles = make([]float32, n)
		raw = BytesOf(b.Singles)
	case native && a.Size == 8:
		b.Doubles = make([]float64, n)
		raw = BytesOf(b.Doubles)
	default:
		raw = make([]byte, n*a.Size)
	}
	if _, err := io.ReadFull(values, raw); err != nil {
		return err
	}
	switch {
	case b.Singles != nil:
	case b.Doubles != nil:
		for i, v := range b.Doubles {
			b.Doubles[i] = cells.Float64(v)
		}
		b.Compact()
	default:
		a.decode(b, raw)
	}
	return nil
}

// IsNative reports whether this machine stores numbers in the given order.
func IsNative(order binary.ByteOrder) bool {
	probe := []byte{1, 0}
	return order.Uint16(probe) == binary.NativeEndian.Uint16(probe)
}

// BytesOf returns the memory of values.
func BytesOf[T float32 | float64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

func (a Array) decode(b *cells.Block, raw []byte) {
	n := len(raw) / a.Size
	switch {
	case a.Size == 1 && (a.Kind == 'u' || a.Kind == 'b'):
		b.Bytes = raw
	case a.Kind == 'f' && a.Size <= 4:
		b.Singles = make([]float32, n)
		for i := range b.Singles {
			if a.Size == 2 {
				b.Singles[i] = cells.Float16(a.Order.Uint16(raw[2*i:]))
			} else {
				b.Singles[i] = math.Float32frombits(a.Order.Uint32(raw[4*i:]))
			}
		}
	default:
		b.Doubles = make([]float64, n)
		for i := range b.Doubles {
			b.Doubles[i] = a.cell(b, raw[i*a.Size:][:a.Size])
		}
		b.Compact()
	}
}

func (a Array) cell(b *cells.Block, raw []byte) float64 {
	if a.Kind == 'S' {
		return b.AddText(strings.ToValidUTF8(string(bytes.TrimRight(raw, "\x00")), "\ufffd"))
	}
	if a.Kind == 'U' {
		var text []rune
		for ; len(raw) > 0 && a.Order.Uint32(raw) != 0; raw = raw[4:] {
			text = append(text, rune(a.Order.Uint32(raw)))
		}
		return b.AddText(string(text))
	}
	var bits uint64
	switch a.Size {
	case 1:
		bits = uint64(raw[0])
	case 2:
		bits = uint64(a.Order.Uint16(raw))
	case 4:
		bits = uint64(a.Order.Uint32(raw))
	default:
		bits = a.Order.Uint64(raw)
	}
	switch unused := 64 - 8*a.Size; a.Kind {
	case 'f':
		return cells.Float64(math.Float64frombits(bits))
	case 'i':
		return b.AddInt(int64(bits<<unused) >> unused)
	}
	return b.AddUint(bits)
}
