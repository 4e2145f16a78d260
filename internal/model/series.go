package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
)

func init() { extensionKinds.register(&Series{}) }

// Limits and constants of a series' score.
const (
	// MaxWindow is the most rows of any window.
	MaxWindow = 1 << 16
	// MaxDeviation bounds a deviation, so that sums over a stream stay exact enough.
	MaxDeviation = 1e4
	// OutageRows is for how many rows a column without gaps in training must be missing to be flagged.
	OutageRows = 8
	// A score stays at the highest of the last HoldRows, but at most at HoldFactor times its own value.
	HoldRows   = 16
	HoldFactor = 1.4
)

// Series scores a row together with the rows before it. It takes the place of
// the [Calibration]'s score, whose tail it keeps.
//
// A scaled row x becomes the deviations d = (x − baseline)·Gain, within ±MaxDeviation. A gap
// is Persistence times the deviation before it. Features that are Drifting then lose their
// mean over the last DriftRows. The score is the larger of
//
//	√(mean error of the Autoencoders whose windows are full)
//	the largest |what it watches of d|·Gain of any of the Levels
//
// held as HoldRows says, and at least Novelty for an unseen category or an outage.
type Series struct {
	// Group is the id column that tells series apart, and Groups lists its values in training.
	Group  string   `json:"group,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// Clock is nil if the rows have no dates.
	Clock  *Clock `json:"clock,omitempty"`
	Rhythm Rhythm `json:"rhythm"`

	DriftRows    int                 `json:"drift_rows"`
	Levels       []Level             `json:"levels"`
	Autoencoders []WindowAutoencoder `json:"autoencoders"`
	Novelty      float32             `json:"novelty"`

	// Offsets has a row of features for each of the Groups, or one row.
	Offsets []float32 `json:"-"`
	// These have a value for each feature. Drifting is 0 or 1.
	Gain, Persistence, Drifting []float32 `json:"-"`
}

// Clock says how a series' times are read.
type Clock struct {
	// Date is an id column, and so is Time if the time of day stands apart.
	Date       string `json:"date"`
	Time       string `json:"time,omitempty"`
	MonthFirst bool   `json:"month_first,omitempty"`
	// Step is the usual time between rows, in seconds. After more than Pause, windows start afresh.
	Step  float64 `json:"step"`
	Pause float64 `json:"pause"`
}

// Rhythm is what repeats with the local time. Profile has a row of features for each of
// the Slots that divide a Period of seconds, the first at Origin. Zero Slots mean no rhythm.
type Rhythm struct {
	Period  float64   `json:"period,omitempty"`
	Origin  float64   `json:"origin,omitempty"`
	Slots   int       `json:"slots,omitempty"`
	Profile []float32 `json:"-"`
}

// Position returns where a local time lies among the slots, from 0 up to Slots.
func (r *Rhythm) Position(local float64) float64 {
	phase := math.Mod(local-r.Origin, r.Period)
	if phase < 0 {
		phase += r.Period
	}
	return phase * float64(r.Slots) / r.Period
}

// A Level watches each feature's mean over some rows, for a shift that noise hides from a window's shape.
// With Jump it watches instead how far a deviation lies beyond both of the two before it, for a spike in a smooth
// signal. That keeps its drift, and is zero unless all three rows have the value.
type Level struct {
	Rows int       `json:"rows"`
	Jump bool      `json:"jump,omitempty"`
	Gain []float32 `json:"-"`
}

// A WindowAutoencoder rebuilds a window: Steps means of Span rows each, the newest
// first, less each feature's mean if Centred. It takes the nearest of its Centres from
// the window, and from the rest r also r·Basisᵀ·Basis. Its error is the sum of Weights
// times the squares that remain in the Judged steps, divided by that of the older ones if that is above 1.
// So a fault that has passed, and still spoils the match, raises no second alarm.
type WindowAutoencoder struct {
	Steps   int  `json:"steps"`
	Span    int  `json:"span"`
	Judged  int  `json:"judged"`
	Centred bool `json:"centred,omitempty"`
	// Codebook has a window for each of the Centres, and Basis has Rank windows.
	Centres int `json:"centres"`
	Rank    int `json:"rank,omitempty"`

	Codebook, Basis, Weights []float32 `json:"-"`
}

// Rows returns the length of the window.
func (a *WindowAutoencoder) Rows() int { return a.Steps * a.Span }

// Longest returns the rows of the longest window or level.
func (s *Series) Longest() (rows int) {
	for _, a := range s.Autoencoders {
		rows = max(rows, a.Rows())
	}
	for _, l := range s.Levels {
		rows = max(rows, l.Rows)
	}
	return rows
}

// Memory returns the number of rows, gaps aside, that a row's score depends on.
func (s *Series) Memory() int { return max(s.Longest()+s.DriftRows-1+HoldRows-1, OutageRows) }

// Baseline sets dst to what is expected of a scaled row of a group at a local time.
func (s *Series) Baseline(dst []float32, group int, local float64) {
	width := len(dst)
	copy(dst, s.Offsets[group*width:])
	if r := &s.Rhythm; r.Slots > 0 {
		slot, along := math.Modf(r.Position(local))
		kernel.Axpy(dst, float32(1-along), r.Profile[int(slot)%r.Slots*width:][:width])
		kernel.Axpy(dst, float32(along), r.Profile[(int(slot)+1)%r.Slots*width:][:width])
	}
}

// Kind implements [Extension].
func (*Series) Kind() string { return "series" }

func (s *Series) vectors(m *Model) []vector {
	width := m.Schema.Width()
	list := []vector{
		{"offsets", &s.Offsets, []int{max(1, len(s.Groups)), width}},
		{"gain", &s.Gain, []int{width}}, {"persistence", &s.Persistence, []int{width}}, {"drifting", &s.Drifting, []int{width}},
	}
	if s.Rhythm.Slots != 0 {
		list = append(list, vector{"rhythm", &s.Rhythm.Profile, []int{s.Rhythm.Slots, width}})
	}
	for i := range s.Levels {
		list = append(list, vector{fmt.Sprintf("level.%d.gain", i), &s.Levels[i].Gain, []int{width}})
	}
	for i := range s.Autoencoders {
		a := &s.Autoencoders[i]
		own := []vector{{"codebook", &a.Codebook, []int{a.Centres, a.Steps, width}}, {"weights", &a.Weights, []int{a.Steps, width}}}
		if a.Rank != 0 {
			own = append(own, vector{"basis", &a.Basis, []int{a.Rank, a.Steps, width}})
		}
		list = append(list, prefixed(fmt.Sprint("autoencoder.", i), own)...)
	}
	return list
}

func (s *Series) check(m *Model) error {
	within := func(n, most int) bool { return 1 <= n && n <= most }
	sound := m.Calibration != nil && len(s.Levels) > 0 && len(s.Autoencoders) > 0 && within(s.DriftRows, MaxWindow) && slices.Min(s.Gain) > 0
	for _, l := range s.Levels {
		sound = sound && within(l.Rows, MaxWindow)
	}
	for _, a := range s.Autoencoders {
		sound = sound && within(a.Steps, MaxWindow) && within(a.Judged, a.Steps) && within(a.Span, MaxWindow/a.Steps) && slices.Min(a.Weights) >= 0 &&
			within(a.Centres, len(a.Codebook)) && within(a.Rank+1, len(a.Basis)+1)
	}
	if r := s.Rhythm; r.Slots != 0 {
		sound = sound && s.Clock != nil && within(r.Slots, len(r.Profile)) && r.Period >= 1 && r.Period+math.Abs(r.Origin) < 1e9
	}
	if !sound {
		return errors.New("its windows, levels or rhythm are out of range")
	}
	keys := []string{s.Group}
	if s.Clock != nil {
		keys = append(keys, s.Clock.Date, s.Clock.Time)
	}
	for i, name := range keys {
		if needed := name != "" || i == 1; needed && !slices.Contains(m.Schema.Names(feature.ID), name) {
			return fmt.Errorf("it has no id column %q", name)
		}
	}
	return nil
}
