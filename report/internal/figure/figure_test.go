package figure

import (
	"bytes"
	"encoding/xml"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/plot"
	"pgregory.net/rapid"
)

func TestAnyValuesAndLabelsMakeValidSVG(t *testing.T) {
	value := rapid.OneOf(rapid.Float64Range(-10, 10), rapid.SampledFrom([]float64{0, 1, 1 + 1e-15, 1e-40, 1e38, math.NaN(), math.Inf(1)}))
	rapid.Check(t, func(t *rapid.T) {
		label, values := rapid.String().Draw(t, "label"), rapid.SliceOfN(value, 0, 4)
		s := Series{Name: label, X: values.Draw(t, "x"), Y: values.Draw(t, "y"), Low: values.Draw(t, "low"), High: values.Draw(t, "high")}
		axis := Axis{Label: label, LogFrom: rapid.SampledFrom([]float64{0, 5}).Draw(t, "log")}
		for name, f := range map[string]Figure{
			"lines":   Lines(axis, axis, []Series{s}),
			"scatter": Scatter(axis, axis, []Series{s}),
			"boxes":   Boxes(axis, []Series{s}),
			"bars":    Bars(Axis{}, slices.Repeat([]string{label}, len(s.X)), s.X),
			"grid":    Grid(Shape{2, 1, 3}, []Strip{{label, [][]float32{{1, -1, float32(math.NaN())}}}}),
		} {
			var svg bytes.Buffer
			if err := f.WriteSVG(&svg); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if err := xml.Unmarshal(svg.Bytes(), new(struct{})); err != nil || bytes.Contains(svg.Bytes(), []byte("NaN,")) {
				t.Fatalf("%s is invalid (%v):\n%s", name, err, &svg)
			}
		}
	})
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		ticks []plot.Tick
		want  []string
	}{
		{linearTicks(0, 1.03e6), []string{"0", "200k", "400k", "600k", "800k", "1M"}},
		{linearTicks(-0.12, 0.31), []string{"-0.1", "0", "0.1", "0.2", "0.3"}},
		{logTicks(0.015, 0.4), []string{"0.02", "0.05", "0.1", "0.2"}},
		{logTicks(0.9, 2e4), []string{"1", "10", "100", "1k", "10k"}},
	} {
		var got []string
		for _, tick := range c.ticks {
			got = append(got, tick.Label)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// No two series of one figure may differ in colour alone, or not at all.
func TestSeriesDifferBeyondColour(t *testing.T) {
	for i := range len(palette) * len(dashes) {
		for j := range i {
			sameColour, sameDashes := colorOf(i) == colorOf(j), slices.Equal(lineOf(i).Dashes, lineOf(j).Dashes)
			if sameDashes && (sameColour || i-j < len(dashes)) {
				t.Errorf("series %d and %d look alike", i, j)
			}
		}
	}
}

func TestALogarithmicAxisTakesAnySpan(t *testing.T) {
	for _, least := range []float64{1e-271, math.SmallestNonzeroFloat64} {
		if err := Boxes(Axis{LogFrom: 5}, []Series{{X: []float64{least, 1e38}}}).WriteSVG(new(bytes.Buffer)); err != nil {
			t.Error(err)
		}
	}
}
