package kernel_test

import (
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
)

func TestColumnMinimaFindTheFirstAmongEquals(t *testing.T) {
	infinity := float32(math.Inf(1))
	choices := []float32{float32(math.NaN()), infinity, -2, -1, 0, 1, 2, 3}
	kerneltest.EachFamily(t, func(t *testing.T) {
		r := newRand()
		for cols := 1; cols < 90; cols++ {
			rows := 1 + r.IntN(14)
			data := fenced(t, rows*cols)
			for i := range data {
				data[i] = choices[r.IntN(len(choices))]
			}
			for _, m := range []kernel.Matrix{kernel.View(data, rows, cols), kernel.View(data, cols, rows).T()} {
				least, places := fenced(t, cols), fenced(t, cols)
				kernel.ColumnMinima(least, places, m)
				for j := range cols {
					column := make([]float32, rows)
					for i := range column {
						if column[i] = m.At(i, j); math.IsNaN(float64(column[i])) {
							column[i] = infinity
						}
					}
					if want := slices.Min(column); least[j] != want || int(places[j]) != slices.Index(column, want) {
						t.Fatalf("got %v at %v in %v", least[j], places[j], column)
					}
				}
			}
		}
	})
}
