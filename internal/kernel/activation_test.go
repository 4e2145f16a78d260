package kernel_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
)

func logistic(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

var activations = map[kernel.Activation]func(float64) float64{
	kernel.Linear:  func(z float64) float64 { return z },
	kernel.Sigmoid: logistic,
	kernel.Tanh:    math.Tanh,
	kernel.ReLU:    func(z float64) float64 { return max(z, 0) },
	kernel.SiLU:    func(z float64) float64 { return z * logistic(z) },
	kernel.Clip:    func(z float64) float64 { return min(max(z, 0), 1) },
	kernel.Step:    func(z float64) float64 { return math.Ceil(min(max(z, 0), 1)) },
}

func slope(f func(float64) float64, z float64) float64 { return (f(z+1e-6) - f(z-1e-6)) / 2e-6 }

func TestActivationsAndSlopes(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		for a, f := range activations {
			r := newRand()
			for _, n := range lengths {
				z, y, delta := draws(t, r, n, -8, 8), fenced(t, n), draws(t, r, n, -1, 1)
				copy(z, []float32{-1000, 1000, 90, -90})
				before, at, kept, alike := slices.Clone(delta), y, fenced(t, n), fenced(t, n)
				if copy(kept, z); a.KeepsSlopes() {
					at = kept
				}
				a.Forward(y, kept)
				if a.Apply(alike, z); !slices.Equal(y, alike) {
					t.Fatalf("%v gives other values in Forward than in Apply", a)
				}
				a.Backward(delta, at)
				for i := range z {
					near(t, fmt.Sprint(a, " of ", z[i]), y[i], f(float64(z[i])), 5e-7)
					near(t, fmt.Sprint(a, "'s slope at ", z[i]), delta[i], float64(before[i])*slope(f, float64(z[i])), 2e-6)
				}
			}
		}
	})
}

func lossOf(l kernel.Loss, a kernel.Activation, target float64) func(z float64) float64 {
	return func(z float64) float64 {
		miss := activations[a](z) - target
		switch l {
		case kernel.MSE:
			return miss * miss
		case kernel.MAE:
			return math.Abs(miss)
		default:
			return -target*math.Log(logistic(z)) - (1-target)*math.Log(logistic(-z))
		}
	}
}

func eachOutput(visit func(kernel.Activation, kernel.Loss)) {
	visit(kernel.Sigmoid, kernel.BCE)
	for a := range activations {
		visit(a, kernel.MSE)
		visit(a, kernel.MAE)
	}
}

func TestLossesAndTheirGradients(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		eachOutput(func(a kernel.Activation, l kernel.Loss) {
			r, what := newRand(), fmt.Sprint(l, " of ", a)
			for _, n := range append(lengths, kernel.SumBlock+5) {
				z, target, delta := draws(t, r, n, -6, 6), draws(t, r, n, 0, 1), fenced(t, n)
				copy(z, []float32{0.5, -50, 50})
				copy(delta, z)
				sum, sumWithDelta, want := l.Sum(a, z, target), l.SumAndDelta(a, delta, target, 0.5), 0.0
				for i := range min(n, 200) {
					near(t, "gradient of "+what, delta[i], 0.5*slope(lossOf(l, a, float64(target[i])), float64(z[i])), 5e-6)
				}
				for i := range z {
					want += lossOf(l, a, float64(target[i]))(float64(z[i]))
				}
				near(t, what, float32(sum), want, 5e-6)
				near(t, what+" with its gradient", float32(sumWithDelta), want, 5e-6)
			}
		})
	})
}

func TestChangeOfEachValuesLoss(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		eachOutput(func(a kernel.Activation, l kernel.Loss) {
			r := newRand()
			for _, n := range lengths {
				z, target, change := draws(t, r, n, -3, 3), draws(t, r, n, 0, 1), fenced(t, n)
				copy(change, z)
				l.Change(a, change, target, 0.5, 2)
				for i, at := range z {
					loss := lossOf(l, a, float64(target[i]))
					near(t, fmt.Sprint(l, " of ", a), change[i], 2*(loss(float64(at+0.5))-loss(float64(at-0.5))), 1e-5)
				}
			}
		})
	})
}

// A NaN that turned into a number would let a broken candidate win.
func TestNaNReachesTheLoss(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		eachOutput(func(a kernel.Activation, l kernel.Loss) {
			z := []float32{1, float32(math.NaN()), 2}
			if sum := l.Sum(a, z, make([]float32, 3)); !math.IsNaN(sum) && a != kernel.Step {
				t.Errorf("%v of %v: got %g", l, a, sum)
			}
		})
	})
}

func TestActivationDoesNotDependOnPosition(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		z := draws(t, newRand(), 101, -5, 5)
		for a := range activations {
			together, alone := make([]float32, len(z)), make([]float32, len(z))
			a.Apply(together, z)
			for i := range z {
				a.Apply(alone[i:i+1], z[i:i+1])
			}
			if !slices.Equal(together, alone) {
				t.Errorf("%v differs", a)
			}
		}
	})
}

func TestNamesRoundTrip(t *testing.T) {
	for a := range activations {
		var parsed kernel.Activation
		if name, _ := a.MarshalText(); parsed.UnmarshalText(name) != nil || parsed != a {
			t.Errorf("%v came back as %v", a, parsed)
		}
	}
	var l kernel.Loss
	if l.UnmarshalText([]byte("MAE")) != nil || l != kernel.MAE || l.UnmarshalText([]byte("huber")) == nil {
		t.Errorf("got %v, want mae accepted and huber refused", l)
	}
}
