package kernel

import "math"

// Units relate the values of a row to those that a network sees: raw = scaled·Scale + Offset.
// Their arithmetic is float64, and gives the same bits in every family.
type Units struct {
	Offsets, Scales []float64
	// A raw value is rounded to a multiple of Times/Over; Inverses holds Over/Times.
	Times, Overs, Inverses []float64
}

// doubleLanes is what the length of a slice must be a multiple of for the SIMD kernels of this file.
const doubleLanes = 4

// Scale sets dst to a scaled row.
func Scale[T uint8 | float32 | float64](dst []float32, raw []T, u *Units) {
	offsets, scales, raw, done := u.Offsets[:len(dst)], u.Scales[:len(dst)], raw[:len(dst)], len(dst)&^(doubleLanes-1)
	switch typed := any(raw).(type) {
	case []float32:
		active.scaleSingles(dst[:done], typed, offsets, scales)
	case []float64:
		active.scaleDoubles(dst[:done], typed, offsets, scales)
	default:
		done = 0
	}
	scaleGo(dst[done:], raw[done:], offsets[done:], scales[done:])
}

func scaleGo[T uint8 | float32 | float64](dst []float32, raw []T, offsets, scales []float64) {
	for i := range dst {
		dst[i] = float32((float64(raw[i]) - offsets[i]) / scales[i])
	}
}

// Restore sets dst to the rounded raw values of a scaled row.
func Restore(dst []float64, scaled []float32, u *Units) {
	n, done := len(dst), len(dst)&^(doubleLanes-1)
	active.restore(dst[:done], scaled[:n], u.Offsets[:n], u.Scales[:n], u.Times[:n], u.Overs[:n], u.Inverses[:n])
	restoreGo(dst[done:], scaled[done:], u.Offsets[done:], u.Scales[done:], u.Times[done:], u.Overs[done:], u.Inverses[done:])
}

func restoreGo(dst []float64, scaled []float32, offsets, scales, times, overs, inverses []float64) {
	for i := range dst {
		dst[i] = Round(Unscale(scaled[i], offsets[i], scales[i]), times[i], overs[i], inverses[i])
	}
}

// Unscale returns one raw value. The conversion keeps arm64 from fusing the product with the sum.
func Unscale(x float32, offset, scale float64) float64 { return float64(float64(x)*scale) + offset }

// Round returns the multiple of times/over that is nearest to v, or v if it has no finer digits.
func Round(v, times, over, inverse float64) float64 {
	// Adding rounder leaves no bits for a fraction.
	const rounder, largest = 3 << 51, 1 << 51
	if steps := float64(v * inverse); math.Abs(steps) < largest {
		return (steps + rounder - rounder) * times / over
	}
	return v
}
