package detector

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
)

const (
	// The rows are cut into so many parts, of which some set the threshold.
	calibrationParts = 5
	// minTimedRows is the fewest rows that are cut by their dates.
	minTimedRows = 100
	// A table of spareRows and spareValues, or of plentyRows, can spare a part, which saves training a stand-in.
	spareRows, spareValues, plentyRows = 1000, 1 << 19, 20_000
)

// A split says which rows train the model, and which set its threshold.
type split struct {
	// order lists the rows, to be cut into parts. Of those, from the first on, standIns are
	// each held out of a stand-in. Without any, the model itself holds one out if it can spare it.
	order                  []int
	parts, first, standIns int
	spare                  bool
	source                 string
}

// newSplit divides the rows but for the known anomalies.
func newSplit(r *method.Request, known []int) split {
	s := split{order: rows.Shuffled(r.Table.Len(), random.NewKey(r.Config.Seed).With(orderStream)), parts: calibrationParts, source: model.HeldOut}
	if dated, _ := r.Schema.Chronology(r.Table); len(dated) >= minTimedRows {
		s.order, s.source = dated, model.Periods
	}
	s.order = slices.DeleteFunc(s.order, func(row int) bool { _, found := slices.BinarySearch(known, row); return found })
	count, wanted := len(s.order), 2*anomaly.ReliableRows(cmp.Or(r.Config.FalseAlarmRate, anomaly.DefaultFalseAlarmRate))
	if known != nil { // The checks but the first then work far out in their tails.
		wanted *= 4
	}
	switch {
	case r.Validation != nil && r.Validation.Len() > 0 || count < calibrationParts:
	case count >= spareRows && count*r.Schema.Width() > spareValues || count >= max(plentyRows, s.parts*wanted):
		s.spare = true
	default:
		s.standIns = min(s.parts, kernel.CeilDiv(wanted, count/s.parts))
	}
	if s.source == model.Periods {
		s.order = interleave(s.order, s.parts, kernel.CeilDiv(anomaly.Periods, max(s.standIns, 1)))
	}
	return s
}

// interleave deals stretches of an order out to parts, so many to each. Neighbours in time, which
// are much alike, then stay together, while every regime of some length is seen in training.
func interleave(order []int, parts, stretches int) (dealt []int) {
	for part := range parts {
		for i := part; i < parts*stretches; i += parts {
			dealt = append(dealt, order[i*len(order)/(parts*stretches):(i+1)*len(order)/(parts*stretches)]...)
		}
	}
	return dealt
}

// folds returns the model's rows, and then each stand-in's.
func (s split) folds(copies rows.Copies) []rows.Fold {
	folds := slices.DeleteFunc(rows.Folds(s.order, copies, s.parts)[s.first:], func(f rows.Fold) bool { return len(f.HeldOut) == 0 })
	if s.spare && len(folds) > 0 {
		return folds[:1]
	}
	return append([]rows.Fold{{Trained: s.order}}, folds[:min(len(folds), s.standIns)]...)
}
