package dataset

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/evoae/evoae/internal/cells"
)

// openNPY leaves the header to npyio. It reads the values itself, so that they
// stream, and so that Fortran order and a short file are noticed.
func openNPY(in *input) (*source, error) {
	head, err := in.Peek(12)
	if err != nil {
		return nil, in.fail(err)
	}
	if head[6] > 1 && binary.LittleEndian.Uint32(head[8:]) > maxCellBytes {
		return nil, fmt.Errorf("%s is damaged: its header claims to be over %d bytes long", in.name, maxCellBytes)
	}
	var header npy.Header
	if guard(func() error {
		r, err := npy.NewReader(in)
		if err == nil {
			header = r.Header
		}
		return err
	}) != nil {
		return nil, fmt.Errorf("%s has an npy header that is damaged or cut short", in.name)
	}
	a, ok := parseDtype(strings.Trim(header.Descr.Type, `'"`))
	if !ok {
		return nil, fmt.Errorf("%s holds values of type %s; want real numbers, booleans or strings (objects and records do not work)",
			in.name, cells.Quote(header.Descr.Type))
	}
	a.shape, a.fortran = header.Descr.Shape, header.Descr.Fortran
	return openArray(in, a)
}

// parseDtype reads a type such as "<f4".
func parseDtype(dtype string) (a array, ok bool) {
	if len(dtype) < 3 {
		return a, false
	}
	a.order, a.kind = binary.LittleEndian, dtype[1]
	if dtype[0] == '>' {
		a.order = binary.BigEndian
	}
	a.size, _ = strconv.Atoi(dtype[2:]) // zero fits no type
	switch a.kind {
	case 'b', 'i', 'u':
		return a, slices.Contains([]int{1, 2, 4, 8}, a.size)
	case 'f':
		return a, slices.Contains([]int{2, 4, 8}, a.size)
	case 'U':
		ok = a.size > 0 && a.size <= maxCellBytes
		a.size *= 4
		return a, ok
	}
	return a, a.kind == 'S' && a.size > 0 && a.size <= maxCellBytes
}
