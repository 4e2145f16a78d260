package anomaly

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/evoae/evoae/internal/model"
)

// A Tally counts flagged rows and the columns to blame for them. It is safe for concurrent use.
type Tally struct {
	model *model.Model
	rate  float64

	mutex         sync.Mutex
	rows, flagged int
	columns       []Shift   // for each input
	sums          []float64 // for each feature, over the rows that have a value
}

// A Shift is what a tally has seen of one input column.
type Shift struct {
	Input int
	// These count the rows in which the column was a gap, stood out most in a flagged row, and both.
	Gaps, Blamed, BlamedGaps int
	// Mean is that of its first feature, in scaled units.
	Mean float64
}

// NewTally returns an empty tally for rows that are flagged at a false-alarm rate.
func NewTally(m *model.Model, rate float64) *Tally {
	t := &Tally{model: m, rate: rate, columns: make([]Shift, len(m.Schema.Inputs())), sums: make([]float64, m.Schema.Width())}
	for input := range t.columns {
		t.columns[input].Input = input
	}
	return t
}

// Add counts a batch's rows.
func (t *Tally) Add(b *Batch, flagged func(row int) bool) {
	var blamed []cell
	for row := range b.Scores {
		if flagged(row) {
			excesses := b.Excesses(row)
			blamed = append(blamed, cell{row, max(0, slices.Index(excesses, slices.Max(excesses)))})
		}
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.rows, t.flagged = t.rows+len(b.Scores), t.flagged+len(blamed)
	for _, at := range blamed {
		if t.columns[at.input].Blamed++; b.HasGap(at.row, at.input) {
			t.columns[at.input].BlamedGaps++
		}
	}
	for row := range b.Scores {
		for f, x := range b.view.rows.Row(row) {
			t.sums[f] += float64(x)
		}
	}
	for _, gap := range b.view.rows.Gaps {
		start := t.model.Schema.Inputs()[gap.Input].Start
		t.sums[start] -= float64(b.view.rows.Row(int(gap.Row))[start])
		t.columns[gap.Input].Gaps++
	}
}

const (
	// Drift is a flagged share of driftFactor times the rate, from at least
	// driftFlags rows, and driftErrors standard errors above the rate.
	driftFactor = 3
	driftFlags  = 5
	driftErrors = 3
	// A drift names up to driftColumns columns, down to driftShare of the first one's flags.
	driftColumns = 5
	driftShare   = 0.2
)

// Drift returns the counts so far. If the flagged share is far above the rate, by
// more than chance explains, it also lists the columns that moved, the most blamed first.
func (t *Tally) Drift() (rows, flagged int, moved []Shift) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	share := float64(t.flagged) / float64(t.rows)
	// The threshold came from a sample too.
	standardError := math.Sqrt(t.rate * (1 - t.rate) * (1/float64(t.rows) + 1/float64(t.model.Calibration.Rows)))
	if t.flagged < driftFlags || share < min(driftFactor*t.rate, (1+t.rate)/2) || share < t.rate+driftErrors*standardError {
		return t.rows, t.flagged, nil
	}
	ranked := slices.SortedStableFunc(slices.Values(t.columns), func(a, b Shift) int { return cmp.Compare(b.Blamed, a.Blamed) })
	for _, c := range ranked[:min(len(ranked), driftColumns)] {
		if float64(c.Blamed) >= driftShare*float64(ranked[0].Blamed) {
			c.Mean = t.sums[t.model.Schema.Inputs()[c.Input].Start] / float64(t.rows-c.Gaps)
			moved = append(moved, c)
		}
	}
	return t.rows, t.flagged, moved
}
