package kernel

import "math"

// Update holds what all gradient steps have in common.
type Update struct {
	Rate  float32
	Decay float32 // each step also takes Rate·Decay·w from w
	// KeepZeros leaves weights that are zero at zero, so that they act as a mask.
	KeepZeros bool
}

// floor is the magnitude below which a weight stays at zero.
func (u Update) floor() float32 {
	if u.KeepZeros {
		return 1e-37
	}
	return 0
}

// Descend takes one step of plain gradient descent on w with gradient g.
func Descend(w, g []float32, u Update) {
	sameLength(w, g)
	active.descend(w, g, u.Rate, 1-u.Rate*u.Decay, u.floor())
}

// AdamUpdate holds the settings of one AdamW step.
type AdamUpdate struct {
	Update
	Beta1, Beta2, Epsilon float32
	Step                  int // counts from 1, for the bias correction
}

// Adam takes one AdamW step on w with gradient g, and updates the moments m and v.
func Adam(w, g, m, v []float32, u AdamUpdate) {
	sameLength(w, g, m, v)
	first := float32(1 - math.Pow(float64(u.Beta1), float64(u.Step)))
	second := float32(math.Sqrt(1 - math.Pow(float64(u.Beta2), float64(u.Step))))
	active.adam(w, g, m, v, u.Rate*second/first, u.Beta1, u.Beta2, u.Epsilon*second, 1-u.Rate*u.Decay, u.floor())
}
