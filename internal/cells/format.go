package cells

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// PowersOfTen holds those that a float64 holds exactly.
var PowersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// FormatNumber spells v with the fewest digits that read back as v.
func FormatNumber(v float64) string {
	var buffer [32]byte
	return string(AppendFloat64(buffer[:0], v))
}

// Writing codes as CSV is mostly formatting, so the usual sizes take a path
// that is quicker than strconv's.
const smallestPlain = 1e-5

// AppendFloat64 appends FormatNumber(v).
func AppendFloat64(out []byte, v float64) []byte {
	if size := math.Abs(v); size >= smallestPlain && size < 1e14 {
		scaled, places := scaleToDigits(size, 15)
		if digits := math.RoundToEven(scaled); digits/PowersOfTen[places] == size {
			return appendDecimal(out, v < 0, uint64(int64(digits)), places)
		}
	}
	return appendRare(out, v, 64)
}

// AppendFloat32 appends the fewest digits that lie clearly nearer to v than to
// any other float32.
func AppendFloat32(out []byte, v float32) []byte {
	size := math.Abs(float64(v))
	if !(size >= smallestPlain && size < 1e7) {
		return appendRare(out, float64(v), 32)
	}
	scaled, places := scaleToDigits(size, 9)
	below := float64(math.Float32frombits(math.Float32bits(float32(size)) - 1))
	slack := (size - below) * PowersOfTen[places] * 0.499999
	digits := int64(math.RoundToEven(scaled))
	for _, unit := range [...]float64{10, 100, 1000} {
		rounded := math.RoundToEven(scaled/unit) * unit
		if shorter := int64(rounded); math.Abs(rounded-scaled) < slack {
			digits = shorter
		}
	}
	return appendDecimal(out, v < 0, uint64(digits), places)
}

func appendRare(out []byte, v float64, bitSize int) []byte {
	switch size := math.Abs(v); {
	case size == 0:
		return append(out, '0')
	case size < smallestPlain || size >= 1e21:
		return strconv.AppendFloat(out, v, 'e', -1, bitSize)
	}
	return strconv.AppendFloat(out, v, 'f', -1, bitSize)
}

// scaleToDigits returns size × 10^places, with so many digits before the point.
func scaleToDigits(size float64, digits int) (scaled float64, places int) {
	const log2 = 78913 // log10(2) × 2^18
	places = digits - 1 - (int(math.Float64bits(size)>>52)-1023)*log2>>18
	if size*PowersOfTen[places] >= PowersOfTen[digits] {
		places--
	}
	return float64(size * PowersOfTen[places]), places
}

// appendDecimal appends digits / 10^places, where 0 < digits < 10^16.
func appendDecimal(out []byte, negative bool, digits uint64, places int) []byte {
	const zeros = 0x3030303030303030
	high, low := eightDigits(digits/1e8), eightDigits(digits%1e8)
	var text [24]byte
	binary.LittleEndian.PutUint64(text[:], zeros)
	binary.LittleEndian.PutUint64(text[8:], zeros|high)
	binary.LittleEndian.PutUint64(text[16:], zeros|low)
	first, end := 8+bits.TrailingZeros64(high)/8, 24-bits.LeadingZeros64(low)/8
	if high == 0 {
		first += bits.TrailingZeros64(low) / 8
	} else if low == 0 {
		end -= bits.LeadingZeros64(high) / 8
	}
	point := len(text) - places
	first = min(first, point-1)
	if end > point { // make room for the point
		for i := first; i < point; i++ {
			text[i-1] = text[i]
		}
		text[point-1] = '.'
		first--
	}
	text[first-1] = '-'
	if negative {
		first--
	}
	return append(out, text[first:max(end, point)]...)
}

// eightDigits returns the digits of n < 10^8, one to a byte, the first lowest.
// Each step halves every group of digits at once, dividing by multiplication.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	hundreds := fours * 10486 >> 20 & 0x7f_0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0xf_000f_000f_000f
	return tens | (twos-10*tens)<<8
}
