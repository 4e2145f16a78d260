package series

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// A Track turns the rows of one group into deviations, and keeps as many as the windows need.
type Track struct {
	series *model.Series
	schema *feature.Schema
	// group is an index into the series' Groups, or -1 until a stranger has sent a row.
	group int
	// steady has the deviations without their drift. raw has them with it, and is nil if nothing drifts.
	steady, raw *history
	// latest has the deviations of three rows with their drift, the newest first.
	latest         [3][]float32
	scratch, zeros []float32
	// For each input, missing counts the latest rows that lacked it, and present those that had it.
	missing, present []int
}

// NewTrack returns the empty track of a group.
func NewTrack(s *model.Series, schema *feature.Schema, group string) *Track {
	width := schema.Width()
	t := &Track{
		series: s, schema: schema, steady: newHistory(width, s.Longest()),
		latest:  [3][]float32{make([]float32, width), make([]float32, width), make([]float32, width)},
		scratch: make([]float32, width), zeros: make([]float32, width),
		missing: make([]int, len(schema.Inputs())), present: make([]int, len(schema.Inputs())),
	}
	var known bool
	if t.group, known = slices.BinarySearch(s.Groups, group); !known {
		t.group = -1
	}
	if slices.Max(s.Drifting) > 0 {
		t.raw = newHistory(width, s.DriftRows)
	}
	return t
}

// Len returns the number of rows since the last Restart.
func (t *Track) Len() int { return t.steady.count }

// Restart forgets the rows so far.
func (t *Track) Restart() {
	if t.steady.reset(); t.raw != nil {
		t.raw.reset()
	}
	clear(t.latest[0])
	clear(t.missing)
	clear(t.present)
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
	t.latest = [3][]float32{t.latest[2], t.latest[0], t.latest[1]}
	if copy(t.latest[0], d); t.raw != nil {
		t.raw.push(d)
		t.raw.window(d, min(t.raw.count, s.DriftRows), t.zeros)
		kernel.MulAdd(d, t.latest[0], -1, s.Drifting, d)
	}
	t.steady.push(d)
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
			t.missing[input], t.present[input] = 0, t.present[input]+1
			continue
		}
		c := &t.schema.Inputs()[input]
		t.present[input] = 0
		for f := c.Start; f < c.Start+c.Width; f++ {
			if d[f] = t.series.Persistence[f] * t.latest[0][f]; d[f]*d[f] < negligible {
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

// Watch sets dst to what a level sees of the latest row.
func (t *Track) Watch(dst []float32, l *model.Level) {
	if !l.Jump {
		t.steady.window(dst, l.Rows, t.zeros)
		return
	}
	for f, d := range t.latest[0] {
		one, two := d-t.latest[1][f], d-t.latest[2][f]
		dst[f] = max(min(one, two), min(max(one, two), 0))
	}
	for input, rows := range t.present {
		if rows < len(t.latest) {
			clear(t.schema.Features(dst, feature.Gap{Input: int32(input)}))
		}
	}
}

// Window sets dst to the latest window, as an autoencoder takes it.
func (t *Track) Window(dst []float32, a *model.WindowAutoencoder) {
	centre := t.zeros
	if a.Centred {
		centre = t.scratch
		t.steady.window(centre, a.Rows(), t.zeros)
	}
	t.steady.window(dst, a.Span, centre)
}
