package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
)

// The rhythms that a feature may have.
const (
	none = iota
	daily
	weekly

	daysInWeek = series.Week / series.Day
)

// fitRhythms gives each feature the rhythm, if any, with which the earlier rows best predict the later ones.
func (t *trainer) fitRhythms(final, standIn *model.Series) {
	// A longer rhythm must leave at most this share of what the shorter one leaves.
	const worthwhile, mostSlots = 0.8, 288
	slots := min(mostSlots, int(math.Round(series.Day/max(final.Clock.Step, 1))))
	if slots < 1 {
		return
	}
	week := model.Rhythm{Period: series.Week, Slots: daysInWeek * slots, Origin: math.Mod(t.order.keys[t.order.rows[0]].Local, series.Day/float64(slots))}
	candidates := t.profiles(standIn, week, slices.Concat(t.order.earlier...))
	chosen, least := make([]int, t.data.Width), t.laterErrors(standIn)
	for _, kind := range []int{daily, weekly} {
		trial := *standIn
		trial.Rhythm = week
		trial.Rhythm.Profile = candidates[kind]
		for f, e := range t.laterErrors(&trial) {
			if e < worthwhile*least[f] {
				chosen[f], least[f] = kind, e
			}
		}
	}
	if slices.Max(chosen) == none {
		return
	}
	final.Rhythm, standIn.Rhythm = assemble(week, t.profiles(final, week, t.order.rows), chosen), assemble(week, candidates, chosen)
	for kind, word := range []string{daily: "daily", weekly: "weekly"} {
		var names []string
		for _, c := range t.schema.Inputs() {
			if slices.Max(chosen[c.Start:][:c.Width]) == kind {
				names = append(names, c.Name)
			}
		}
		if kind != none && names != nil {
			t.run.Note("a %s rhythm in %s", word, cells.QuoteList(names))
		}
	}
}

// profiles returns a week's profile for each kind of rhythm.
func (t *trainer) profiles(s *model.Series, week model.Rhythm, rows []int) [][]float32 {
	means := func(slots int) []float32 {
		return t.means(rows, slots, func(row int) int { return int(math.Round(week.Position(t.order.keys[row].Local))) % slots }, s)
	}
	day, days := means(week.Slots/daysInWeek), means(week.Slots)
	fillEmpty(day, nil)
	fillEmpty(days, day)
	return [][]float32{none: make([]float32, len(days)), daily: slices.Repeat(day, daysInWeek), weekly: days}
}

// assemble takes each feature's chosen profile. If none is weekly, one day is enough.
func assemble(r model.Rhythm, profiles [][]float32, chosen []int) model.Rhythm {
	if slices.Max(chosen) == daily {
		r.Period, r.Slots = series.Day, r.Slots/daysInWeek
	}
	r.Profile = make([]float32, r.Slots*len(chosen))
	for i := range r.Profile {
		r.Profile[i] = profiles[chosen[i%len(chosen)]][i]
	}
	return r
}

// laterErrors returns the variance of each feature's residuals in the later rows. Their mean
// does not count, because a trend shifts it.
func (t *trainer) laterErrors(s *model.Series) (variances []float64) {
	for _, column := range t.columns(s, slices.Concat(t.order.later...)) {
		variances = append(variances, stat.Variance(widen(column), nil))
	}
	return variances
}
