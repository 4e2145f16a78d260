// Package idx reads IDX files, the format of MNIST.
package idx

import (
	"encoding/binary"
	"io"

	"github.com/evoae/evoae/dataset/internal/array"
	"github.com/evoae/evoae/dataset/internal/format"
)

// Format is IDX.
var Format = format.Format{Recognise: func(in *format.Input) bool { return in.StartsWith("\x00\x00") }, Open: open}

// types maps the third byte of a file to its values.
var types = map[byte]array.Array{
	0x08: {Kind: 'u', Size: 1}, 0x09: {Kind: 'i', Size: 1}, 0x0b: {Kind: 'i', Size: 2},
	0x0c: {Kind: 'i', Size: 4}, 0x0d: {Kind: 'f', Size: 4}, 0x0e: {Kind: 'f', Size: 8},
}

func open(in *format.Input, _ format.Request) (*format.Source, error) {
	var magic [4]byte
	if _, err := io.ReadFull(in, magic[:]); err != nil {
		return nil, in.Fail(err)
	}
	a, ok := types[magic[2]]
	if !ok {
		return nil, in.Unknown()
	}
	sizes := make([]uint32, magic[3])
	if err := binary.Read(in, binary.BigEndian, sizes); err != nil {
		return nil, in.Fail(err)
	}
	for _, size := range sizes {
		a.Shape = append(a.Shape, int(size))
	}
	a.Order = binary.BigEndian
	s, err := a.Open(in)
	if err == nil && s.Table.Picture != nil && a.Kind == 'u' {
		s.Table.Picture.Max = 255
	}
	return s, err
}
