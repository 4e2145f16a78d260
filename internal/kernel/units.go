package kernel

import (
	"math"
	"slices"
)

// Units relate the values of a row to those that a network sees: raw = scaled·Scale + Offset.
// Their arithmetic is float64, and gives the same bits in every family. The functions
// that take them take any number of whole rows.
type Units struct {
	Offsets, Scales []float64
	// Floors holds the least raw values.
	Floors []float64
	// A raw value is rounded to a multiple of Times/Over; Inverses holds Over/Times.
	Times, Overs, Inverses []float64
}

// Repeat makes the units those of several rows side by side.
func (u *Units) Repeat(rows int) {
	for _, values := range []*[]float64{&u.Offsets, &u.Scales, &u.Floors, &u.Times, &u.Overs, &u.Inverses} {
		if rows > 1 {
			*values = slices.Repeat(*values, rows)
		}
	}
}

// nextTile returns how many of some values the units cover at once, and how many of those fill the SIMD kernels' vectors.
func (u *Units) nextTile(values int) (n, whole int) {
	n = min(values, len(u.Offsets))
	return n, n &^ (active.lanes/2 - 1)
}

// Scale sets dst to scaled rows.
func Scale[T uint8 | float32 | float64](dst []float32, raw []T, u *Units) {
	for raw = raw[:len(dst)]; len(dst) > 0; {
		n, done := u.nextTile(len(dst))
		switch typed := any(raw).(type) {
		case []float32:
			active.scaleSingles(dst[:done], typed, u.Offsets, u.Scales[:n])
		case []float64:
			active.scaleDoubles(dst[:done], typed, u.Offsets, u.Scales[:n])
		case []uint8:
			active.scaleBytes(dst[:done], typed, u.Offsets, u.Scales[:n])
		}
		scaleGo(dst[done:n], raw[done:], u.Offsets[done:], u.Scales[done:])
		dst, raw = dst[n:], raw[n:]
	}
}

func scaleGo[T uint8 | float32 | float64](dst []float32, raw []T, offsets, scales []float64) {
	for i := range dst {
		dst[i] = float32((float64(raw[i]) - offsets[i]) / scales[i])
	}
}

// Unscale turns scaled rows into raw ones in place.
func Unscale(values []float32, u *Units) {
	for len(values) > 0 {
		n, done := u.nextTile(len(values))
		active.unscale(values[:done], u.Offsets, u.Scales[:n], u.Floors[:n])
		unscaleGo(values[done:n], u.Offsets[done:], u.Scales[done:], u.Floors[done:])
		values = values[n:]
	}
}

func unscaleGo(dst []float32, offsets, scales, floors []float64) {
	for i, x := range dst {
		dst[i] = float32(max(unscaled(x, offsets[i], scales[i]), floors[i]))
	}
}

// Restore sets dst to the rounded raw values of scaled rows.
func Restore(dst []float64, scaled []float32, u *Units) {
	for scaled = scaled[:len(dst)]; len(dst) > 0; {
		n, done := u.nextTile(len(dst))
		active.restore(dst[:done], scaled, u.Offsets, u.Scales[:n], u.Floors[:n], u.Times[:n], u.Overs[:n], u.Inverses[:n])
		if done < n {
			restoreGo(dst[done:n], scaled[done:], u.Offsets[done:], u.Scales[done:], u.Floors[done:], u.Times[done:], u.Overs[done:], u.Inverses[done:])
		}
		dst, scaled = dst[n:], scaled[n:]
	}
}

func restoreGo(dst []float64, scaled []float32, offsets, scales, floors, times, overs, inverses []float64) {
	for i := range dst {
		dst[i] = max(Round(unscaled(scaled[i], offsets[i], scales[i]), times[i], overs[i], inverses[i]), floors[i])
	}
}

// unscaled returns one raw value. The conversion keeps arm64 from fusing the product with the sum.
func unscaled(x float32, offset, scale float64) float64 { return float64(float64(x)*scale) + offset }

// Round returns the multiple of times/over that is nearest to v, or v if it has no finer digits.
func Round(v, times, over, inverse float64) float64 {
	// Adding rounder leaves no bits for a fraction.
	const rounder, largest = 3 << 51, 1 << 51
	if steps := float64(v * inverse); math.Abs(steps) < largest {
		return (steps + rounder - rounder) * times / over
	}
	return v
}
