package optimize

import (
	"fmt"
	"slices"
)

// An Interval bounds one coordinate. Equal ends fix it.
type Interval struct{ Lower, Upper float32 }

func (b Interval) width() float64  { return float64(b.Upper) - float64(b.Lower) }
func (b Interval) middle() float64 { return (float64(b.Lower) + float64(b.Upper)) / 2 }

// commonBounds returns an interval around zero that is as wide as the widest.
func commonBounds(bounds []Interval) (Interval, error) {
	widest := 0.0
	for i, b := range bounds {
		if !(-unbounded < b.Lower && b.Lower <= b.Upper && b.Upper < unbounded) {
			return b, fmt.Errorf("coordinate %d has the bounds [%v, %v], which must be in order and within ±%g", i, b.Lower, b.Upper, unbounded)
		}
		widest = max(widest, b.width())
	}
	if widest == 0 {
		widest = 1 // any will do where every coordinate is fixed
	}
	return Interval{float32(-widest / 2), float32(widest / 2)}, nil
}

// boxed lets an optimiser search within common bounds, and maps each coordinate
// of its candidates linearly to that coordinate's own.
type boxed struct {
	Optimizer
	bounds            []Interval
	width             float64
	start, innerStart []float32
	candidates        [][]float32
}

func newBoxed(m Method, p Problem) (_ Optimizer, err error) {
	b := &boxed{bounds: slices.Clone(p.Bounds), width: Interval{p.Lower, p.Upper}.width(), start: slices.Clone(p.Start)}
	b.candidates = vectors(p.Population, p.Dimension)
	for i, x := range p.Start {
		var inner float32
		if own := b.bounds[i]; own.width() > 0 {
			inner = float32((float64(x) - own.middle()) / own.width() * b.width)
		}
		b.innerStart = append(b.innerStart, max(p.Lower, min(inner, p.Upper)))
	}
	p.Bounds, p.Start = nil, b.innerStart
	b.Optimizer, err = m.New(p)
	return b, err
}

func (b *boxed) Ask(i int) []float32 {
	inner, x := b.Optimizer.Ask(i), b.candidates[i]
	switch {
	case len(inner) != len(x): // for Tell to report
		return inner
	case slices.Equal(inner, b.innerStart): // without the rounding of two maps
		return b.start
	}
	for j, own := range b.bounds {
		x[j] = max(own.Lower, min(float32(own.middle()+float64(inner[j])/b.width*own.width()), own.Upper))
	}
	return x
}

func (b *boxed) Converged() bool { return hasConverged(b.Optimizer) }
