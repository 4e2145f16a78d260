package evoae

import (
	"slices"

	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/model"
)

// Series describes how a series model follows its rows.
type Series struct {
	// Group and Date name the columns that tell series apart and that order their rows. Either may be "".
	Group string `json:"group,omitempty"`
	Date  string `json:"date,omitempty"`
	// Rhythm is "daily", "weekly" or "".
	Rhythm string `json:"rhythm,omitempty"`
	// Windows lists the autoencoders' lengths in rows, rising.
	Windows []int `json:"windows"`
	// Memory is the number of rows that a score depends on, unless a gap reaches further back.
	Memory int `json:"memory"`
}

// IsSeries reports whether the model scores a row together with the rows before it.
func (m *Model) IsSeries() bool { return m.check() == nil && m.series() != nil }

func (m *Model) series() *model.Series { return model.Find[*model.Series](m.data()) }

func describeSeries(s *model.Series) *Series {
	if s == nil {
		return nil
	}
	d := &Series{Group: s.Group, Memory: s.Memory(), Rhythm: map[float64]string{series.Day: "daily", series.Week: "weekly"}[s.Rhythm.Period]}
	if s.Clock != nil {
		d.Date = s.Clock.Date
	}
	for _, a := range s.Autoencoders {
		d.Windows = append(d.Windows, a.Rows())
	}
	d.Windows = slices.Compact(slices.Sorted(slices.Values(d.Windows)))
	return d
}
