package evoae

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
)

// ScoreOptions adjust scoring. The zero value works.
type ScoreOptions struct {
	// FalseAlarmRate is the share of normal rows to flag. Zero means the rate
	// stored in the model, which is 0.01, or 0.001 for a series, unless training set another.
	FalseAlarmRate float64
	// Explain is the most columns to name for a row. Zero names none.
	Explain int
	// HeatMaps asks for the HeatMap of each row, which must be an image.
	HeatMaps bool
}

// Score says how unusual a row is.
type Score struct {
	// Value is higher for more unusual rows. Its scale belongs to one model.
	Value float64 `json:"score"`
	// TailProbability is the share of normal rows that score as much or more.
	// It is comparable between models.
	TailProbability float64 `json:"tail_probability"`
	// Extrapolated reports that the score lies beyond what the calibration's rows can
	// measure. TailProbability then stops at 1/(rows + 1), or at the false-alarm
	// rate if that is lower; that of a model of format version 1 falls on.
	Extrapolated bool `json:"extrapolated,omitempty"`
	// Anomaly reports that TailProbability is at most the false-alarm rate.
	Anomaly bool `json:"anomaly"`
	// Reasons lists, if asked for, the columns that stand out, the worst first.
	Reasons []Reason `json:"reasons,omitempty"`
	// HeatMap has, if asked for, a grey value for each pixel, line by line: 0 where the image
	// is as usual, and nearer to 255 the more a place stands out. All maps of a model have one scale.
	HeatMap []uint8 `json:"heat_map,omitempty"`
}

// Score says how unusual each row is. A [Monitor] does the same and watches for drift.
// For a series model the table is a whole series; a [Stream] takes one piece by piece.
func (m *Model) Score(t *feature.Table, options ScoreOptions) ([]Score, error) {
	s, err := m.NewStream(StreamOptions{ScoreOptions: options})
	if err != nil {
		return nil, err
	}
	return s.Score(t)
}

// ScoreRows fills scores with one for each row. Only explanations and heat maps allocate.
// See [Model.EncodeRows] for the layout of rows.
func (m *Model) ScoreRows(scores []Score, rows []float32, options ScoreOptions) error {
	s, err := m.newRowScoring(options)
	if err != nil {
		return err
	}
	width := m.Schema().Width()
	return m.eachBlockOfRows(rows, len(scores), 1, func(b *model.Block, first int) {
		s.score(scores[first:], b, func(row, input int) string {
			return string(cells.AppendFloat32(nil, rows[(first+row)*width+input]))
		})
	})
}

// ScoreRecord says how unusual a record is.
func (m *Model) ScoreRecord(record Record, options ScoreOptions) (Score, error) {
	s, err := m.newRowScoring(options)
	if err != nil {
		return Score{}, err
	}
	return s.scoreRecord(record)
}

// Threshold returns the score from which rows are flagged at a false-alarm
// rate. Zero means the rate stored in the model.
func (m *Model) Threshold(falseAlarmRate float64) (float64, error) {
	s, err := m.newScoring(ScoreOptions{FalseAlarmRate: falseAlarmRate})
	if err != nil {
		return 0, err
	}
	return anomaly.Threshold(s.tail, s.FalseAlarmRate), nil
}

// A scoring is a model with checked options.
type scoring struct {
	ScoreOptions
	model *Model
	tail  *model.Tail
	tally *anomaly.Tally // if not nil, it counts every row
}

func (m *Model) newScoring(options ScoreOptions) (scoring, error) {
	if err := m.check(); err != nil {
		return scoring{}, err
	}
	c := m.data().Calibration
	switch {
	case c == nil:
		return scoring{}, errors.New("the model has no calibration, so it cannot score rows")
	case options.HeatMaps && (m.Schema().Image == nil || m.IsSeries()):
		return scoring{}, errors.New("heat maps are for images, and the model's rows are not")
	case options.Explain < 0:
		return scoring{}, fmt.Errorf("cannot explain a row by %d columns", options.Explain)
	}
	m.scorerOnce.Do(func() { m.scorer = anomaly.NewScorer(m.runner()) })
	options.FalseAlarmRate = cmp.Or(options.FalseAlarmRate, c.FalseAlarmRate)
	return scoring{ScoreOptions: options, model: m, tail: &c.Tail}, model.CheckRate(options.FalseAlarmRate)
}

// newRowScoring is newScoring for callers that score each row alone.
func (m *Model) newRowScoring(options ScoreOptions) (scoring, error) {
	if m.IsSeries() {
		return scoring{}, errors.New("a series model scores a row with the rows before it; use NewStream")
	}
	return m.newScoring(options)
}

// rate says how rare a score is.
func (s scoring) rate(value float32) Score {
	c, p := s.model.data().Calibration, anomaly.Probability(s.tail, value)
	return Score{
		Value: float64(value), TailProbability: max(p, anomaly.LeastProbability(c, s.FalseAlarmRate)),
		Extrapolated: p < anomaly.Certainty(c), Anomaly: p <= s.FalseAlarmRate,
	}
}

// reasons spells the blames of a row that has some gaps.
func (s scoring) reasons(blames []anomaly.Blame, row int, gaps []feature.Gap, seen func(row, input int) string) (reasons []Reason) {
	for _, blame := range blames {
		reason := newReason(s.model.data(), blame)
		if !slices.Contains(model.GapsOf(gaps, row), feature.Gap{Row: int32(row), Input: int32(blame.Input)}) {
			reason.Seen = seen(row, blame.Input)
		}
		reasons = append(reasons, reason)
	}
	return reasons
}

func (s scoring) scoreTable(t *feature.Table) ([]Score, error) {
	if err := s.model.checkTable(t); err != nil {
		return nil, err
	}
	seen, err := s.model.Schema().Seen(t)
	if err != nil {
		return nil, err
	}
	scores := make([]Score, t.Len())
	err = s.model.runner().EachBlock(t, func(b *model.Block, first int) {
		s.score(scores[first:], b, func(row, input int) string { return seen(first+row, input) })
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}

func (s scoring) scoreRecord(record Record) (Score, error) {
	var score [1]Score
	err := s.model.withRecord(record, func(b *model.Block) {
		s.score(score[:], b, func(_, input int) string {
			return spellField(record[s.model.Schema().Inputs()[input].Name])
		})
	})
	return score[0], err
}

// score fills the start of scores for a block, whose cells seen spells.
func (s scoring) score(scores []Score, b *model.Block, seen func(row, input int) string) {
	batch := s.model.scorer.Score(&b.Matrix)
	defer batch.Release()
	for row, value := range batch.Scores {
		if scores[row] = s.rate(value); s.HeatMaps {
			scores[row].HeatMap = heatMap(batch, row)
		}
	}
	if s.Explain > 0 && s.model.data().ChecksImages() {
		for row := range batch.Scores {
			if scores[row].Anomaly {
				scores[row].Reasons = []Reason{imageReason(s.model.Schema().Image, batch, row)}
			}
		}
	} else if s.Explain > 0 {
		flags := func(score float32) bool { return anomaly.Probability(s.tail, score) <= s.FalseAlarmRate }
		for row, blames := range anomaly.Explain(batch, s.Explain, flags) {
			scores[row].Reasons = s.reasons(blames, row, b.Gaps, seen)
		}
	}
	if s.tally != nil {
		s.tally.Add(batch, func(row int) bool { return scores[row].Anomaly })
	}
}
