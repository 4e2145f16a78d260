package dataset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/evoae/evoae/internal/cells"
)

// An array describes the raw values that follow an npy or IDX header.
type array struct {
	kind    byte // as NumPy has it: b, i, u, f, or U and S for text
	size    int  // bytes in one value
	order   binary.ByteOrder
	shape   []int
	fortran bool
}

// openArray reads the first axis as rows. Two or three more make an image.
func openArray(in *input, a array) (*source, error) {
	width, err := a.check(in)
	if err != nil {
		return nil, err
	}
	s := &source{rows: a.shape[0], layout: cells.Grid{Name: in.name, Header: cells.Numbered("x", width), IsArray: true, Picture: a.image()}}
	rows, done, values := a.shape[0], 0, io.Reader(in)
	if a.fortran && len(a.shape) > 1 {
		if values, err = a.transposed(in, rows*width); err != nil {
			return nil, err
		}
	}
	s.next = func() (*cells.Block, error) {
		if done == rows {
			return nil, endOfArray(in)
		}
		n := min(rows-done, max(1, 4*chunkCells/(width*a.size)))
		b := &cells.Block{Rows: n, File: in.name, FirstLine: done + 1}
		if err := a.read(b, values, n*width); err != nil {
			return nil, a.cutShort(in, err)
		}
		done += n
		return b, nil
	}
	return s, nil
}

// endOfArray reads on, which makes gzip and zip verify their checksums.
func endOfArray(in *input) error {
	_, err := in.ReadByte()
	switch {
	case err == nil:
		return fmt.Errorf("%s holds more than its header says", in.name)
	case errors.Is(err, io.EOF):
		return io.EOF
	}
	return in.fail(err)
}

func (a array) cutShort(in *input, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s is cut short: its header claims an array of shape %v, which is more than the file holds", in.name, a.shape)
	}
	return in.fail(err)
}

// check returns the number of values in a row.
func (a array) check(in *input) (width int, err error) {
	if len(a.shape) == 0 {
		return 0, fmt.Errorf("%s holds a single value, not rows", in.name)
	}
	if a.shape[0] < 0 || slices.ContainsFunc(a.shape[1:], func(n int) bool { return n < 1 }) {
		return 0, fmt.Errorf("%s holds nothing: its shape is %v", in.name, a.shape)
	}
	claimed := float64(a.size)
	for _, n := range a.shape {
		claimed *= float64(n)
	}
	if in.size >= 0 && claimed > float64(in.size) || claimed > 1<<60 {
		return 0, a.cutShort(in, io.EOF)
	}
	width = 1
	for _, n := range a.shape[1:] {
		width *= min(n, maxColumns+1)
		if err := checkColumns(in.name, width); err != nil {
			return 0, err
		}
	}
	if width*a.size > maxLineBytes {
		return 0, fmt.Errorf("%s has rows longer than %d bytes, which is the limit", in.name, maxLineBytes)
	}
	return width, nil
}

func (a array) image() *cells.Image {
	var im cells.Image
	switch n := a.shape; {
	case a.kind == 'U' || a.kind == 'S':
		return nil
	case len(n) == 3:
		im = cells.Image{Height: n[1], Width: n[2], Channels: 1}
	case len(n) == 4 && n[3] <= 4:
		im = cells.Image{Height: n[1], Width: n[2], Channels: n[3]}
	case len(n) == 4: // channels first: their planes lie one below another
		im = cells.Image{Height: n[1] * n[2], Width: n[3], Channels: 1}
	default:
		return nil
	}
	return &im
}

// transposed reads all the values of a Fortran-order array, and returns them in C order.
func (a array) transposed(in *input, values int) (io.Reader, error) {
	if values*a.size > maxHeldBytes {
		return nil, in.fail(errHeldBytes)
	}
	var raw bytes.Buffer // it grows only as bytes really arrive
	if _, err := io.CopyN(&raw, in, int64(values*a.size)); err != nil {
		return nil, a.cutShort(in, err)
	}
	offsets, stride := []int{0}, a.shape[0] // of one row's values, in C order
	for _, n := range a.shape[1:] {
		var finer []int
		for _, offset := range offsets {
			for i := range n {
				finer = append(finer, offset+i*stride)
			}
		}
		offsets, stride = finer, stride*n
	}
	from, to := raw.Bytes(), make([]byte, 0, raw.Len())
	for row := range a.shape[0] {
		for _, offset := range offsets {
			to = append(to, from[(row+offset)*a.size:][:a.size]...)
		}
	}
	return bytes.NewReader(to), nil
}

