package anomaly

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// calibrateChecks puts the parts on one scale, and gives each check the tail of its values on fresh rows.
func calibrateChecks(d *model.Detector, values kernel.Matrix) {
	const leastSpread, mostPassed, rowsPerPassed, manyChecks = 0.05, 2, 250, 8
	passed := min(mostPassed, values.Cols/rowsPerPassed)
	if len(d.Checks) >= manyChecks { // A fresh row would top one of them far too often.
		passed = mostPassed
	}
	for part := range d.Parts {
		switch d.Parts[part].(type) {
		case *model.Classifier, *model.Forest, *model.Discriminator: // Log odds have a scale of their own.
			continue
		}
		sorted := slices.Sorted(slices.Values(values.Row(part)))
		spread := max(sorted[len(sorted)*9/10]-sorted[len(sorted)/2], leastSpread)
		for _, c := range d.Checks {
			c.Weights[part] /= spread
		}
	}
	sums := make([]float32, values.Cols)
	for i := range d.Checks {
		for row := range sums {
			sums[row] = checkValue(&d.Checks[i], &values, row)
		}
		d.Checks[i].Tail = newSmoothTail(sums, passed)
	}
}

// withoutOutliers drops the rows whose value in some part lies far beyond the tail that the
// others foretell. Among a few dozen rows, one blank frame would else make the next look common.
func withoutOutliers(values kernel.Matrix) kernel.Matrix {
	// Rows with an exponential tail lose one of theirs in about e^−margin of all runs.
	const fewestRows, leastRank, rowsPerRank, margin = 8, 3, 40, 5
	rank, outlying := max(leastRank, values.Cols/rowsPerRank), make([]bool, values.Cols)
	for part := 0; part < values.Rows-1 && values.Cols >= fewestRows; part++ {
		sorted := slices.Sorted(slices.Values(values.Row(part)))
		fence := float64(sorted[len(sorted)-rank]) + max(findDecay(sorted), leastDecay)*(math.Log(float64(rank))+margin)
		for row, value := range values.Row(part) {
			outlying[row] = outlying[row] || float64(value) > fence
		}
	}
	var kept []kernel.Matrix
	for row, out := range outlying {
		if !out {
			kept = append(kept, values.ColRange(row, row+1))
		}
	}
	if 2*len(kept) < values.Cols { // Then they are not the exception.
		return values
	}
	return joinValues(kept)
}

// A span is the rows from first up to end.
type span struct{ first, end int }

// Periods is the number of stretches of time that calibration rows of the source [model.Periods] come from.
const Periods = 25

// findEpisode returns the run of rows, if any, about a period long, in which a part's values are far
// higher than in all others. That was a change of regime or an incident, and would set the threshold alone.
func findEpisode(values kernel.Matrix) (episode span) {
	const quantile, leastShare, leastRows = 0.99, 0.25, 3
	length := values.Cols/Periods + 1
	most := max(leastRows, int(leastShare*float64(length))) - 1
	for part := 0; part < values.Rows && length >= leastRows; part++ {
		row := values.Row(part)
		run, _ := fullestRun(row, length, slices.Sorted(slices.Values(row))[len(row)-1-length])
		others := slices.Sorted(slices.Values(slices.Concat(row[:run.first], row[run.end:])))
		high := others[int(quantile*float64(len(others)))]
		if run, above := fullestRun(row, length, high+(high-others[len(others)/2])/2); above > most {
			episode, most = run, above
		}
	}
	return episode
}

// fullestRun returns the run of a length that has the most values above limit, and their number.
func fullestRun(values []float32, length int, limit float32) (run span, most int) {
	above := 0
	for i, value := range values {
		if value > limit {
			above++
		}
		if i >= length && values[i-length] > limit {
			above--
		}
		if above > most {
			run, most = span{max(0, i+1-length), i + 1}, above
		}
	}
	return run, most
}

func without(values kernel.Matrix, s span) kernel.Matrix {
	return joinValues([]kernel.Matrix{values.ColRange(0, s.first), values.ColRange(s.end, values.Cols)})
}
