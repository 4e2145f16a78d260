package delimited

import (
	"math"
	"math/bits"
	"strings"
)

// powersOfFive holds those that fit a uint64.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// quickNumber reads the plain number at text[at:], whose decimal mark is mark,
// and returns where it ends. Some byte that is no part of it must follow. It
// declines, with end -1, what it cannot round exactly and integers whose
// spelling may matter. This is the inner loop of reading CSV.
func quickNumber(text string, at int, mark byte) (v float64, end int) {
	var sign uint64
	if text[at] == '-' {
		sign, at = 1<<63, at+1
	}
	first := at
	mantissa, at := readDigits(text, at, 0)
	digits, places := at-first, 0
	if text[at] == mark {
		fraction := at + 1
		mantissa, at = readDigits(text, fraction, mantissa)
		places = at - fraction
		digits += places
	} else if digits > 15 || digits > 1 && text[first] == '0' {
		return 0, -1
	}
	if digits == 0 || digits > 19 && len(strings.TrimLeft(text[first:at], "0.,")) > 19 {
		return 0, -1
	}
	if text[at]|0x20 == 'e' {
		var exponent int
		if exponent, at = readExponent(text, at+1); at < 0 {
			return 0, -1
		}
		places -= exponent
	}
	switch exact := mantissa < 1<<53; {
	case exact && places == 0:
		v = float64(int64(mantissa))
	case exact && uint(places) < uint(len(powersOfTen)):
		v = float64(int64(mantissa)) / powersOfTen[places]
	case exact && uint(-places) < uint(len(powersOfTen)):
		v = float64(int64(mantissa)) * powersOfTen[-places]
	case mantissa != 0 && uint(places) < uint(len(powersOfFive)):
		v = divideExactly(mantissa, places)
	default:
		return 0, -1
	}
	return math.Float64frombits(math.Float64bits(v) | sign), at
}

// powersOfTen holds those that a float64 holds exactly.
var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

func readDigits(text string, at int, number uint64) (uint64, int) {
	for digit := text[at] - '0'; digit <= 9; digit = text[at] - '0' {
		number = number*10 + uint64(digit)
		at++
	}
	return number, at
}

func readExponent(text string, at int) (exponent, end int) {
	negative := text[at] == '-'
	if negative || text[at] == '+' {
		at++
	}
	size, end := readDigits(text, at, 0)
	switch {
	case end == at || end-at > 3:
		return 0, -1
	case negative:
		return -int(size), end
	}
	return int(size), end
}

// divideExactly returns mantissa / 10^places, correctly rounded: a 62- or 63-bit
// quotient by 5^places, whose lowest bit records any remainder.
func divideExactly(mantissa uint64, places int) float64 {
	divisor := powersOfFive[places]
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
	mantissa <<= up
	quotient, remainder := bits.Div64(mantissa>>2, mantissa<<62, divisor<<down)
	if remainder != 0 {
		quotient |= 1
	}
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023-62-up+down-places)<<52)
}
