package kernel_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
)

func TestUnitsGiveTheBitsOfPlainArithmetic(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			singles := rapid.SliceOfN(rapid.Float32(), 1, 37).Draw(t, "values")
			n := len(singles)
			u := &kernel.Units{
				Offsets: rapid.SliceOfN(rapid.Float64Range(-1e9, 1e9), n, n).Draw(t, "offsets"),
				Scales:  rapid.SliceOfN(rapid.Float64Range(1e-9, 1e9), n, n).Draw(t, "scales"),
			}
			u.Floors = rapid.SliceOfN(rapid.SampledFrom([]float64{0, math.Inf(-1)}), n, n).Draw(t, "floors")
			var doubles []float64
			bytes := rapid.SliceOfN(rapid.Byte(), n, n).Draw(t, "bytes")
			for i, exponent := range rapid.SliceOfN(rapid.IntRange(-9, 9), n, n).Draw(t, "exponents") {
				u.Times, u.Overs = append(u.Times, math.Pow10(max(exponent, 0))), append(u.Overs, math.Pow10(max(-exponent, 0)))
				u.Inverses, doubles = append(u.Inverses, math.Pow10(-exponent)), append(doubles, float64(singles[i]))
			}
			// Three rows, through units that cover two.
			u.Repeat(2)
			bytes, singles, doubles = slices.Repeat(bytes, 3), slices.Repeat(singles, 3), slices.Repeat(doubles, 3)
			fromBytes, fromSingles, fromDoubles := make([]float32, 3*n), make([]float32, 3*n), make([]float32, 3*n)
			unscaled, restored := slices.Clone(singles), make([]float64, 3*n)
			kernel.Scale(fromBytes, bytes, u)
			kernel.Scale(fromSingles, singles, u)
			kernel.Scale(fromDoubles, doubles, u)
			kernel.Unscale(unscaled, u)
			kernel.Restore(restored, singles, u)
			u.Repeat(2)
			for i, v := range doubles {
				scaled, raw := float32((v-u.Offsets[i])/u.Scales[i]), float64(v*u.Scales[i])+u.Offsets[i]
				if want := float32((float64(bytes[i]) - u.Offsets[i]) / u.Scales[i]); fromBytes[i] != want || unscaled[i] != float32(max(raw, u.Floors[i])) {
					t.Fatalf("value %d: a byte scaled to %v, want %v; unscaled to %v, want %v", i, fromBytes[i], want, unscaled[i], raw)
				}
				if steps := raw * u.Inverses[i]; math.Abs(steps) < 1<<51 {
					raw = math.RoundToEven(steps) * u.Times[i] / u.Overs[i]
				}
				if fromSingles[i] != scaled || fromDoubles[i] != scaled || restored[i] != max(raw, u.Floors[i]) {
					t.Fatalf("value %d: scaled to %v and %v, want %v; restored to %v, want %v", i, fromSingles[i], fromDoubles[i], scaled, restored[i], raw)
				}
			}
		})
	})
}
