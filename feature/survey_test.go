package feature

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/must"
)

func TestRunsOfNumbersAreSurveyedAsSingleCellsAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.OneOf(rapid.Float64Range(-3, 3), rapid.SampledFrom([]float64{0, 1, 2, 3, math.NaN(), 1e149, -1e151}))
		values := rapid.SliceOfN(cell, 2, 400).Draw(t, "values")
		table := must.Have(FromMatrix(values[:len(values)&^1], 2))
		if rapid.Bool().Draw(t, "selected") {
			table = table.Select(rapid.SliceOfN(rapid.IntRange(0, table.Len()-1), 1, 50).Draw(t, "rows"))
		}
		g, missing := table.grid(), newMarkers(nil, nil)
		for column, got := range surveyColumns(g, missing) {
			var want survey
			for row := range g.Len() {
				want.addOther(valueOf(g.Cell(row, column)), missing, row, float64(g.StoredRow(row)))
			}
			if got != want {
				t.Fatalf("column %d: got %+v, want %+v", column, got, want)
			}
		}
	})
}
