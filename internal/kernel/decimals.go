package kernel

import "math"

// longestDecimal keeps a number's digits exact in a float64, and within one vector of 16 bytes.
const longestDecimal = 15

// A decimalShape says how to read a number of one length, with its mark in one place.
type decimalShape struct {
	// picks moves all bytes but the mark to the end of a vector. The others have their top bit set.
	picks   [16]byte
	divisor float64
	_       [8]byte
}

// decimalShapes is indexed by 16·length + the mark's place, which is the length if there is none.
var decimalShapes = func() (shapes [256]decimalShape) {
	for length := 1; length <= longestDecimal; length++ {
		for mark := range length + 1 {
			s, from := &shapes[16*length+mark], length
			s.divisor = math.Pow10(max(length-mark-1, 0))
			for to := len(s.picks) - 1; to >= 0; to-- {
				if from--; from == mark {
					from--
				}
				s.picks[to] = byte(from)
			}
		}
	}
	return shapes
}()

// ParseDecimals reads the numbers that a line of text starts with, correctly rounded, until dst
// is full. It returns their count, and their length with the delimiter or line end after each.
//
// It takes only fields like -12.5 of up to 15 bytes, and none like 007. It may stop before
// any field, and in a family without the kernel it reads none. The delimiter must be no part of a number.
func ParseDecimals(dst []float64, text string, delimiter, mark byte) (count, length int) {
	if active.parseDecimals == nil || len(dst) == 0 {
		return 0, 0
	}
	return active.parseDecimals(dst, text, decimalShapes[:], uint32(delimiter), uint32(mark))
}
