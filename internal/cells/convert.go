package cells

import "math"

// Float64 returns the cell for a file's number, whose NaN must not pass for a word.
func Float64(v float64) float64 {
	if math.IsNaN(v) {
		return Empty()
	}
	return v
}

// OutgrowsFloat reports whether a float64 may round an integer.
func OutgrowsFloat(v int64) bool { return v < -1<<53 || v > 1<<53 }

// Float16 widens an IEEE 754 binary16 value.
func Float16(half uint16) float32 {
	sign, size := uint32(half&0x8000)<<16, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 {
		return math.Float32frombits(sign | size | 0x7f800000)
	}
	return math.Float32frombits(sign|size) * 0x1p112
}
