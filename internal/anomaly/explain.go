package anomaly

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
)

// Blame is a column that makes a row unusual.
type Blame struct {
	Input int
	// Expected is the scaled row in which the column, and those blamed before
	// it, hold what the model expects from the other columns.
	Expected []float32
	// Excess is how much that lowers the score.
	Excess float64
}

const (
	// A term stands out at this much above its typical value: for a number, an
	// error some seven times the usual size.
	notableExcess = 3
	// leastGain is how much a column after the first must lower the score.
	leastGain = 1
	// A difference below this share of its column's range is no reason, unless an anomaly model flags the row.
	slightShare = 0.03
	// maxSuspects is the number of columns that are tried for each blame.
	maxSuspects = 4
)

// Explain lists up to most columns for each row that is flagged or has a column
// that stands out.
//
// One wrong value also raises the terms of the columns that are inferred from
// it. So the blame goes to the column whose repair lowers the score most, and
// the next is sought in the repaired row.
func Explain(b *Batch, most int, flagged func(row int) bool) [][]Blame {
	blames := make([][]Blame, len(b.Scores))
	origins := make([]int, len(b.Scores)) // the row of b that each row of current stands for
	for i := range origins {
		origins[i] = i
	}
	current := b
	for round := 0; round < most && len(origins) > 0; round++ {
		var rows, inputs []int // of each trial
		for row, origin := range origins {
			for _, input := range suspects(current.Excesses(row), blames[origin], round == 0 && flagged(origin)) {
				rows, inputs = append(rows, row), append(inputs, input)
			}
		}
		repaired := repair(current, rows, inputs)
		for i, row := range rows {
			if isTrivial(current, row, inputs[i], repaired.rows.Row(i), flagged(origins[row])) {
				repaired.Scores[i] = math.MaxFloat32
			}
		}
		var kept, keptOrigins []int
		for _, best := range bestTrials(rows, repaired.Scores) {
			origin := origins[rows[best]]
			if gain := current.Scores[rows[best]] - repaired.Scores[best]; gain > leastGain*float32(min(round, 1)) {
				blames[origin] = append(blames[origin], Blame{inputs[best], slices.Clone(repaired.rows.Row(best)), float64(gain)})
				kept, keptOrigins = append(kept, best), append(keptOrigins, origin)
			}
		}
		if current != b {
			current.Release()
		}
		current, origins = b.scorer.gather(model.Sample{Matrix: repaired.rows, Rows: kept}, 0, len(kept)), keptOrigins
		current.score(current.rows)
		repaired.Release()
	}
	if current != b {
		current.Release()
	}
	return blames
}

// suspects returns the columns with the largest excesses among those not yet
// blamed, if one of them stands out or must is true.
func suspects(excesses []float32, blamed []Blame, must bool) (inputs []int) {
	for _, blame := range blamed {
		excesses[blame.Input] = 0
	}
	highest := slices.Max(excesses)
	if !(highest >= notableExcess) && !must {
		return nil
	}
	for input, excess := range excesses {
		if excess > 0 || excess == highest {
			inputs = append(inputs, input)
		}
	}
	slices.SortStableFunc(inputs, func(x, y int) int { return cmp.Compare(excesses[y], excesses[x]) })
	return inputs[:min(len(inputs), maxSuspects)]
}

// isTrivial reports whether a column's expected value is too near the seen one to be
// worth a word. A close fit makes even a slight error stand out in the score.
func isTrivial(b *Batch, row, input int, expected []float32, flagged bool) bool {
	if b.HasGap(row, input) {
		return false
	}
	m := b.scorer.model
	c := &m.Schema.Inputs()[input]
	seen, least := c.Raw(b.rows.Row(row)), 0.0
	if c.Kind != feature.Number || c.Whole && math.Abs(seen-math.Round(seen)) < 0.01 {
		least = 0.5
	}
	if c.Kind == feature.Number && (!flagged || m.Training.Task != "anomaly") {
		least = max(least, slightShare*float64(m.Calibration.High[c.Start]-m.Calibration.Low[c.Start])*c.Scale)
	}
	return math.Abs(seen-c.Raw(expected)) < least
}

// bestTrials returns the index of each row's trial with the lowest score.
func bestTrials(rows []int, scores []float32) (best []int) {
	for i, row := range rows {
		if i == 0 || row != rows[i-1] {
			best = append(best, i)
		} else if last := &best[len(best)-1]; scores[i] < scores[*last] {
			*last = i
		}
	}
	return best
}

// repair returns a scored batch of some rows of b, each with one column replaced
// by its expected value. The guess starts from the training mean, since a plain
// reconstruction leans towards the value in doubt.
func repair(b *Batch, rows, inputs []int) *Batch {
	columns := b.scorer.model.Schema.Inputs()
	repaired := b.scorer.gather(model.Sample{Matrix: b.rows, Rows: rows}, 0, len(rows))
	x := repaired.rows
	x.Gaps = slices.DeleteFunc(x.Gaps, func(g feature.Gap) bool { return int(g.Input) == inputs[g.Row] })
	for i, input := range inputs {
		c := &columns[input]
		if clear(x.Row(i)[c.Start:][:c.Width]); c.Kind != feature.Category {
			x.Row(i)[c.Start] = float32((c.Fill - c.Offset) / c.Scale)
		}
	}
	repaired.reconstruction.impute(x, inputs)
	for i, input := range inputs {
		snap(&columns[input], x.Row(i))
	}
	repaired.score(x)
	return repaired
}

// snap makes a guess for a category or boolean one of its values.
func snap(c *feature.Column, row []float32) {
	switch value := c.Raw(row); c.Kind {
	case feature.Category:
		clear(row[c.Start:][:c.Width])
		row[c.Start+int(value)] = 1
	case feature.Boolean:
		row[c.Start] = float32(value)
	}
}
