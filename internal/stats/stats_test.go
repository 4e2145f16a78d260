package stats

import (
	"encoding/json"
	"math"
	"math/bits"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-9*math.Abs(want) }

func TestRankSumEqualsSciPy(t *testing.T) {
	text, err := os.ReadFile("testdata/scipy_cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		A, B []float64
		P    float64
	}
	if err := json.Unmarshal(text, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range cases {
		if got := RankSum(c.A, c.B); !near(got, c.P) {
			t.Errorf("RankSum(%v, %v) = %v, SciPy gives %v", c.A, c.B, got, c.P)
		}
	}
}

// exhaustive tries every way of dealing the pooled values into two samples.
func exhaustive(a, b []float64) float64 {
	pool := append(append([]float64{}, a...), b...)
	observed := ChanceBelow(a, b)
	var below, above, total float64
	for mask := range uint(1) << len(pool) {
		if bits.OnesCount(mask) != len(a) {
			continue
		}
		var sides [2][]float64
		for i, v := range pool {
			sides[mask>>i&1] = append(sides[mask>>i&1], v)
		}
		chance := ChanceBelow(sides[1], sides[0])
		total++
		if chance <= observed {
			below++
		}
		if chance >= observed {
			above++
		}
	}
	return min(1, 2*min(below, above)/total)
}

func TestRankSumEqualsEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.Map(rapid.IntRange(0, rapid.IntRange(0, 8).Draw(t, "levels")), func(i int) float64 { return float64(i) })
		a, b := rapid.SliceOfN(value, 1, 6).Draw(t, "a"), rapid.SliceOfN(value, 1, 6).Draw(t, "b")
		if got, want := RankSum(a, b), exhaustive(a, b); !near(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestRankSumAtItsExtremes(t *testing.T) {
	for _, n := range []int{1, 3, 10, 50} {
		low, high, same := make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range n {
			low[i], high[i] = float64(i), float64(n+i)
		}
		if got, want := RankSum(high, low), SmallestP(n, n); !near(got, want) {
			t.Errorf("%d a side, separated: got %v, want %v", n, got, want)
		}
		if got := RankSum(same, same); got != 1 {
			t.Errorf("%d a side, all equal: got %v", n, got)
		}
	}
	if got := SmallestP(10, 10); math.Abs(got-1.083e-5) > 5e-9 {
		t.Errorf("SmallestP(10, 10) = %v", got)
	}
}

func TestHolm(t *testing.T) {
	got := Holm([]float64{0.01, 0.04, 0.03, 0.005, 0.6})
	for i, want := range []float64{0.04, 0.09, 0.09, 0.025, 0.6} {
		if !near(got[i], want) {
			t.Errorf("p %d: got %v, want %v", i, got[i], want)
		}
	}
}

func TestSummarize(t *testing.T) {
	got := Summarize([]float64{4, 1, 9, 2})
	// Student's t for three degrees of freedom is 3.182446305, and the variance 38/3.
	half := 3.182446305284263 * math.Sqrt(38.0/3/4)
	if got.Min != 1 || got.Max != 9 || got.Median != 3 || !near(got.Mean, 4) || !near(got.Low, 4-half) || !near(got.High, 4+half) {
		t.Errorf("got %+v", got)
	}
	if got, want := Summarize([]float64{7}), (Summary{7, 7, 7, 7, 7, 7}); got != want {
		t.Errorf("one value: got %+v", got)
	}
}

func TestChanceBelow(t *testing.T) {
	if got := ChanceBelow([]float64{1, 2}, []float64{2, 3}); got != 3.5/4 {
		t.Errorf("got %v", got)
	}
}

func TestSign(t *testing.T) {
	for _, c := range []struct {
		sample []float64
		want   float64
	}{
		{[]float64{1, 2, 3, 4, 5, 6}, 2.0 / 64},
		{[]float64{-1, -2, -3, -4, -5, 6, 0}, 2 * 7.0 / 64},
		{[]float64{0, 0}, 1},
	} {
		if got := Sign(c.sample, 0); !near(got, c.want) {
			t.Errorf("Sign(%v) = %v, want %v", c.sample, got, c.want)
		}
	}
}
