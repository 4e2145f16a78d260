package kernel_test

import (
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
	"github.com/evoae/evoae/internal/random"
)

// checkDistribution is the Kolmogorov–Smirnov test at the 0.1% level.
func checkDistribution(t *testing.T, what string, sample []float32, cdf func(float64) float64) {
	t.Helper()
	n := float64(len(sample))
	for i, x := range slices.Sorted(slices.Values(sample)) {
		if gap := math.Abs(cdf(float64(x)) - float64(i)/n); gap > 1.95/math.Sqrt(n) {
			t.Fatalf("%s: the distribution is off by %.4f at %g", what, gap, x)
		}
	}
}

func checkUncorrelated(t *testing.T, what string, x, y []float32) {
	t.Helper()
	if r := kernel.Dot(x, y) / math.Sqrt(kernel.Dot(x, x)*kernel.Dot(y, y)); math.Abs(r) > 4/math.Sqrt(float64(len(x))) {
		t.Errorf("%s: correlation %.4f", what, r)
	}
}

func uniformCDF(lo, hi float64) func(float64) float64 {
	return func(x float64) float64 { return (x - lo) / (hi - lo) }
}

func TestDrawsHaveTheirDistributions(t *testing.T) {
	n := 200_000
	if testing.Short() {
		n = 3000
	}
	key, zeros, ones := random.NewKey(0), make([]float32, n), slices.Repeat([]float32{1}, n)
	kerneltest.EachFamily(t, func(t *testing.T) {
		x, y := make([]float32, n), make([]float32, n)
		kernel.Uniform(x, key, -2, 6)
		checkDistribution(t, "Uniform", x, uniformCDF(-2, 6))
		kernel.Jitter(x, ones, key, 0.5, -9, 9)
		checkDistribution(t, "Jitter", x, uniformCDF(0.5, 1.5))
		kernel.Interpolate(x, ones, zeros, key, 0.25, -9, 9)
		checkDistribution(t, "Interpolate", x, uniformCDF(-0.25, 1.25))
		kernel.Blend(x, zeros, ones, key, 0.2)
		near(t, "Blend's share", float32(kernel.Dot(x, ones))/float32(n), 0.2, 1.6/math.Sqrt(float64(n)))

		kernel.Normal(x, key.With(1))
		kernel.Normal(y, key.With(2))
		checkDistribution(t, "Normal", x, func(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 })
		checkUncorrelated(t, "two keys", x, y)
		checkUncorrelated(t, "neighbours", x[1:], x[:n-1])

		// With both pulls at 1, a particle at rest moves by r1 + r2, which is triangular.
		kernel.ParticleStep(x, zeros, make([]float32, n), ones, ones, key, kernel.Swarm{Cognitive: 1, Social: 1, MaxVelocity: 9, Hi: 9})
		checkDistribution(t, "ParticleStep", x, func(s float64) float64 { return s*s/2 - math.Pow(max(s-1, 0), 2) })
	})
}

func TestParticleStepObeysItsLimits(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		x, v := []float32{0, 0, 0, 0.9, -0.9}, []float32{0.25, 4, -4, 1, -1}
		kernel.ParticleStep(x, x, v, x, x, 1, kernel.Swarm{Inertia: 0.5, Cognitive: 1, Social: 1, MaxVelocity: 0.5, Lo: -1, Hi: 1})
		if !slices.Equal(v, []float32{0.125, 0.5, -0.5, 0.5, -0.5}) || !slices.Equal(x, []float32{0.125, 0.5, -0.5, 1, -1}) {
			t.Errorf("position %v, velocity %v", x, v)
		}
	})
}

func TestDifferentialTrialCrossesLikeBlend(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		r := newRand()
		for _, n := range lengths {
			x, a, b, c, best := draws(t, r, n, -2, 2), draws(t, r, n, -2, 2), draws(t, r, n, -2, 2), draws(t, r, n, -2, 2), draws(t, r, n, -2, 2)
			got, want := fenced(t, n), make([]float32, n)
			kernel.DifferentialTrial(got, x, a, b, c, best, 1, kernel.Differential{Weight: 0.7, Greed: 0.2, Crossover: 0.6, Lo: -1, Hi: 1.5})
			for i := range want {
				want[i] = a[i] + 0.2*(best[i]-a[i]) + 0.7*(b[i]-c[i])
			}
			kernel.Blend(want, x, want, 1, 0.6)
			for i := range want {
				near(t, "trial", got[i], float64(min(max(want[i], -1), 1.5)), 1e-6)
			}
		}
	})
}

func TestFamiliesDrawAlike(t *testing.T) {
	key := random.NewKey(7)
	kernels := map[string]func(dst, x, y []float32){
		"Uniform":     func(dst, _, _ []float32) { kernel.Uniform(dst, key, -1, 3) },
		"Normal":      func(dst, _, _ []float32) { kernel.Normal(dst, key) },
		"Blend":       func(dst, x, y []float32) { kernel.Blend(dst, x, y, key, 0.4) },
		"Jitter":      func(dst, x, _ []float32) { kernel.Jitter(dst, x, key, 0.3, -0.9, 0.8) },
		"Interpolate": func(dst, x, y []float32) { kernel.Interpolate(dst, x, y, key, 0.5, -0.9, 0.8) },
		"ParticleStep": func(dst, x, y []float32) {
			kernel.ParticleStep(dst, dst, slices.Clone(y), x, y, key, kernel.Swarm{Inertia: 0.9, Cognitive: 0.3, Social: 0.7, MaxVelocity: 1, Lo: -1, Hi: 1})
		},
	}
	kerneltest.EachFamily(t, func(t *testing.T) {
		r := newRand()
		for _, n := range lengths {
			for name, draw := range kernels {
				got, x, y := draws(t, r, n, -1, 1), draws(t, r, n, -1, 1), draws(t, r, n, -1, 1)
				want := slices.Clone(got)
				draw(got, x, y)
				restore := kernel.Use("portable")
				draw(want, x, y)
				restore()
				for i := range got {
					near(t, name, got[i], float64(want[i]), 3e-6)
				}
			}
		}
	})
}
