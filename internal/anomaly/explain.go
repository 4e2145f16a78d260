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
	// leastGain is how much a column after the first must help.
	leastGain = 1
	// A difference below this share of its column's range is no reason, unless an anomaly model flags the row.
	slightShare = 0.03
	// maxSuspects is the number of columns that are tried for each blame.
	maxSuspects = 4
)

// Explain lists up to most columns for each row that is flagged or has a column
// that stands out. A flagged row gets at least one.
//
// One wrong value also raises the terms of the columns that are inferred from
// it. So the blame goes to the columns whose repair helps most, and the next are
// sought in the repaired row.
func Explain(b *Batch, most int, flags func(score float32) bool) [][]Blame {
	e := explanation{first: b, flags: flags, most: most, blames: make([][]Blame, len(b.Scores)), origins: make([]int, len(b.Scores))}
	for i := range e.origins {
		e.origins[i] = i
	}
	for next := e.accept(e.bestRepairs(b)); next.Rows > 0; {
		current := b.scorer.Score(next)
		next = e.accept(e.bestRepairs(current))
		current.Release()
	}
	return e.blames
}

// An explanation is the state of [Explain]. Each round works on the rows that the one before repaired.
type explanation struct {
	first   *Batch
	flags   func(score float32) bool
	most    int
	blames  [][]Blame
	origins []int // the row of first that each row of the round stands for
	round   int
}

func (e *explanation) flagged(origin int) bool { return e.flags(e.first.Scores[origin]) }

func (e *explanation) bestRepairs(current *Batch) []repair {
	best := make([]repair, len(e.origins))
	for part := range current.parts {
		for some := range slices.Chunk(e.trials(current, part), current.scorer.runner.BlockRows()) {
			tryRepairs(best, current, part, some)
		}
	}
	return best
}

// trials lists the columns that one part suspects.
func (e *explanation) trials(current *Batch, part int) (trials []trial) {
	for row, origin := range e.origins {
		// Only the first part's excesses have a scale on which a column of any row can stand out.
		must := (e.round == 0 || len(current.parts) > 1) && e.flags(current.Scores[row])
		if must || part == 0 {
			for _, input := range suspects(current.parts[part].excesses(row), e.blames[origin], must) {
				trials = append(trials, trial{row, []int{input}, e.flagged(origin)})
			}
		}
		if must && part == 0 && e.round == 0 {
			if inputs := farOut(&current.view, row); len(inputs) > 1 {
				trials = append(trials, trial{row, inputs, true})
			}
		}
	}
	return trials
}

// accept ends a round. It blames the columns of the repairs that help enough, and returns the rows of the next.
func (e *explanation) accept(best []repair) *feature.Matrix {
	next, kept := &feature.Matrix{Width: e.first.view.rows.Width}, e.origins[:0]
	for row, r := range best {
		origin := e.origins[row]
		helps := r.gain > leastGain || e.round == 0 && (r.gain > 0 || e.flagged(origin))
		if r.row == nil || !helps {
			continue
		}
		for _, input := range r.inputs[:min(len(r.inputs), e.most-len(e.blames[origin]))] {
			e.blames[origin] = append(e.blames[origin], Blame{input, r.row, r.excess})
		}
		if len(e.blames[origin]) < e.most {
			for _, gap := range r.gaps {
				gap.Row = int32(next.Rows)
				next.Gaps = append(next.Gaps, gap)
			}
			next.Rows, next.Values, kept = next.Rows+1, append(next.Values, r.row...), append(kept, origin)
		}
	}
	e.origins, e.round = kept, e.round+1
	return next
}

// farOut lists the columns that lie far from their centres, the farthest first. Where they
// vouch for each other, as a huge order does for its huge price, only a repair of all helps.
func farOut(v *view, row int) (inputs []int) {
	const leastUnits, leastShare = 3, 0.6
	if v.space == nil {
		return nil
	}
	var buffer []float32
	sizes := v.byColumn(&buffer, func(f int) float32 { return max(v.Units.At(row, f), -v.Units.At(row, f)) })
	limit := max(leastUnits, min(leastShare*slices.Max(sizes), Reach))
	for input, size := range sizes {
		if size >= limit && v.schema.Inputs()[input].Kind == feature.Number {
			inputs = append(inputs, input)
		}
	}
	slices.SortStableFunc(inputs, func(x, y int) int { return cmp.Compare(sizes[y], sizes[x]) })
	return inputs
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
	seen, least := c.Raw(b.view.rows.Row(row)), 0.0
	if c.Kind == feature.Number {
		seen = c.Unscaled(float64(b.view.rows.Row(row)[c.Start])) // Raw would keep to the column's sign.
	}
	if c.Kind != feature.Number || c.Whole && !c.Constant && math.Abs(seen-math.Round(seen)) < 0.01 {
		least = 0.5
	}
	if c.Kind == feature.Number && (!flagged || m.Training.Task != "anomaly") {
		least = max(least, slightShare*float64(m.Calibration.High[c.Start]-m.Calibration.Low[c.Start])*c.Unit(seen))
	}
	return math.Abs(seen-c.Raw(expected)) < least
}

// A trial is some columns of a row to replace.
type trial struct {
	row     int
	inputs  []int
	flagged bool
}

// A repair is a row with some columns replaced.
type repair struct {
	inputs []int
	row    []float32
	gaps   []feature.Gap
	// excess is how much it lowers the score, and gain how much less unusual it makes the row.
	excess float64
	gain   float32
}

// tryRepairs replaces the trials' columns by what one part expects, and keeps in best what helps each row of b most.
func tryRepairs(best []repair, b *Batch, part int, trials []trial) {
	var rows []int
	var cells []cell
	for i, t := range trials {
		rows = append(rows, t.row)
		for _, input := range t.inputs {
			cells = append(cells, cell{i, input})
		}
	}
	repaired := b.scorer.gather(model.Sample{Matrix: b.view.rows, Rows: rows}, 0, len(rows))
	defer repaired.Release()
	x := repaired.view.rows
	x.Gaps = slices.DeleteFunc(x.Gaps, func(g feature.Gap) bool { return slices.Contains(trials[g.Row].inputs, int(g.Input)) })
	repaired.view.set(x)
	repaired.parts[part].impute(cells)
	for _, at := range cells {
		snap(&b.view.schema.Inputs()[at.input], x.Row(at.row))
	}
	repaired.score()
	for i, t := range trials {
		gain := b.unusualness(t.row) - repaired.unusualness(i) - leastGain*float32(min(len(t.inputs)-1, 1))
		if isTrivial(b, t.row, t.inputs[0], x.Row(i), t.flagged) {
			gain = -math.MaxFloat32
		}
		if best[t.row].row == nil || gain > best[t.row].gain {
			excess := float64(max(0, b.Scores[t.row]-repaired.Scores[i]))
			best[t.row] = repair{t.inputs, slices.Clone(x.Row(i)), slices.Clone(model.GapsOf(x.Gaps, i)), excess, gain}
		}
	}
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
