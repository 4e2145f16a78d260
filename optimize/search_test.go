package optimize

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
)

func squares(_ int, x []float32) float64 { return kernel.Dot(x, x) }

func newSearch(t testing.TB, m Method, p Problem) *Search {
	t.Helper()
	s, err := NewSearch(m, p)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestRefusals(t *testing.T) {
	nan := float32(math.NaN())
	for want, p := range map[string]Problem{
		"positive Dimension":           {},
		"the start has 1":              {Dimension: 2, Start: []float32{1}},
		"is not below":                 {Dimension: 2, Lower: 1, Upper: 1},
		"bound NaN":                    {Dimension: 2, Lower: nan, Upper: 1},
		"coordinate 1 of the start":    {Start: []float32{0, nan}},
		"bounds for 1 coordinates":     {Dimension: 2, Bounds: []Interval{{0, 1}}},
		"coordinate 1 has the bounds":  {Bounds: []Interval{{0, 1}, {1, 0}}},
		"[0, +Inf], which must":        {Bounds: []Interval{{0, float32(math.Inf(1))}}},
		"outside the bounds [2, 3]":    {Start: []float32{0}, Bounds: []Interval{{2, 3}}},
		"at least 2, not 1":            {Dimension: 2, Population: 1},
		"at least 2, not -4":           {Dimension: 2, Population: -4},
		`no setting "alfa"`:            {Dimension: 2, Settings: map[string]float64{"alfa": 1}},
		"elites must be a whole":       {Dimension: 2, Settings: map[string]float64{"elites": 1.5}},
		"alpha must be between":        {Dimension: 2, Settings: map[string]float64{"alpha": -1}},
		"alpha must be a finite":       {Dimension: 2, Settings: map[string]float64{"alpha": math.NaN()}},
		"needs about 8.0 PB of memory": {Dimension: 1e8, Population: 1e7},
		"lower the population":         {Dimension: math.MaxInt, Population: math.MaxInt},
	} {
		if _, err := NewSearch(GA(), p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestTell(t *testing.T) {
	s := newSearch(t, PSO(), Problem{Dimension: 2, Population: 3})
	if s.Ask(0); s.Tell([]float64{1, 2, 3}) == nil || s.Save(io.Discard) == nil {
		t.Error("a half-asked generation was told or saved")
	}
	first, _ := slices.Clone(s.Ask(1)), s.Ask(2)
	if s.Tell([]float64{1, 2}) == nil {
		t.Error("two losses were taken for three candidates")
	}
	if err := s.Tell([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}); !errors.Is(err, ErrNoFiniteLoss) {
		t.Errorf("a first generation without a finite loss gave %v", err)
	}
	if err := s.Tell([]float64{math.Inf(-1), 7, 7}); err != nil {
		t.Fatal(err)
	}
	if err := s.Step(func(int, []float32) float64 { return 7 }); err != nil {
		t.Fatal(err)
	}
	if x, loss := s.Best(); loss != 7 || !slices.Equal(x, first) || s.Evaluations() != 6 {
		t.Errorf("best %v with loss %v after %d evaluations; want the earliest of the equals, %v", x, loss, s.Evaluations(), first)
	}
}

func TestRestoreRefusesOtherStates(t *testing.T) {
	p := Problem{Dimension: 3, Population: 4}
	var saved bytes.Buffer
	if err := newSearch(t, DE(), p).Save(&saved); err != nil {
		t.Fatal(err)
	}
	state := saved.Bytes()
	for cut := range state {
		if newSearch(t, DE(), p).Restore(bytes.NewReader(state[:cut])) == nil {
			t.Fatalf("a state cut at byte %d was restored", cut)
		}
		damaged := slices.Clone(state)
		if damaged[cut]++; newSearch(t, DE(), p).Restore(bytes.NewReader(damaged)) == nil {
			t.Fatalf("a state damaged at byte %d was restored", cut)
		}
	}
	for _, other := range []*Search{
		newSearch(t, GA(), p),
		newSearch(t, DE(), Problem{Dimension: 2, Population: 4}),
		newSearch(t, DE(), Problem{Dimension: 3, Population: 4, Seed: 1}),
	} {
		if other.Restore(bytes.NewReader(state)) == nil {
			t.Errorf("%s restored another's state", other.identity())
		}
	}
	state[0]++
	if err := newSearch(t, DE(), p).Restore(bytes.NewReader(state)); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a newer state gave %v", err)
	}
}

// Without allocation, memory stays flat over any number of generations.
func TestMemory(t *testing.T) {
	pool := parallel.NewPool(2)
	defer pool.Close()
	for _, m := range Methods() {
		p, err := m.Resolve(Problem{Dimension: 5000, Population: 30, Runner: pool})
		if err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s := newSearch(t, m, p)
		runtime.ReadMemStats(&after)
		if used, estimate := float64(after.TotalAlloc-before.TotalAlloc), float64(m.Memory(p)); math.Abs(used/estimate-1) > 0.05 {
			t.Errorf("%s allocated %v bytes, but estimated %v", m.Name, used, estimate)
		}
		if allocations := testing.AllocsPerRun(10, func() { err = s.Step(squares) }); allocations != 0 || err != nil {
			t.Errorf("%s allocates %v times a generation (%v)", m.Name, allocations, err)
		}
	}
}

func TestAnyAllowedSettingsKeepCandidatesFinite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := rapid.SampledFrom(Methods()).Draw(t, "method")
		bounds := rapid.SampledFrom([][2]float32{{0, 0}, {-1, 1}, {0, float32(math.Inf(1))}, {float32(math.Inf(-1)), -3}}).Draw(t, "bounds")
		p := Problem{Dimension: 3, Population: 6, Lower: bounds[0], Upper: bounds[1], Evaluations: 300, Settings: map[string]float64{}}
		for _, s := range m.Settings {
			p.Settings[s.Name] = rapid.SampledFrom([]float64{s.Min, s.Default, s.Max}).Draw(t, s.Name)
		}
		p, _ = m.Resolve(p)
		_, err := Minimize(context.Background(), m, p, func(x []float32) float64 {
			if !(p.Lower <= slices.Min(x) && slices.Max(x) <= p.Upper) {
				t.Fatalf("candidate %v", x)
			}
			return -kernel.Dot(x, x)
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestMinimize(t *testing.T) {
	loss := func(x []float32) float64 { return squares(0, x) }
	p := Problem{Dimension: 4, Population: 30, Evaluations: 100}
	one, err := Minimize(t.Context(), ES(), p, loss)
	if err != nil || one.Evaluations != 90 || one.Stop != BudgetSpent || one.Loss != loss(one.X) {
		t.Errorf("got %+v, %v; want 90 evaluations and the loss of X", one, err)
	}
	p.Threads = 3
	if three, err := Minimize(t.Context(), ES(), p, loss); err != nil || !slices.Equal(three.X, one.X) {
		t.Errorf("three threads found %v (%v), and one found %v", three.X, err, one.X)
	}
	ctx, cancel := context.WithCancel(t.Context())
	stopped, err := Minimize(ctx, ES(), p, func(x []float32) float64 { cancel(); return loss(x) })
	if !errors.Is(err, context.Canceled) || stopped.Evaluations != 30 || stopped.Stop != Cancelled || stopped.Loss != loss(stopped.X) {
		t.Errorf("after cancelling got %+v, %v; want the best of one generation", stopped, err)
	}
	p.Evaluations = 29
	if _, err := Minimize(t.Context(), ES(), p, loss); err == nil {
		t.Error("a budget below one generation was accepted")
	}
}

func TestKeepBest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		losses := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, 2, 3, math.Inf(1)}), 1, 12).Draw(t, "losses")
		n := rapid.IntRange(0, len(losses)).Draw(t, "n")
		h := scored{losses: slices.Clone(losses), order: make([]int, len(losses))}
		for i := range losses {
			h.genomes = append(h.genomes, []float32{float32(i)})
		}
		h.keepBest(n)
		first := len(losses) - n
		for i, kept := range h.genomes[first:] {
			k := int(kept[0])
			for _, dropped := range h.genomes[:first] {
				if d := int(dropped[0]); h.losses[first+i] != losses[k] || losses[d] < losses[k] || losses[d] == losses[k] && d <= k {
					t.Fatalf("kept %d over %d", k, d)
				}
			}
		}
	})
}

// BenchmarkGeneration times all but the scoring, at the size of Okada's network.
func BenchmarkGeneration(b *testing.B) {
	pool := parallel.NewPool(0)
	defer pool.Close()
	for _, m := range Methods() {
		b.Run(m.Name, func(b *testing.B) {
			s := newSearch(b, m, Problem{Dimension: 4192, Lower: -5, Upper: 5, Runner: pool})
			for b.Loop() {
				if err := s.Step(squares); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
