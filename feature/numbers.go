package feature

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// numbers holds the scaling of inputs that are all numbers, in flat slices. It
// gives the results of the general loops over columns several times as fast. The
// slices cover several rows of a narrow table, so that a kernel's call does much.
type numbers struct {
	kernel.Units
	// divisors is set if scaling does no more than divide by a float32, as for
	// images. Float32 arithmetic then has the same results.
	divisors []float32
	// logs lists the inputs on a logarithmic scale, which the kernels get wrong.
	logs []int
	// sameFloor says that all inputs have the same least rebuilt value: 0, or minus infinity.
	sameFloor bool
	// single says that float32 holds all that is known of a rebuilt value, which was only divided.
	single bool
}

// newNumbers returns nil if an input is no number.
func newNumbers(inputs []Column) *numbers {
	if len(inputs) == 0 || slices.ContainsFunc(inputs, notNumberInput) {
		return nil
	}
	room := func() []float64 { return make([]float64, len(inputs)) }
	n := &numbers{Units: kernel.Units{Offsets: room(), Scales: room(), Floors: room(), Times: room(), Overs: room(), Inverses: room()}}
	for i := range inputs {
		c := &inputs[i]
		if n.Offsets[i], n.Scales[i], n.Floors[i] = c.Offset, c.Scale, c.floor(); i > 0 && c.Scale == n.Scales[i-1] {
			n.Times[i], n.Overs[i], n.Inverses[i] = n.Times[i-1], n.Overs[i-1], n.Inverses[i-1]
		} else {
			n.Times[i], n.Overs[i], n.Inverses[i] = resolution(c.Scale)
		}
		if c.Log > 0 {
			n.logs = append(n.logs, i)
		} else if c.Offset == 0 && float64(float32(c.Scale)) == c.Scale {
			n.divisors = append(n.divisors, float32(c.Scale))
		}
	}
	if len(n.divisors) < len(inputs) {
		n.divisors = nil
	}
	n.sameFloor = slices.Min(n.Floors) == slices.Max(n.Floors)
	n.single = slices.Max(n.Scales) <= 1e6 && !slices.ContainsFunc(n.Offsets, func(offset float64) bool { return offset != 0 })
	const tileValues = 320
	rows := max(1, tileValues/len(inputs))
	if n.Repeat(rows); n.divisors != nil {
		n.divisors = slices.Repeat(n.divisors, rows)
	}
	return n
}

// scaleQuickly scales rows of ordinary numbers. It reports false for any others,
// such as one with a gap, and then leaves anything in out.
func scaleQuickly[T uint8 | float32 | float64](s *Schema, out []float32, raw []T) bool {
	n := s.numbers
	if n == nil || len(s.markers.numbers) > 0 {
		return false
	}
	if singles, single := any(raw).([]float32); n.divisors != nil && single {
		for tile := range slices.Chunk(out, len(n.divisors)) {
			kernel.Div(tile, singles[:len(tile)], n.divisors[:len(tile)])
			singles = singles[len(tile):]
		}
	} else {
		kernel.Scale(out, raw, &n.Units)
	}
	for _, input := range n.logs {
		for i := input; i < len(out); i += s.width {
			out[i] = float32(s.inputs[input].Scaled(float64(raw[i])))
		}
	}
	return kernel.Dot(out, out) < MaxScaled
}

// UnscaleRows turns scaled rows into raw ones in place, with 0 or 1 for a
// boolean. No input may be a category.
func (s *Schema) UnscaleRows(rows []float32) {
	switch n := s.numbers; {
	case n == nil || n.logs != nil:
		for row := range slices.Chunk(rows, s.width) {
			for i := range s.inputs {
				row[i] = float32(s.inputs[i].Raw(row))
			}
		}
	case n.divisors != nil && n.sameFloor:
		for tile := range slices.Chunk(rows, len(n.divisors)) {
			kernel.Mul(tile, 1, tile, n.divisors[:len(tile)])
			kernel.Clamp(tile, float32(n.Floors[0]), math.MaxFloat32)
		}
	default:
		kernel.Unscale(rows, &n.Units)
	}
}
