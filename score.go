package evoae

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
)

// ScoreOptions adjust scoring. The zero value works.
type ScoreOptions struct {
	// FalseAlarmRate is the share of normal rows to flag. Zero means the rate
	// stored in the model, which is 0.01 unless training set another.
	FalseAlarmRate float64
	// Explain is the most columns to name for a row. Zero names none.
	Explain int
}

// Score says how unusual a row is.
type Score struct {
	// Value is higher for more unusual rows. Its scale belongs to one model.
	Value float64 `json:"score"`
	// TailProbability is the share of normal rows that score as much or more.
	// It is comparable between models.
	TailProbability float64 `json:"tail_probability"`
	// Anomaly reports that TailProbability is at most the false-alarm rate.
	Anomaly bool `json:"anomaly"`
	// Reasons lists, if asked for, the columns that stand out, the worst first.
	Reasons []Reason `json:"reasons,omitempty"`
}

// Score says how unusual each row is. A [Monitor] does the same and watches for drift.
func (m *Model) Score(t *feature.Table, options ScoreOptions) ([]Score, error) {
	judge, err := m.newJudge(options)
	if err != nil {
		return nil, err
	}
	return judge.scoreTable(t)
}

// Threshold returns the score from which rows are flagged at a false-alarm
// rate. Zero means the rate stored in the model.
func (m *Model) Threshold(falseAlarmRate float64) (float64, error) {
	judge, err := m.newJudge(ScoreOptions{FalseAlarmRate: falseAlarmRate})
	if err != nil {
		return 0, err
	}
	return judge.tail.Threshold(judge.FalseAlarmRate), nil
}

// A judge scores rows under checked options.
type judge struct {
	ScoreOptions
	model   *Model
	tail    *model.Tail
	monitor *Monitor // if not nil, it is told of every block
}

func (m *Model) newJudge(options ScoreOptions) (judge, error) {
	c := m.data().Calibration
	switch {
	case c == nil:
		return judge{}, errors.New("the model has no calibration, so it cannot score rows")
	case options.Explain < 0:
		return judge{}, fmt.Errorf("cannot explain a row by %d columns", options.Explain)
	}
	options.FalseAlarmRate = cmp.Or(options.FalseAlarmRate, c.FalseAlarmRate)
	return judge{ScoreOptions: options, model: m, tail: &c.Tail}, model.CheckRate(options.FalseAlarmRate)
}

func (j judge) scoreTable(t *feature.Table) ([]Score, error) {
	seen, err := j.model.Schema().Seen(t)
	if err != nil {
		return nil, err
	}
	scores := make([]Score, t.Len())
	err = j.model.runner().EachBlock(t, func(b *model.Block, first int) {
		j.score(scores[first:], b, func(row, input int) string { return seen(first+row, input) })
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}

// score fills the start of scores for a block, whose cells seen spells.
func (j judge) score(scores []Score, b *model.Block, seen func(row, input int) string) {
	scores = scores[:b.Rows]
	for row, value := range b.Score() {
		p := j.tail.Probability(value)
		scores[row] = Score{Value: float64(value), TailProbability: p, Anomaly: p <= j.FalseAlarmRate}
	}
	if j.Explain > 0 {
		j.explain(scores, b, seen)
	}
	if j.monitor != nil {
		j.monitor.observe(scores, b)
	}
}
