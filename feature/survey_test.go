package feature

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel/kerneltest"
	"github.com/evoae/evoae/internal/must"
)

func TestRunsOfNumbersAreSurveyedAsSingleCellsAre(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			rows, width := rapid.IntRange(1, 900).Draw(t, "rows"), rapid.IntRange(1, 19).Draw(t, "width")
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			kinds := []func(row int) float64{
				func(int) float64 { return float64(random.IntN(5)) },
				func(row int) float64 { return float64(row % 100) },
				func(int) float64 { return 7 },
				func(int) float64 { return random.NormFloat64() },
				func(int) float64 {
					return []float64{2.5, math.NaN(), 1e149, -1e151, float64(random.IntN(9))}[min(4, random.IntN(400))]
				},
			}
			first, doubles := random.IntN(len(kinds)), make([]float64, rows*width)
			singles, bytes := make([]float32, len(doubles)), make([]uint8, len(doubles))
			for i := range doubles {
				doubles[i] = kinds[(first+i%width)%len(kinds)](i / width)
				singles[i], bytes[i] = float32(max(-1e30, min(doubles[i], 1e30))), uint8(int(doubles[i]))
			}
			var chosen []int
			for row := range rows {
				if row == 0 || random.IntN(50) > 0 {
					chosen = append(chosen, row)
				}
			}
			all := must.Have(FromMatrix(doubles, width))
			for _, table := range []*Table{all, all.Select(chosen), must.Have(FromMatrix(singles, width)), must.Have(FromMatrix(bytes, width))} {
				g, missing, want := table.grid(), newMarkers(nil, nil), make([]survey, width)
				for i := range g.Len() * width {
					row := i / width
					want[i%width].addOther(valueOf(g.Cell(row, i%width)), missing, row, float64(g.Place(row)))
				}
				if got := slices.Concat(surveyRange(g, 0, width/3, missing), surveyRange(g, width/3, width, missing)); !slices.Equal(got, want) {
					t.Fatalf("got %+v, want %+v", got, want)
				}
			}
		})
	})
}
