package kernel_test

import (
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
)

func TestVectorArithmetic(t *testing.T) {
	cases := []struct {
		name string
		run  func(dst, x, y []float32)
		want func(old, x, y float64) float64
	}{
		{"Axpy", func(d, x, _ []float32) { kernel.Axpy(d, 3, x) }, func(d, x, _ float64) float64 { return d + 3*x }},
		{"Combine", func(d, x, y []float32) { kernel.Combine(d, 3, x, -2, y) }, func(_, x, y float64) float64 { return 3*x - 2*y }},
		{"MulAdd", func(d, x, y []float32) { kernel.MulAdd(d, d, 3, x, y) }, func(d, x, y float64) float64 { return d + 3*x*y }},
		{"Mul", func(d, x, y []float32) { kernel.Mul(d, 3, x, y) }, func(_, x, y float64) float64 { return 3 * x * y }},
		{"Div", kernel.Div, func(_, x, y float64) float64 { return x / y }},
		{"first moment", func(d, x, y []float32) { kernel.AddMoments(d, y, 3, x) }, func(d, x, _ float64) float64 { return d + 3*x }},
		{"second moment", func(d, x, y []float32) { kernel.AddMoments(y, d, 3, x) }, func(d, x, _ float64) float64 { return d + 3*x*x }},
		{"Clamp", func(d, _, _ []float32) { kernel.Clamp(d, -0.5, 1) }, func(d, _, _ float64) float64 { return min(max(d, -0.5), 1) }},
		{"Bound", func(d, x, y []float32) { kernel.Bound(d, d, x, y) }, func(d, x, y float64) float64 { return min(max(d, x), y) }},
		{"Log", func(d, _, _ []float32) { kernel.Log(d, 2.5) }, func(d, _, _ float64) float64 { return math.Log(d + 2.5) }},
		{"Exp", func(d, x, _ []float32) { kernel.Exp(d, 4, x) }, func(_, x, _ float64) float64 { return math.Exp(4 * x) }},
		{
			"Descend", func(d, x, _ []float32) { kernel.Descend(d, x, kernel.Update{Rate: 0.5, Decay: 0.1}) },
			func(d, x, _ float64) float64 { return d - 0.5*(x+0.1*d) },
		},
	}
	kerneltest.EachFamily(t, func(t *testing.T) {
		r := newRand()
		for _, n := range lengths {
			for _, c := range cases {
				dst, x, y := draws(t, r, n, -2, 2), draws(t, r, n, -2, 2), draws(t, r, n, -2, 2)
				old := slices.Clone(dst)
				c.run(dst, x, y)
				for i := range dst {
					near(t, c.name, dst[i], c.want(float64(old[i]), float64(x[i]), float64(y[i])), 1e-6)
				}
			}
			x, y, want := draws(t, r, n, 0, 2), draws(t, r, n, 0, 2), 0.0
			for i := range x {
				want += float64(x[i]) * float64(y[i])
			}
			near(t, "Dot", float32(kernel.Dot(x, y)), want, 1e-6)
		}
	})
}

func TestAddWeightedIsAxpyForEach(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		r := newRand()
		for count, n := range lengths {
			got, weights, rows := draws(t, r, n, -2, 2), draws(t, r, count, -2, 2), draws(t, r, max(count*(n+3)-3, 0), -2, 2)
			want := slices.Clone(got)
			kernel.AddWeighted(got, weights, rows, n+3)
			for i, weight := range weights {
				kernel.Axpy(want, weight, rows[i*(n+3):][:n])
			}
			for i := range want {
				near(t, "sum", got[i], float64(want[i]), 1e-5)
			}
		}
	})
}

func TestClampRepairsNaN(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		x := []float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1))}
		if kernel.Clamp(x, -1, 2); !slices.Equal(x, []float32{-1, 2, -1}) {
			t.Errorf("got %v", x)
		}
	})
}

func TestAdamFollowsKingmaAndBa(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		const n = 75
		r := newRand()
		w, m, v := draws(t, r, n, -1, 1), fenced(t, n), fenced(t, n)
		var exactW, exactM, exactV [n]float64
		for i := range w {
			exactW[i] = float64(w[i])
		}
		u := kernel.AdamUpdate{Update: kernel.Update{Rate: 0.01, Decay: 0.1}, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-3}
		for u.Step = 1; u.Step <= 5; u.Step++ {
			g := draws(t, r, n, -0.1, 0.1)
			kernel.Adam(w, g, m, v, u)
			for i := range w {
				exactM[i] = 0.9*exactM[i] + 0.1*float64(g[i])
				exactV[i] = 0.99*exactV[i] + 0.01*float64(g[i]*g[i])
				mean, square := exactM[i]/(1-math.Pow(0.9, float64(u.Step))), exactV[i]/(1-math.Pow(0.99, float64(u.Step)))
				exactW[i] -= 0.01 * (mean/(math.Sqrt(square)+1e-3) + 0.1*exactW[i])
				near(t, "weight", w[i], exactW[i], 1e-6)
			}
		}
	})
}

func TestKeepZerosMasksWeights(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		for _, keep := range []bool{false, true} {
			u, g := kernel.Update{Rate: 0.1, KeepZeros: keep}, []float32{1, 1}
			plain, adaptive := []float32{0, 1e-9}, []float32{0, 1e-9}
			kernel.Descend(plain, g, u)
			kernel.Adam(adaptive, g, make([]float32, 2), make([]float32, 2), kernel.AdamUpdate{Update: u, Step: 1})
			for _, w := range [][]float32{plain, adaptive} {
				if (w[0] == 0) != keep || w[1] > -0.09 {
					t.Errorf("KeepZeros %v gave %v", keep, w)
				}
			}
		}
	})
}

func TestDecayingStateNeverTurnsDenormal(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		x, velocity, m, v, zero := []float32{0}, []float32{1}, []float32{1}, []float32{1}, []float32{0}
		for range 200 {
			kernel.ParticleStep(x, zero, velocity, zero, zero, 0, kernel.Swarm{Inertia: 0.5, MaxVelocity: 1, Lo: -1, Hi: 1})
			kernel.Adam(x, zero, m, v, kernel.AdamUpdate{Beta1: 0.5, Beta2: 0.5, Step: 1})
			for _, value := range []float32{velocity[0], m[0], v[0]} {
				if value != 0 && value < 0x1p-126 {
					t.Fatalf("velocity %g, moments %g and %g", velocity[0], m[0], v[0])
				}
			}
		}
	})
}
