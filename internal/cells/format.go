package cells

import (
	"math"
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

// AppendFloat64 appends FormatNumber(v).
func AppendFloat64(out []byte, v float64) []byte { return appendFloat(out, v, 64) }

// AppendFloat32 appends the fewest digits that read back as v.
func AppendFloat32(out []byte, v float32) []byte { return appendFloat(out, float64(v), 32) }

func appendFloat(out []byte, v float64, bitSize int) []byte {
	switch size := math.Abs(v); {
	case size == 0:
		return append(out, '0')
	case size < 1e-5 || size >= 1e21:
		return strconv.AppendFloat(out, v, 'e', -1, bitSize)
	case size < 1<<24 && v == float64(int32(v)):
		return strconv.AppendInt(out, int64(v), 10)
	}
	return strconv.AppendFloat(out, v, 'f', -1, bitSize)
}
