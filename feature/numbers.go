package feature

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// numbers holds the scaling of inputs that are all numbers, in flat slices. It
// gives the results of the general loops over columns several times as fast.
type numbers struct {
	kernel.Units
	// divisors is set if scaling does no more than divide by a float32, as for
	// images. Float32 arithmetic then has the same results.
	divisors []float32
	// logs lists the inputs on a logarithmic scale, which the kernels get wrong.
	logs []int
	// floors holds each input's least rebuilt value: 0, or minus infinity.
	floors    []float64
	sameFloor bool
}

// newNumbers returns nil if an input is no number.
func newNumbers(inputs []Column) *numbers {
	if len(inputs) == 0 || slices.ContainsFunc(inputs, notNumberInput) {
		return nil
	}
	n := &numbers{}
	for i, c := range inputs {
		times, over, inverse := resolution(c.Scale)
		n.Offsets, n.Scales = append(n.Offsets, c.Offset), append(n.Scales, c.Scale)
		n.Times, n.Overs, n.Inverses = append(n.Times, times), append(n.Overs, over), append(n.Inverses, inverse)
		n.floors = append(n.floors, c.floor())
		if c.Log > 0 {
			n.logs = append(n.logs, i)
		} else if c.Offset == 0 && float64(float32(c.Scale)) == c.Scale {
			n.divisors = append(n.divisors, float32(c.Scale))
		}
	}
	if len(n.divisors) < len(inputs) {
		n.divisors = nil
	}
	n.sameFloor = slices.Min(n.floors) == slices.Max(n.floors)
	return n
}

// scaleQuickly scales a row of ordinary numbers. It reports false for any other,
// such as one with a gap, and then leaves anything in out.
func scaleQuickly[T uint8 | float32 | float64](s *Schema, out []float32, raw []T) bool {
	n := s.numbers
	if n == nil || len(s.markers.numbers) > 0 {
		return false
	}
	singles, single := any(raw).([]float32)
	if n.divisors != nil && single {
		kernel.Div(out, singles, n.divisors)
	} else {
		kernel.Scale(out, raw, &n.Units)
	}
	for _, i := range n.logs {
		out[i] = float32(s.inputs[i].Scaled(float64(raw[i])))
	}
	return kernel.Dot(out, out) < MaxScaled
}

// UnscaleRows turns scaled rows into raw ones in place, with 0 or 1 for a
// boolean. No input may be a category.
func (s *Schema) UnscaleRows(rows []float32) {
	for row := range slices.Chunk(rows, s.width) {
		switch n := s.numbers; {
		case n == nil || n.logs != nil:
			for i := range s.inputs {
				row[i] = float32(s.inputs[i].Raw(row))
			}
		case n.divisors != nil && n.sameFloor:
			kernel.Mul(row, 1, row, n.divisors)
			kernel.Clamp(row, float32(n.floors[0]), math.MaxFloat32)
		default:
			offsets, scales, floors := n.Offsets[:len(row)], n.Scales[:len(row)], n.floors[:len(row)]
			for i, x := range row {
				row[i] = float32(max(kernel.Unscale(x, offsets[i], scales[i]), floors[i]))
			}
		}
	}
}
