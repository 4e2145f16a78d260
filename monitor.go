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
	blamed, gaps  []int     // for each input
	sums          []float64 // for each feature, over the rows that have a value
}

// NewMonitor returns a monitor that scores under options.
func (m *Model) NewMonitor(options ScoreOptions) (*Monitor, error) {
	judge, err := m.newJudge(options)
	if err != nil {
		return nil, err
	}
	inputs := len(m.Schema().Inputs())
	monitor := &Monitor{judge: judge, blamed: make([]int, inputs), gaps: make([]int, inputs), sums: make([]float64, m.Schema().Width())}
	monitor.judge.monitor = monitor
	return monitor, nil
}

// Score is [Model.Score].
func (m *Monitor) Score(t *feature.Table) ([]Score, error) { return m.judge.scoreTable(t) }

// ScoreRecord is [Model.ScoreRecord].
func (m *Monitor) ScoreRecord(record Record) (Score, error) { return m.judge.scoreRecord(record) }

func (m *Monitor) observe(scores []Score, b *model.Block) {
	var blamed []int
	for row, score := range scores {
		if score.Anomaly {
			blamed = append(blamed, b.Worst(row))
		}
	}
	inputs := m.judge.model.Schema().Inputs()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.rows, m.flagged = m.rows+len(scores), m.flagged+len(blamed)
	for _, input := range blamed {
		m.blamed[input]++
	}
	for row := range b.Rows {
		for f, x := range b.Row(row) {
			m.sums[f] += float64(x)
		}
	}
	for _, gap := range b.Gaps {
		start := inputs[gap.Input].Start
		m.sums[start] -= float64(b.Row(int(gap.Row))[start])
		m.gaps[gap.Input]++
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
	var order []int
	most := slices.Max(m.blamed)
	for input, count := range m.blamed {
		if float64(count) >= driftShare*float64(most) {
			order = append(order, input)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(m.blamed[b], m.blamed[a]) })
	drift := &Drift{Rows: m.rows, Flagged: m.flagged, FalseAlarmRate: m.judge.FalseAlarmRate}
	for _, input := range order[:min(len(order), driftColumns)] {
		drift.Columns = append(drift.Columns, Shift{m.judge.model.Schema().Inputs()[input].Name, m.blamed[input], m.change(input)})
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
	c, gaps := &owner.Schema().Inputs()[input], m.gaps[input]
	now, before := float64(gaps)/float64(m.rows), float64(c.Gaps)/float64(max(owner.Schema().Rows, 1))
	switch {
	case now > 2*before && 2*gaps >= m.blamed[input] || gaps == m.rows:
		return fmt.Sprintf("%.3g%% missing or unknown, %.3g%% in training", 100*now, 100*before)
	case c.Kind == feature.Number:
		mean := m.sums[c.Start]/float64(m.rows-gaps)*c.Scale + c.Offset
		return fmt.Sprintf("mean %s, %s in training", owner.spellNumber(c, mean), owner.spellNumber(c, c.Fill))
	}
	return ""
}
