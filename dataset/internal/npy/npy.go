// Package npy reads and writes NumPy's files of one array.
package npy

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/evoae/evoae/dataset/internal/array"
	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

const magic = "\x93NUMPY"

// Format is npy.
var Format = format.Format{
	Recognise: func(in *format.Input) bool { return in.StartsWith(magic) }, Open: open,
	Extensions: []string{".npy"}, NewWriter: func(out io.Writer, _ string) format.Writer { return &writer{out: out} },
}

func open(in *format.Input, _ format.Request) (*format.Source, error) {
	a, err := ReadHeader(in)
	if err != nil {
		return nil, err
	}
	return a.Open(in)
}

// The header is a Python dictionary, whose keys may come in any order and either quotes.
var (
	typeEntry  = cells.LazyPattern(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	orderEntry = cells.LazyPattern(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = cells.LazyPattern(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
)

// ReadHeader reads a file of any version up to its values.
func ReadHeader(in *format.Input) (a array.Array, err error) {
	damaged := fmt.Errorf("%s has an npy header that is damaged or cut short", in.Name)
	var start [len(magic) + 2]byte
	var length [4]byte
	_, err = io.ReadFull(in, start[:])
	if version := start[len(magic)]; err == nil {
		_, err = io.ReadFull(in, length[:2*min(version, 2)])
	}
	if binary.LittleEndian.Uint32(length[:]) > format.MaxCellBytes {
		return a, fmt.Errorf("%s is damaged: its header claims to be over %d bytes long", in.Name, format.MaxCellBytes)
	}
	header := make([]byte, binary.LittleEndian.Uint32(length[:]))
	if err == nil {
		_, err = io.ReadFull(in, header)
	}
	dtype, order, shape := typeEntry().FindSubmatch(header), orderEntry().FindSubmatch(header), shapeEntry().FindSubmatch(header)
	if err != nil || dtype == nil || order == nil || shape == nil {
		return a, damaged
	}
	a, ok := parseDtype(string(dtype[1]))
	if !ok {
		return a, fmt.Errorf("%s holds values of type %s; want real numbers, booleans or strings (objects and records do not work)",
			in.Name, cells.Quote(cmp.Or(string(dtype[1]), "record")))
	}
	a.Fortran = order[1][0] == 'T'
	for digits := range strings.FieldsFuncSeq(string(shape[1]), func(c rune) bool { return c < '0' || c > '9' }) {
		n, err := strconv.Atoi(digits)
		if err != nil {
			return a, damaged
		}
		a.Shape = append(a.Shape, n)
	}
	return a, nil
}

// parseDtype reads a type such as "<f4".
func parseDtype(dtype string) (a array.Array, ok bool) {
	if dtype != "" && !strings.ContainsAny(dtype[:1], "<>|=") {
		dtype = "=" + dtype
	}
	if len(dtype) < 3 {
		return a, false
	}
	a.Order, a.Kind = binary.LittleEndian, dtype[1]
	if dtype[0] == '>' {
		a.Order = binary.BigEndian
	}
	a.Size, _ = strconv.Atoi(dtype[2:]) // zero fits no type
	switch a.Kind {
	case 'b', 'i', 'u':
		return a, slices.Contains([]int{1, 2, 4, 8}, a.Size)
	case 'f':
		return a, slices.Contains([]int{2, 4, 8}, a.Size)
	case 'U':
		ok = a.Size > 0 && a.Size <= format.MaxCellBytes
		a.Size *= 4
		return a, ok
	}
	return a, a.Kind == 'S' && a.Size > 0 && a.Size <= format.MaxCellBytes
}

// Header returns the bytes before the values of an array in C order.
func Header(dtype string, shape []int) []byte {
	const prefix, alignment = magic + "\x01\x00", 64
	var axes strings.Builder
	for _, n := range shape {
		fmt.Fprintf(&axes, "%d, ", n)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", dtype, strings.TrimSpace(axes.String()))
	text += strings.Repeat(" ", alignment-1-(len(prefix)+2+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(prefix), uint16(len(text))), text...)
}
