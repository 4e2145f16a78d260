package optimize

import (
	"math"

	"github.com/evoae/evoae/internal/kernel"
)

// A fold maps all numbers smoothly into the bounds. It leaves the middle as it is,
// bends the margins into parabolas, and mirrors what lies beyond. A minimum on a
// bound so becomes an ordinary one, where clamping would make a plateau.
type fold struct{ lower, upper, margin float64 }

// newFold takes margins that are no wider than a step.
func newFold(lower, upper, step float32) fold {
	return fold{float64(lower), float64(upper), min(float64(step), (float64(upper)-float64(lower))/20)}
}

func (f fold) apply(x []float32) {
	if float32(f.lower) == -unbounded && float32(f.upper) == unbounded {
		kernel.Clamp(x, -unbounded, unbounded)
		return
	}
	low, high := f.lower-f.margin, f.upper+f.margin
	for i, value := range x {
		v := float64(value)
		if v < low {
			v = low + math.Abs(math.Remainder(low-v, 2*(high-low)))
		} else if v > high {
			v = high - math.Abs(math.Remainder(v-high, 2*(high-low)))
		}
		if v < f.lower+f.margin {
			v = f.lower + (v-low)*(v-low)/(4*f.margin)
		} else if v > f.upper-f.margin {
			v = f.upper - (high-v)*(high-v)/(4*f.margin)
		}
		x[i] = float32(v)
	}
}

// undo sets dst to the nearest numbers that apply maps to x.
func (f fold) undo(dst, x []float32) {
	for i, value := range x {
		v := float64(value)
		if v < f.lower+f.margin {
			v = f.lower - f.margin + 2*math.Sqrt(f.margin*(v-f.lower))
		} else if v > f.upper-f.margin {
			v = f.upper + f.margin - 2*math.Sqrt(f.margin*(f.upper-v))
		}
		dst[i] = float32(v)
	}
}
