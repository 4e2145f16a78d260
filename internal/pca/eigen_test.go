package pca

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/must"
)

// Small whole numbers make many eigenvalues equal, and many entries zero.
func TestDecomposingAgreesWithLAPACK(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, scale := rapid.IntRange(1, 12).Draw(t, "side"), rapid.SampledFrom([]float64{1e-60, 1, 1e30}).Draw(t, "scale")
		a, spoilt := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
		for range rapid.IntRange(0, n*n).Draw(t, "entries") {
			a.SetSym(rapid.IntRange(0, n-1).Draw(t, "i"), rapid.IntRange(0, n-1).Draw(t, "j"), float64(rapid.IntRange(-2, 2).Draw(t, "entry")))
		}
		spoilt.ScaleSym(scale, a)
		var exact mat.EigenSym
		exact.Factorize(a, false)
		got, want := must.Have(decompose(spoilt, n)), exact.Values(nil)
		slices.Reverse(want)
		for i, value := range want {
			vector := mat.NewVecDense(n, nil)
			for j, v := range got.vectors.Row(i) {
				vector.SetVec(j, float64(v))
			}
			var miss mat.VecDense
			miss.MulVec(a, vector)
			miss.AddScaledVec(&miss, -value, vector)
			if !(math.Abs(got.values[i]/scale-value) < 1e-12 && miss.Norm(2) < 1e-5 && math.Abs(vector.Norm(2)-1) < 1e-5) {
				t.Fatalf("pair %d has the value %v for %v, and its vector misses by %v", i, got.values[i]/scale, value, miss.Norm(2))
			}
		}
	})
}
