package evoae

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
)

// Monitor scores rows, and notices when far more are flagged than should be.
// It is safe for concurrent use. It counts every row since it was made, so a
// service makes a new one for each period that it wants judged.
type Monitor struct {
	judge judge

	mutex         sync.Mutex
	rows, flagged int
	columns       []columnTally // for each input
	sums          []float64     // for each feature, over the rows that have a value
}

// columnTally counts the rows in which a column was a gap, was blamed, and was both.
type columnTally struct{ gaps, blamed, blamedGaps int }

// NewMonitor returns a monitor that scores under options.
func (m *Model) NewMonitor(options ScoreOptions) (*Monitor, error) {
	judge, err := m.newJudge(options)
	if err != nil {
		return nil, err
	}
	monitor := &Monitor{judge: judge, columns: make([]columnTally, len(m.Schema().Inputs())), sums: make([]float64, m.Schema().Width())}
	monitor.judge.monitor = monitor
	return monitor, nil
}

// Score is [Model.Score].
func (m *Monitor) Score(t *feature.Table) ([]Score, error) { return m.judge.scoreTable(t) }

// ScoreRecord is [Model.ScoreRecord].
func (m *Monitor) ScoreRecord(record Record) (Score, error) { return m.judge.scoreRecord(record) }

func (m *Monitor) observe(scores []Score, b *model.Block) {
	var blamed []feature.Gap // the row and the input
	for row, score := range scores {
		if score.Anomaly {
			blamed = append(blamed, feature.Gap{Row: int32(row), Input: int32(b.Worst(row))})
		}
	}
	inputs := m.judge.model.Schema().Inputs()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.rows, m.flagged = m.rows+len(scores), m.flagged+len(blamed)
	for _, cell := range blamed {
		m.columns[cell.Input].blamed++
		if slices.ContainsFunc(model.GapsOf(b.Gaps, int(cell.Row)), func(g feature.Gap) bool { return g.Input == cell.Input }) {
			m.columns[cell.Input].blamedGaps++
		}
	}
	for row := range b.Rows {
		for f, x := range b.Row(row) {
			m.sums[f] += float64(x)
		}
	}
	for _, gap := range b.Gaps {
		start := inputs[gap.Input].Start
		m.sums[start] -= float64(b.Row(int(gap.Row))[start])
		m.columns[gap.Input].gaps++
	}
}

// Drift says that the rows scored no longer look like those that the threshold
// was set on, or that they hold many anomalies.
type Drift struct {
	Rows           int     `json:"rows"`
	Flagged        int     `json:"flagged"`
	FalseAlarmRate float64 `json:"false_alarm_rate"`
	// Columns lists the columns that moved, the most blamed first.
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
	return fmt.Sprintf("%.3g%% of %d rows were flagged, far above the false-alarm rate of %.3g%%: "+
		"the data has drifted, or holds many anomalies. The columns that moved most: %s",
		100*float64(d.Flagged)/float64(d.Rows), d.Rows, 100*d.FalseAlarmRate, strings.Join(parts, ", "))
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

// Drift returns nil unless the share of rows flagged so far is far above the
// false-alarm rate, by more than chance explains.
func (m *Monitor) Drift() *Drift {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.drifted() {
		return nil
	}
	order := make([]int, len(m.columns))
	for input := range order {
		order[input] = input
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(m.columns[b].blamed, m.columns[a].blamed) })
	drift := &Drift{Rows: m.rows, Flagged: m.flagged, FalseAlarmRate: m.judge.FalseAlarmRate}
	for _, input := range order[:min(len(order), driftColumns)] {
		if blamed := m.columns[input].blamed; float64(blamed) >= driftShare*float64(m.columns[order[0]].blamed) {
			drift.Columns = append(drift.Columns, Shift{m.judge.model.Schema().Inputs()[input].Name, blamed, m.change(input)})
		}
	}
	return drift
}

func (m *Monitor) drifted() bool {
	if m.flagged < driftFlags {
		return false
	}
	rate, rows := m.judge.FalseAlarmRate, float64(m.rows)
	share := float64(m.flagged) / rows
	// The threshold came from a sample too.
	standardError := math.Sqrt(rate * (1 - rate) * (1/rows + 1/float64(m.judge.model.data().Calibration.Rows)))
	return share >= min(driftFactor*rate, (1+rate)/2) && share >= rate+driftErrors*standardError
}

func (m *Monitor) change(input int) string {
	owner := m.judge.model
	c, tally := &owner.Schema().Inputs()[input], m.columns[input]
	switch {
	case 2*tally.blamedGaps >= tally.blamed:
		now, before := float64(tally.gaps)/float64(m.rows), float64(c.Gaps)/float64(max(owner.Schema().Rows, 1))
		return fmt.Sprintf("%.3g%% missing or unknown, %.3g%% in training", 100*now, 100*before)
	case c.Kind == feature.Number:
		mean := m.sums[c.Start]/float64(m.rows-tally.gaps)*c.Scale + c.Offset
		return fmt.Sprintf("mean %s, %s in training", owner.spellNumber(c, mean), owner.spellNumber(c, c.Fill))
	}
	return ""
}
