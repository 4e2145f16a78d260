package series

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestAHistorysWindowsAreMeansOfTheLatestRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps, span := rapid.IntRange(1, 4).Draw(t, "steps"), rapid.IntRange(1, 5).Draw(t, "span")
		h, window := newHistory(2, steps*span), make([]float32, 2*steps)
		var kept []float32
		for _, v := range rapid.SliceOfN(rapid.IntRange(-20, 20), 1, 80).Draw(t, "values") {
			if v == 20 {
				h.reset()
				kept = nil
			}
			h.push([]float32{float32(v), -float32(v)})
			kept = append(kept, float32(v))
			h.window(window, span, []float32{0, 0})
			want := make([]float64, steps)
			for back := range min(len(kept), steps*span) {
				want[back/span] += float64(kept[len(kept)-1-back]) / float64(span)
			}
			for step, mean := range want {
				if math.Abs(float64(window[2*step])-mean) > 1e-5 || window[2*step+1] != -window[2*step] {
					t.Fatalf("after %v the window is %v, not %v", kept, window, want)
				}
			}
		}
	})
}
