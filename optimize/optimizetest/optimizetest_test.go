package optimizetest

import (
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/evoae/evoae/optimize"
)

// faulty wraps a sound optimiser, with any of its methods replaced.
type faulty struct {
	optimize.Optimizer
	ask       func(x []float32) []float32
	tell      func(losses []float64)
	stateless bool
}

func (f faulty) Ask(i int) []float32 {
	if f.ask != nil {
		return f.ask(f.Optimizer.Ask(i))
	}
	return f.Optimizer.Ask(i)
}

func (f faulty) Tell(losses []float64) {
	if f.tell != nil {
		f.tell(losses)
	}
	f.Optimizer.Tell(losses)
}

func (f faulty) State() []any {
	if f.stateless {
		return nil
	}
	return f.Optimizer.State()
}

func TestEachRuleCatchesItsFault(t *testing.T) {
	faults := map[string]func(p optimize.Problem) faulty{
		"improves": func(optimize.Problem) faulty { return faulty{tell: func(losses []float64) { clear(losses) }} },
		"follows its seed alone": func(optimize.Problem) faulty {
			var calls atomic.Int32
			return faulty{ask: func(x []float32) []float32 { x[0] = float32(calls.Add(1) % 4); return x }}
		},
		"resumes": func(optimize.Problem) faulty { return faulty{stateless: true} },
		"stays finite and in bounds": func(p optimize.Problem) faulty {
			return faulty{ask: func(x []float32) []float32 { x[0] = p.Upper + 1; return x }}
		},
		"ranks bad losses last": func(optimize.Problem) faulty {
			return faulty{tell: func(losses []float64) {
				for i, loss := range losses {
					if math.IsInf(loss, 1) {
						losses[i] = 0
					}
				}
			}}
		},
		"scores the start": func(optimize.Problem) faulty {
			return faulty{ask: func(x []float32) []float32 { x[0] = 0; return x }}
		},
		"takes small and odd sizes": func(optimize.Problem) faulty {
			return faulty{ask: func(x []float32) []float32 { return x[:len(x)&^1] }}
		},
	}
	for _, rule := range rules {
		m := optimize.ES()
		m.New = func(p optimize.Problem) (optimize.Optimizer, error) {
			f := faults[rule.name](p)
			var err error
			f.Optimizer, err = optimize.ES().New(p)
			return f, err
		}
		if rule.check(m) == nil {
			t.Errorf("the rule %q passed a method that breaks it", rule.name)
		}
	}
}

func TestMereSamplingDoesNotImprove(t *testing.T) {
	m := optimize.GA() // which then draws every gene afresh
	m.Defaults = func(int, float64) optimize.Defaults {
		return optimize.Defaults{Settings: map[string]float64{"mutation": 1, "spread": 2, "mutation-spread": 1}}
	}
	if err := beatsChance(m, Ellipsoid().Loss); err == nil || !strings.Contains(err.Error(), "without being told") {
		t.Errorf("got %v, want the comparison with chance to fail", err)
	}
}

func TestRotationKeepsLengthsAndMixesAxes(t *testing.T) {
	x, rotation := []float32{0, 0.5, 3}, Rotation(3)
	if got := Rotated(Sphere(), rotation).Loss(x); math.Abs(got-5.25) > 1e-5 {
		t.Errorf("the rotated sphere is %v, want 5.25", got)
	}
	if got, plain := Rotated(Ellipsoid(), rotation).Loss(x), Ellipsoid().Loss(x); math.Abs(got/plain-1) < 0.1 {
		t.Errorf("the ellipsoid is %v, and rotated %v", plain, got)
	}
}

func TestFunctionValues(t *testing.T) {
	for _, c := range []struct {
		f    Function
		want float64
	}{{Sphere(), 5.25}, {Ellipsoid(), 1 + 250 + 4e6}, {Rosenbrock(), 26 + 756.5}, {Rastrigin(), 25.25}} {
		if got := c.f.Loss([]float32{0, 0.5, 3}); math.Abs(got-c.want) > 1e-9*c.want {
			t.Errorf("%s is %v, want %v", c.f.Name, got, c.want)
		}
		if got := c.f.Loss([]float32{1, 1, 1}); got != 0 {
			t.Errorf("%s is %v at its minimum", c.f.Name, got)
		}
	}
}
