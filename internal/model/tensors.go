package model

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/evoae/evoae/internal/network"
)

const (
	floatType = "F32"
	byteType  = "U8"

	// A sparse matrix is two tensors: a bit for each weight, and the weights that are not zero.
	maskSuffix   = ".mask"
	valuesSuffix = ".values"
)

// A slot is a named part of a parameter vector.
type slot struct {
	name  string
	span  network.Span
	shape []int
}

// slots lists the tensors of a network. Tied weights stand once, under the encoder's name.
func slots(prefix string, net *network.Network) []slot {
	var list []slot
	for _, p := range net.Params() {
		list = append(list, slot{prefix + p.Name, p.Span, p.Shape})
	}
	return list
}

// sparseWorthWeights is the size below which a second entry in the header eats the gain.
const sparseWorthWeights = 128

// StoredSparse reports whether a file holds a weight matrix without its zeros.
func StoredSparse(weights []float32) bool {
	return len(weights) >= sparseWorthWeights && 2*Zeros(weights) > len(weights)
}

// StoredBytes returns the room that a weight matrix takes in a file.
func StoredBytes(weights []float32) int {
	if StoredSparse(weights) {
		return maskBytes(len(weights)) + 4*(len(weights)-Zeros(weights))
	}
	return 4 * len(weights)
}

func maskBytes(weights int) int { return (weights + 7) / 8 }

func (a *archive) putFloats(name string, values []float32, shape ...int) {
	data := make([]byte, 0, 4*len(values))
	for _, v := range values {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(v))
	}
	a.tensors[name] = &tensor{Type: floatType, Shape: shape, data: data}
}

func (a *archive) putSlot(s slot, params []float32) {
	values := s.span.Of(params)
	if len(s.shape) == 1 || !StoredSparse(values) {
		a.putFloats(s.name, values, s.shape...)
		return
	}
	mask := make([]byte, maskBytes(len(values)))
	var kept []float32
	for i, v := range values {
		if v != 0 {
			mask[i/8] |= 1 << (i % 8)
			kept = append(kept, v)
		}
	}
	a.tensors[s.name+maskSuffix] = &tensor{Type: byteType, Shape: []int{len(mask)}, data: mask}
	a.putFloats(s.name+valuesSuffix, kept, len(kept))
}

// find returns the bytes of a tensor that has the given type and shape.
func (a *archive) find(name, dtype string, shape ...int) ([]byte, error) {
	size := product(shape)
	if dtype == floatType {
		size *= 4
	}
	t := a.tensors[name]
	switch {
	case t == nil:
		return nil, damaged("it lacks the tensor %s", name)
	case t.Type != dtype || !slices.Equal(t.Shape, shape) || len(t.data) != size:
		return nil, damaged("the tensor %s should be %s of shape %v", name, dtype, shape)
	}
	return t.data, nil
}

// floats returns a tensor that has the given shape.
func (a *archive) floats(name string, shape ...int) ([]float32, error) {
	data, err := a.find(name, floatType, shape...)
	values := make([]float32, len(data)/4)
	stored{values: data}.unpack(values)
	return values, err
}

// stored is a slot's bytes. The mask is nil if every value is there.
type stored struct{ mask, values []byte }

func (a *archive) findSlot(s slot) (found stored, err error) {
	if a.tensors[s.name+maskSuffix] == nil {
		found.values, err = a.find(s.name, floatType, s.shape...)
		return found, err
	}
	if found.mask, err = a.find(s.name+maskSuffix, byteType, maskBytes(s.span.Len)); err != nil {
		return found, err
	}
	if found.mask[len(found.mask)-1]>>((s.span.Len-1)%8+1) != 0 {
		return found, damaged("the mask of %s marks weights past its end", s.name)
	}
	kept := 0
	for _, b := range found.mask {
		kept += bits.OnesCount8(b)
	}
	found.values, err = a.find(s.name+valuesSuffix, floatType, kept)
	return found, err
}

// unpack fills dst, which holds zeros.
func (s stored) unpack(dst []float32) {
	value := func(i int) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(s.values[4*i:])) }
	if s.mask == nil {
		for i := range dst {
			dst[i] = value(i)
		}
		return
	}
	next := 0
	for i, b := range s.mask {
		for ; b != 0; b &= b - 1 {
			dst[8*i+bits.TrailingZeros8(b)] = value(next)
			next++
		}
	}
}
