package dataset

import (
	"encoding/binary"
	"fmt"
	"io"
)

// idxTypes maps the third byte of an IDX file, the format of MNIST, to its values.
var idxTypes = map[byte]array{
	0x08: {kind: 'u', size: 1}, 0x09: {kind: 'i', size: 1}, 0x0b: {kind: 'i', size: 2},
	0x0c: {kind: 'i', size: 4}, 0x0d: {kind: 'f', size: 4}, 0x0e: {kind: 'f', size: 8},
}

func openIDX(in *input) (*source, error) {
	var magic [4]byte
	if _, err := io.ReadFull(in, magic[:]); err != nil {
		return nil, in.fail(err)
	}
	a, ok := idxTypes[magic[2]]
	if !ok {
		return nil, errUnknownFormat(in.name)
	}
	sizes := make([]uint32, magic[3])
	if err := binary.Read(in, binary.BigEndian, sizes); err != nil {
		return nil, in.fail(err)
	}
	for _, size := range sizes {
		a.shape = append(a.shape, int(size))
	}
	a.order = binary.BigEndian
	s, err := openArray(in, a)
	if err == nil && s.layout.Picture != nil && a.kind == 'u' {
		s.layout.Picture.Max = 255
	}
	return s, err
}

func errUnknownFormat(name string) error {
	return fmt.Errorf("%s is not text, nor Parquet, xlsx, npy, IDX, PNG or JPEG (for UTF-16 without a byte-order mark, pass --encoding utf-16)", name)
}
