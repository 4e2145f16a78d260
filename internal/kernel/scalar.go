package kernel

import "math"

// CeilDiv returns how many parts of a size cover total.
func CeilDiv(total, size int) int { return (total + size - 1) / size }

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
