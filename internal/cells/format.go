package cells

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// FormatNumber spells v with the fewest digits that read back as v.
func FormatNumber(v float64) string {
	var buffer [32]byte
	return string(AppendFloat64(buffer[:0], v))
}

// Spells reports whether text is FormatNumber(v).
func Spells(text string, v float64) bool {
	var buffer [32]byte
	return text == string(AppendFloat64(buffer[:0], v))
}

// Sizes from leastPlain on are written without an exponent. Those below mostQuick do without
// package strconv where they can, which takes four times as long and is most of writing a table.
const leastPlain, mostQuick = 1e-5, 1 << 23

// mostPlaces is the length of the fraction that appendDecimal takes.
const mostPlaces = 16

var tens, fives = powers(10), powers(5)

func powers(base int64) (list [mostPlaces + 1]int64) {
	list[0] = 1
	for i := range mostPlaces {
		list[i+1] = base * list[i]
	}
	return list
}

// decimalExponent returns ⌊log₁₀ 2^exponent⌋.
func decimalExponent(exponent int) int { return exponent * 78913 >> 18 }

// AppendFloat64 appends FormatNumber(v).
func AppendFloat64(out []byte, v float64) []byte {
	if size := math.Abs(v); size >= leastPlain && size < mostQuick {
		// No two decimals of up to 15 digits are the same float64, so one that reads back is the shortest.
		places := min(13-decimalExponent(int(math.Float64bits(size)>>52)-1023), mostPlaces)
		unit := float64(tens[places])
		if digits := int64(size*unit + 0.5); float64(digits)/unit == size {
			return appendDecimal(out, v, digits, places)
		}
	}
	return appendFloat(out, v, 64)
}

// AppendFloat32 appends the fewest digits that read back as v.
func AppendFloat32(out []byte, v float32) []byte {
	const one = 1 << 23
	word := math.Float32bits(v)
	// Below a power of two the floats lie closer together.
	if size := math.Abs(float64(v)); !(size >= leastPlain && size < mostQuick) || word%one == 0 {
		return appendFloat(out, float64(v), 32)
	}
	// With so many places, neighbouring floats are between 1 and 10 units of the last place apart.
	exponent := int(word>>23&0xff) - 150
	places := -decimalExponent(exponent)
	// These count 2^-shift of such a unit. What reads back as v is within reach of exact.
	shift, reach := uint(1-exponent-places)&63, fives[places]
	exact := 2 * int64(word%one+one) * reach
	digits := (exact + 1<<shift>>1 - 1 + exact>>shift&1) >> shift
	if shorter := int64(uint64(exact+reach)>>shift/10) * 10; shorter<<shift > exact-reach {
		digits = shorter
	}
	return appendDecimal(out, float64(v), digits, places)
}

// appendDecimal appends v, whose size is spelt digits / 10^places.
func appendDecimal(out []byte, v float64, digits int64, places int) []byte {
	const longest, zeros = 1 + 8 + 1 + mostPlaces, 0x3030303030303030
	out = slices.Grow(out, longest)
	text := (*[longest]byte)(out[len(out) : len(out)+longest])
	whole := int64(math.Abs(v))
	fraction := uint64((digits - whole*tens[places]) * tens[mostPlaces-places])

	text[0] = '-'
	at, leading := math.Float64bits(v)>>63, eightDigits(uint64(whole))
	unused := uint64(bits.TrailingZeros64(leading|1<<56)) & 56
	binary.LittleEndian.PutUint64(text[at:], (leading|zeros)>>unused)
	if at += 8 - unused/8; fraction == 0 {
		return out[:len(out)+int(at)]
	}
	text[at] = '.'
	last := eightDigits(fraction / 1e8)
	binary.LittleEndian.PutUint64(text[at+1:], last|zeros)
	if rest := fraction % 1e8; rest > 0 {
		at, last = at+8, eightDigits(rest)
		binary.LittleEndian.PutUint64(text[at+1:], last|zeros)
	}
	return out[:len(out)+int(at)+1+(bits.Len64(last)+7)/8]
}

// eightDigits returns those of n, one in each byte, the first in the lowest. It
// halves all parts at once, dividing by multiplication.
func eightDigits(n uint64) uint64 {
	high := n * 109951163 >> 40
	n = high | (n-10000*high)<<32
	high = n * 10486 >> 20 & 0x7f_0000007f
	n = high | (n-100*high)<<16
	high = n * 103 >> 10 & 0x0f_000f_000f_000f
	return high | (n-10*high)<<8
}

func appendFloat(out []byte, v float64, bitSize int) []byte {
	switch size := math.Abs(v); {
	case size == 0:
		return append(out, '0')
	case size < leastPlain || size >= 1e21:
		return strconv.AppendFloat(out, v, 'e', -1, bitSize)
	case size < 1<<24 && v == float64(int32(v)):
		return strconv.AppendInt(out, int64(v), 10)
	}
	return strconv.AppendFloat(out, v, 'f', -1, bitSize)
}