// read fills a block with n values. Those that it stores as the file does go straight into it.
func (a array) read(b *cells.Block, values io.Reader, n int) error {
	native := a.kind == 'f' && isNative(a.order)
	var raw []byte
	switch {
	case native && a.size == 4:
		b.Singles = make([]float32, n)
		raw = bytesOf(b.Singles)
	case native && a.size == 8:
		b.Doubles = make([]float64, n)
		raw = bytesOf(b.Doubles)
	default:
		raw = make([]byte, n*a.size)
	}
	if _, err := io.ReadFull(values, raw); err != nil {
		return err
	}
	switch {
	case b.Singles != nil:
	case b.Doubles != nil:
		for i, v := range b.Doubles {
			b.Doubles[i] = floatCell(v)
		}
		b.Compact()
	default:
		a.decode(b, raw)
	}
	return nil
}

func isNative(order binary.ByteOrder) bool {
	probe := []byte{1, 0}
	return order.Uint16(probe) == binary.NativeEndian.Uint16(probe)
}

// bytesOf returns the memory of values.
func bytesOf[T float32 | float64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

func (a array) decode(b *cells.Block, raw []byte) {
	n := len(raw) / a.size
	switch {
	case a.size == 1 && (a.kind == 'u' || a.kind == 'b'):
		b.Bytes = raw
	case a.kind == 'f' && a.size <= 4:
		b.Singles = make([]float32, n)
		for i := range b.Singles {
			if a.size == 2 {
				b.Singles[i] = halfToFloat(a.order.Uint16(raw[2*i:]))
			} else {
				b.Singles[i] = math.Float32frombits(a.order.Uint32(raw[4*i:]))
			}
		}
	default:
		b.Doubles = make([]float64, n)
		for i := range b.Doubles {
			b.Doubles[i] = a.cell(b, raw[i*a.size:][:a.size])
		}
		b.Compact()
	}
}

func (a array) cell(b *cells.Block, raw []byte) float64 {
	if a.kind == 'S' {
		return b.AddText(strings.ToValidUTF8(string(bytes.TrimRight(raw, "\x00")), "\ufffd"))
	}
	if a.kind == 'U' {
		var text []rune
		for ; len(raw) > 0 && a.order.Uint32(raw) != 0; raw = raw[4:] {
			text = append(text, rune(a.order.Uint32(raw)))
		}
		return b.AddText(string(text))
	}
	var bits uint64
	switch a.size {
	case 1:
		bits = uint64(raw[0])
	case 2:
		bits = uint64(a.order.Uint16(raw))
	case 4:
		bits = uint64(a.order.Uint32(raw))
	default:
		bits = a.order.Uint64(raw)
	}
	switch unused := 64 - 8*a.size; a.kind {
	case 'f':
		return floatCell(math.Float64frombits(bits))
	case 'i':
		return signedCell(b, int64(bits<<unused)>>unused)
	}
	return unsignedCell(b, bits)
}

// floatCell keeps a file's NaN from passing for a word.
func floatCell(v float64) float64 {
	if math.IsNaN(v) {
		return cells.Empty()
	}
	return v
}

// signedCell keeps the digits of an integer that a float64 would round.
func signedCell(b *cells.Block, v int64) float64 {
	if outgrowsFloat(v) {
		return b.AddWord(strconv.FormatInt(v, 10))
	}
	return float64(v)
}

func outgrowsFloat(v int64) bool { return v < -1<<53 || v > 1<<53 }

func unsignedCell(b *cells.Block, v uint64) float64 {
	if v > 1<<53 {
		return b.AddWord(strconv.FormatUint(v, 10))
	}
	return float64(v)
}

// halfToFloat widens an IEEE 754 binary16 value.
func halfToFloat(half uint16) float32 {
	sign, size := uint32(half&0x8000)<<16, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 {
		return math.Float32frombits(sign | size | 0x7f800000)
	}
	return math.Float32frombits(sign|size) * 0x1p112
}
