package report

import (
	"math"
	"slices"
)

// traceIntervals is about two for each point of a figure's width.
const traceIntervals = 720

// A trace holds the lowest and highest of some values in each interval of time. The
// intervals double in length whenever a row lies beyond the last, so its size is fixed.
type trace struct {
	start, step float64
	// low and high have the intervals of each value. An empty one has low above high.
	low, high [][]float32
	used      int
}

func newTrace(values int, start, step float64) *trace {
	t := &trace{start: start, step: step}
	for range values {
		t.low = append(t.low, slices.Repeat([]float32{math.MaxFloat32}, traceIntervals))
		t.high = append(t.high, slices.Repeat([]float32{-math.MaxFloat32}, traceIntervals))
	}
	return t
}

// add takes in the values of a row, with NaN for a missing one.
func (t *trace) add(at float64, values []float32) {
	for (at-t.start)/t.step >= traceIntervals {
		t.halve()
	}
	interval := int(max(0, at-t.start) / t.step)
	t.used = max(t.used, interval+1)
	for i, v := range values {
		if v < t.low[i][interval] {
			t.low[i][interval] = v
		}
		if v > t.high[i][interval] {
			t.high[i][interval] = v
		}
	}
}

func (t *trace) halve() {
	t.step, t.used = 2*t.step, (t.used+1)/2
	for value, low := range t.low {
		high := t.high[value]
		for i := range traceIntervals {
			if 2*i < traceIntervals {
				low[i], high[i] = min(low[2*i], low[2*i+1]), max(high[2*i], high[2*i+1])
			} else {
				low[i], high[i] = math.MaxFloat32, -math.MaxFloat32
			}
		}
	}
}

// ranges returns one value's intervals as convert gives them, with NaN for an empty one.
func (t *trace) ranges(value int, convert func(float64) float64) (low, high []float64) {
	low, high = slices.Repeat([]float64{math.NaN()}, t.used), slices.Repeat([]float64{math.NaN()}, t.used)
	for i := range t.used {
		if t.low[value][i] <= t.high[value][i] {
			low[i], high[i] = convert(float64(t.low[value][i])), convert(float64(t.high[value][i]))
		}
	}
	return low, high
}
