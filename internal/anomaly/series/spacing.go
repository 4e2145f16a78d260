package series

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
)

// EvenlySpaced returns the date column by which a table's first rows are evenly spaced, or "".
func EvenlySpaced(schema *feature.Schema, t *feature.Table) string {
	const fewestRows, sampleRows, tolerance, share = 48, 500, 0.1, 0.8
	nameOf := func(kind feature.Kind) string {
		if i := slices.IndexFunc(schema.Columns, func(c feature.Column) bool { return c.Kind == kind }); i >= 0 && slices.Contains(t.Names(), schema.Columns[i].Name) {
			return schema.Columns[i].Name
		}
		return ""
	}
	s := &model.Series{Clock: &model.Clock{Date: nameOf(feature.Date), Time: nameOf(feature.Clock)}}
	if s.Clock.Date == "" || t.Len() < fewestRows {
		return ""
	}
	names, steps := t.Names(), make([]float64, min(t.Len(), sampleRows)-1)
	instant := func(row int) float64 {
		return ReadKey(s, func(column string) string { return t.Text(row, slices.Index(names, column)) }).Instant
	}
	for _, s.Clock.MonthFirst = range []bool{false, true} {
		for row := range steps {
			steps[row] = math.Abs(instant(row+1) - instant(row))
		}
		usual, even := slices.Sorted(slices.Values(steps))[len(steps)/2], 0.0
		for _, step := range steps {
			if math.Abs(step-usual) < tolerance*usual {
				even++
			}
		}
		if even >= share*float64(len(steps)) {
			return s.Clock.Date
		}
	}
	return ""
}
