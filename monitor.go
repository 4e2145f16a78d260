package evoae

import (
	"fmt"
	"strings"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/cells"
)

// Monitor scores rows, and notices when far more are flagged than should be.
// It is safe for concurrent use. It counts every row since it was made, so a
// service makes a new one for each period that it watches.
type Monitor struct{ scoring scoring }

// NewMonitor returns a monitor that scores under options.
func (m *Model) NewMonitor(options ScoreOptions) (*Monitor, error) {
	s, err := m.newRowScoring(options)
	if err != nil {
		return nil, err
	}
	s.tally = anomaly.NewTally(m.data(), s.FalseAlarmRate)
	return &Monitor{s}, nil
}

// Score is [Model.Score].
func (m *Monitor) Score(t *feature.Table) ([]Score, error) { return m.scoring.scoreTable(t) }

// ScoreRecord is [Model.ScoreRecord].
func (m *Monitor) ScoreRecord(record Record) (Score, error) { return m.scoring.scoreRecord(record) }

// Drift says that the rows scored no longer look like those that the threshold
// was set on, or that they hold many anomalies.
type Drift struct {
	Rows           int     `json:"rows"`
	Flagged        int     `json:"flagged"`
	FalseAlarmRate float64 `json:"false_alarm_rate"`
	// Columns lists the columns that moved, the most blamed first. A detector of images blames none.
	Columns []Shift `json:"columns"`
}

// Shift is a column that moved.
type Shift struct {
	Column string `json:"column"`
	// Flagged counts the flagged rows in which this column stood out most.
	Flagged int `json:"flagged"`
	// Change says in words how the column differs from training, if that shows
	// in its mean or its gaps.
	Change string `json:"change,omitempty"`
}

// String describes the drift in a sentence that is safe to print on a terminal.
func (d *Drift) String() string {
	parts := make([]string, len(d.Columns))
	for i, c := range d.Columns {
		facts := fmt.Sprintf("%.0f%% of the flags", 100*float64(c.Flagged)/float64(d.Flagged))
		if c.Change != "" {
			facts += "; " + c.Change
		}
		parts[i] = fmt.Sprintf("%s (%s)", cells.Quote(c.Column), facts)
	}
	text := fmt.Sprintf("%.3g%% of %d rows were flagged, far above the false-alarm rate of %.3g%%: the data has drifted, or holds many anomalies",
		100*float64(d.Flagged)/float64(d.Rows), d.Rows, 100*d.FalseAlarmRate)
	if len(parts) == 0 {
		return text
	}
	return text + ". The columns that moved most: " + strings.Join(parts, ", ")
}

// Drift returns nil unless the share of rows flagged so far is far above the
// false-alarm rate, by more than chance explains.
func (m *Monitor) Drift() *Drift {
	rows, flagged, moved := m.scoring.tally.Drift()
	if moved == nil {
		return nil
	}
	drift, data := &Drift{Rows: rows, Flagged: flagged, FalseAlarmRate: m.scoring.FalseAlarmRate}, m.scoring.model.data()
	if data.ChecksImages() {
		return drift
	}
	for _, shift := range moved {
		c, change := &data.Schema.Inputs()[shift.Input], ""
		switch {
		case 2*shift.BlamedGaps >= shift.Blamed:
			now, before := float64(shift.Gaps)/float64(rows), float64(c.Gaps)/float64(max(data.Schema.Rows, 1))
			change = fmt.Sprintf("%.3g%% missing or unknown, %.3g%% in training", 100*now, 100*before)
		case c.Kind == feature.Number:
			average := "mean"
			if c.Log > 0 {
				average = "geometric mean"
			}
			change = fmt.Sprintf("%s %s, %s in training", average, spellNumber(data, c, c.Unscaled(shift.Mean)), spellNumber(data, c, c.Fill))
		}
		drift.Columns = append(drift.Columns, Shift{c.Name, shift.Blamed, change})
	}
	return drift
}
