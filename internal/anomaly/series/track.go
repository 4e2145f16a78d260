package series

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/rows"
)

// A Track turns the rows of one group into deviations, and keeps as many as the windows need.
type Track struct {
	series *model.Series
	schema *feature.Schema
	// group is an index into the series' Groups, or -1 until a stranger has sent a row.
	group int
	// steady has the deviations without their drift. raw has them with it, and is nil if nothing drifts.
	steady, raw *rows.History
	// last is the latest deviations with their drift.
	last, scratch []float32
	// missing counts, for each input, the latest rows that lacked it.
	missing []int
}

// NewTrack returns the empty track of a group.
func NewTrack(s *model.Series, schema *feature.Schema, group string) *Track {
	width := schema.Width()
	t := &Track{
		series: s, schema: schema, steady: rows.NewHistory(width, s.Longest()),
		last: make([]float32, width), scratch: make([]float32, width), missing: make([]int, len(schema.Inputs())),
	}
	var known bool
	if t.group, known = slices.BinarySearch(s.Groups, group); !known {
		t.group = -1
	}
	if slices.Max(s.Drifting) > 0 {
		t.raw = rows.NewHistory(width, s.DriftRows)
	}
	return t
}

// Len returns the number of rows since the last Restart.
func (t *Track) Len() int { return t.steady.Len() }

// Restart forgets the rows so far.
func (t *Track) Restart() {
	if t.steady.Reset(); t.raw != nil {
		t.raw.Reset()
	}
	clear(t.last)
	clear(t.missing)
}

// Push adds a scaled row with its gaps. It returns the first input that
// holds an unseen category or has an outage, or -1.
func (t *Track) Push(row []float32, gaps []feature.Gap, local float64) (novel int) {
	s, d := t.series, t.scratch
	if t.group < 0 {
		t.group = t.nearestGroup(row, local)
	}
	t.deviate(d, row, t.group, local)
	novel = t.bridge(d, gaps)
	if copy(t.last, d); t.raw != nil {
		t.raw.Push(d)
		t.raw.Window(d, min(t.raw.Len(), s.DriftRows))
		kernel.MulAdd(d, t.last, -1, s.Drifting, d)
	}
	t.steady.Push(d)
	return novel
}

func (t *Track) deviate(dst, row []float32, group int, local float64) {
	t.series.Baseline(dst, group, local)
	kernel.Combine(dst, 1, row, -1, dst)
	kernel.Mul(dst, 1, dst, t.series.Gain)
	kernel.Clamp(dst, -model.MaxDeviation, model.MaxDeviation)
}

// nearestGroup finds the group of training that a stranger's first row is most like.
func (t *Track) nearestGroup(row []float32, local float64) (nearest int) {
	least := math.Inf(1)
	for group := range t.series.Groups {
		t.deviate(t.scratch, row, group, local)
		if distance := kernel.Dot(t.scratch, t.scratch); distance < least {
			nearest, least = group, distance
		}
	}
	return nearest
}

// bridge estimates the gaps of d from the row before.
func (t *Track) bridge(d []float32, gaps []feature.Gap) (novel int) {
	const negligible = 1e-12 // far above the denormal numbers, which are slow
	novel = -1
	for input := range t.missing {
		if len(gaps) == 0 || int(gaps[0].Input) != input {
			t.missing[input] = 0
			continue
		}
		c := &t.schema.Inputs()[input]
		for f := c.Start; f < c.Start+c.Width; f++ {
			if d[f] = t.series.Persistence[f] * t.last[f]; d[f]*d[f] < negligible {
				d[f] = 0
			}
		}
		if t.missing[input]++; novel < 0 && (gaps[0].Unseen || c.Gaps == 0 && t.missing[input] >= model.OutageRows) {
			novel = input
		}
		gaps = gaps[1:]
	}
	return novel
}

// Mean sets dst to the mean of the latest deviations. Rows before the first count as zero.
func (t *Track) Mean(dst []float32, rows int) { t.steady.Window(dst, rows) }

// Window sets dst to the latest window, as an autoencoder takes it.
func (t *Track) Window(dst []float32, a *model.WindowAutoencoder) {
	if t.steady.Window(dst, a.Span); a.Centred {
		t.Mean(t.scratch, a.Rows())
		for step := range slices.Chunk(dst, len(t.scratch)) {
			kernel.Axpy(step, -1, t.scratch)
		}
	}
}
