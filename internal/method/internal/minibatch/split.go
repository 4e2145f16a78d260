package minibatch

import (
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/rows"
)

// A Split divides the rows into those that train and those that validate.
type Split struct {
	Source           rows.Source
	Trained, HeldOut []int // of Source
	// Validation holds the held-out or the user's validation rows, or is nil.
	Validation rows.Source
}

// HeldOutRows returns and records how many rows to hold out. A validation table takes their place.
func HeldOutRows(r *method.Request) int {
	// So many rows measure an error well enough.
	const fewest, most = 2, 2000
	total := float64(r.Table.Len())
	if count := int(math.Round(r.ValueOr(Holdout, min(Holdout.Default, most/total)) * total)); count >= fewest && r.Validation == nil {
		return count
	}
	return 0
}

// NewSplit holds out up to count random rows, and of those first the ones that cost no label.
func NewSplit(run *driver.Run, data *method.Data, count int) Split {
	const splitStream = -2
	s := Split{Source: data.Rows, Trained: rows.Shuffled(data.Rows.Len(), run.Key.With(splitStream))}
	if labelled, unlabelled := rows.ByHavingLabel(data.Rows.Labels, s.Trained); labelled != nil {
		s.Trained = slices.Concat(unlabelled, labelled)
	}
	if data.Validation != nil {
		s.Validation = data.Validation
	} else if count > 0 {
		if parts := rows.Partition(s.Trained, data.Copies(), count); len(parts[0]) > 0 {
			s.HeldOut, s.Trained = slices.Sorted(slices.Values(parts[0])), parts[1]
			s.Validation = data.Rows.Subset(s.HeldOut)
		}
	}
	return s
}

// HoldsOutMany reports whether the held-out rows are enough to change a fit. Leaving
// out a few of many rows would cost memory or time, and change nothing.
func (s Split) HoldsOutMany() bool { return 20*len(s.Trained) < 19*s.Source.Len() }

// Describe names the validation rows.
func (s Split) Describe() string {
	if s.HeldOut == nil {
		return fmt.Sprintf("the %d validation rows", s.Validation.Len())
	}
	return fmt.Sprintf("%d held-out rows", len(s.HeldOut))
}
