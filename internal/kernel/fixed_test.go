package kernel_test

import (
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
)

func TestLargestFindsAnyPlace(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		for _, n := range lengths {
			x := draws(t, newRand(), n, -1, 1)
			for i := range x {
				if x[i] = float32(i+2) * float32(i%2*2-1); kernel.Largest(x) != float32(i+2) {
					t.Fatalf("got %v for element %d of %d", kernel.Largest(x), i, n)
				}
			}
		}
	})
}

// checkFixedProduct allows each factor half a step.
func checkFixedProduct(t *testing.T, a, b, bias []float32) {
	t.Helper()
	m := len(bias)
	k := len(a) / m
	n := len(b) / k
	var left, right kernel.Fixed
	left.Fill(a, k, m, kernel.Largest(a))
	right.Fill(b, k, n, kernel.Largest(b))
	c := fenced(t, m*n)
	kernel.MultiplyFixed(c, &left, &right, bias)
	steps := min(math.Floor(math.Sqrt(math.MaxInt32/float64(k))), math.MaxInt16)
	allowed := 1e-6 + float64(k)*float64(kernel.Largest(a))*float64(kernel.Largest(b))/steps
	for i := range m {
		for j := range n {
			want := float64(bias[i])
			for p := range k {
				want += float64(a[p*m+i]) * float64(b[p*n+j])
			}
			if got := float64(c[i*n+j]); !(math.Abs(got-want) <= allowed) {
				t.Fatalf("%d×%d×%d: element (%d, %d) is %v, want %v", m, k, n, i, j, got, want)
			}
		}
	}
}

func TestFixedProducts(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		if !kernel.HasFixed() {
			t.Skip("the family has no fixed point")
		}
		r := newRand()
		for i, n := range lengths[1:] {
			for m := 1; m <= 13; m++ {
				k := 1 + (i+m)%7
				checkFixedProduct(t, draws(t, r, k*m, -5, 5), draws(t, r, k*n, -0.1, 0.3), draws(t, r, m, -1, 1))
			}
		}
		// The largest sums of either sign must not overflow, nor zeros divide.
		for _, k := range []int{1, 2, 3, 64, 783} {
			checkFixedProduct(t, slices.Repeat([]float32{3, -3}, k), slices.Repeat([]float32{-1e9}, k), []float32{0, 0})
			checkFixedProduct(t, make([]float32, k), make([]float32, k), []float32{1})
		}
	})
}
