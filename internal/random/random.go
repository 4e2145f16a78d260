// Package random derives independent random streams from a seed and a position
// in the run, such as (generation, individual). Nothing is shared between
// streams, so results do not depend on threads or on where a run was resumed.
package random

import "math/bits"

// Key names one random stream.
type Key uint64

// NewKey returns the root key of a seed. Zero is a seed like any other.
func NewKey(seed uint64) Key { return Key(mix(mix(seed + golden))) }

// With returns the key of the stream found by following path from k.
func (k Key) With(path ...int) Key {
	for _, step := range path {
		k = Key(mix(uint64(k) ^ mix(uint64(step)+golden)))
	}
	return k
}

// Stream returns the key's numbers, one at a time. Package kernel draws whole vectors.
func (k Key) Stream() Stream { return Stream{uint64(k)} }

// Stream is a SplitMix64 generator. It is a plain value, so that making one for
// each candidate costs no allocation. A *Stream is a math/rand/v2 Source.
type Stream struct{ state uint64 }

// Uint64 returns 64 random bits.
func (s *Stream) Uint64() uint64 {
	s.state += golden
	return mix(s.state)
}

// Float64 returns a number in [0, 1).
func (s *Stream) Float64() float64 { return float64(s.Uint64()>>11) / (1 << 53) }

// IntN returns an integer in [0, n). Its bias, n/2⁶⁴, is too small to observe.
func (s *Stream) IntN(n int) int {
	high, _ := bits.Mul64(s.Uint64(), uint64(n))
	return int(high)
}

// Permute fills order with a random permutation of its indices.
func (s *Stream) Permute(order []int) {
	for i := range order {
		j := s.IntN(i + 1)
		order[i] = order[j]
		order[j] = i
	}
}

const golden = 0x9e3779b97f4a7c15

func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
