package optimize

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// bowl is the squared distance from a point, with each coordinate in units of its width.
func bowl(centre []float32, bounds []Interval) func([]float32) float64 {
	return func(x []float32) (sum float64) {
		for i, b := range bounds {
			miss := (float64(x[i]) - float64(centre[i])) / cmp.Or(b.width(), 1)
			sum += miss * miss
		}
		return sum
	}
}

func TestMinimizeScalesToItsBounds(t *testing.T) {
	uneven := []Interval{{0, 1e-3}, {1e4, 1e6}, {-600, 600}, {7, 7}}
	for _, c := range []struct {
		p      Problem
		centre []float32
	}{
		{Problem{Dimension: 2, Lower: -600, Upper: 600}, []float32{420, 420}},
		{Problem{Lower: -600, Upper: 600, Start: []float32{-590, 600}}, []float32{420, -600}},
		{Problem{Dimension: 2, Lower: -1e-4, Upper: 1e-3}, []float32{9e-4, 1e-5}},
		{Problem{Bounds: uneven}, []float32{2e-4, 9e5, 420, 7}},
	} {
		bounds := c.p.Bounds
		if bounds == nil {
			bounds = slices.Repeat([]Interval{{c.p.Lower, c.p.Upper}}, len(c.centre))
		}
		c.p.Evaluations = 10_000
		for _, m := range Methods() {
			if result, err := Minimize(t.Context(), m, c.p, bowl(c.centre, bounds)); err != nil || math.Sqrt(result.Loss) > 2e-3 {
				t.Errorf("%s ended at %v, not at %v (%v)", m.Name, result.X, c.centre, err)
			}
		}
	}
}

func TestScalingLeavesGivenSettingsAndSearchesAlone(t *testing.T) {
	for _, c := range []struct {
		p        Problem
		velocity float64
	}{
		{Problem{Dimension: 1, Lower: -600, Upper: 600}, 0.05},
		{Problem{Dimension: 1, Lower: 0, Upper: float32(math.Inf(1)), scaleToBounds: true}, 0.05},
		{Problem{Bounds: []Interval{{-600, 600}}}, 24},
		{Problem{Bounds: []Interval{{-600, 600}}, Settings: map[string]float64{"velocity": 3}}, 3},
		{Problem{Bounds: []Interval{{-1e14, 1e14}}}, largestSetting},
	} {
		if p, err := PSO().Resolve(c.p); err != nil || p.Settings["velocity"] != c.velocity {
			t.Errorf("%+v has the velocity %v, want %v (%v)", c.p, p.Settings["velocity"], c.velocity, err)
		}
	}
}

func TestEachCoordinateKeepsItsBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, p := rapid.SampledFrom(Methods()).Draw(t, "method"), Problem{Population: 6}
		for range 3 {
			ends := rapid.SliceOfN(rapid.Float32Range(-1e6, 1e6), 3, 3).Draw(t, "lower, start and upper")
			slices.Sort(ends)
			p.Bounds, p.Start = append(p.Bounds, Interval{ends[0], ends[2]}), append(p.Start, ends[1])
		}
		unbroken, err := NewSearch(m, p)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(unbroken.Ask(0), p.Start) {
			t.Fatalf("the first candidate is %v, not the start", unbroken.Ask(0))
		}
		advance := func(s *Search) {
			for range 5 {
				err = cmp.Or(err, s.Step(func(_ int, x []float32) float64 {
					for i, b := range p.Bounds {
						if !(b.Lower <= x[i] && x[i] <= b.Upper) {
							t.Fatalf("candidate %v", x)
						}
					}
					return -squares(0, x)
				}))
			}
		}
		advance(unbroken)
		var saved bytes.Buffer
		resumed, _ := NewSearch(m, p)
		err = cmp.Or(err, unbroken.Save(&saved), resumed.Restore(&saved))
		advance(unbroken)
		advance(resumed)
		if err != nil || !slices.Equal(unbroken.Ask(1), resumed.Ask(1)) {
			t.Fatalf("the resumed search differs (%v)", err)
		}
	})
}

func TestFoldIsContinuousAndUndone(t *testing.T) {
	f := newFold(-1, 3, 0.1)
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Float32Range(-30, 30).Draw(t, "v")
		x := []float32{v, v + 1e-3}
		f.apply(x)
		again := make([]float32, 2)
		f.undo(again, x)
		f.apply(again)
		if x[0] < -1 || x[0] > 3 || math.Abs(float64(x[0]-x[1])) > 1.01e-3 || math.Abs(float64(again[0]-x[0])) > 1e-6 || -0.8 < v && v < 2.8 && x[0] != v {
			t.Fatalf("folded to %v, and after undoing to %v", x, again)
		}
	})
}
