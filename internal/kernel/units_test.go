package kernel_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
)

func TestUnitsGiveTheBitsOfPlainArithmetic(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			singles := rapid.SliceOfN(rapid.Float32(), 1, 13).Draw(t, "values")
			n := len(singles)
			u := &kernel.Units{
				Offsets: rapid.SliceOfN(rapid.Float64Range(-1e9, 1e9), n, n).Draw(t, "offsets"),
				Scales:  rapid.SliceOfN(rapid.Float64Range(1e-9, 1e9), n, n).Draw(t, "scales"),
			}
			var doubles []float64
			for i, exponent := range rapid.SliceOfN(rapid.IntRange(-9, 9), n, n).Draw(t, "exponents") {
				u.Times, u.Overs = append(u.Times, math.Pow10(max(exponent, 0))), append(u.Overs, math.Pow10(max(-exponent, 0)))
				u.Inverses, doubles = append(u.Inverses, math.Pow10(-exponent)), append(doubles, float64(singles[i]))
			}
			fromSingles, fromDoubles, restored := make([]float32, n), make([]float32, n), make([]float64, n)
			kernel.Scale(fromSingles, singles, u)
			kernel.Scale(fromDoubles, doubles, u)
			kernel.Restore(restored, singles, u)
			for i, v := range doubles {
				scaled, raw := float32((v-u.Offsets[i])/u.Scales[i]), float64(v*u.Scales[i])+u.Offsets[i]
				if steps := raw * u.Inverses[i]; math.Abs(steps) < 1<<51 {
					raw = math.RoundToEven(steps) * u.Times[i] / u.Overs[i]
				}
				if fromSingles[i] != scaled || fromDoubles[i] != scaled || restored[i] != raw {
					t.Fatalf("value %d: scaled to %v and %v, want %v; restored to %v, want %v", i, fromSingles[i], fromDoubles[i], scaled, restored[i], raw)
				}
			}
		})
	})
}
