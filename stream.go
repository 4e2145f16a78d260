package evoae

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
)

// A [Stream]'s errors wrap these for a row that is earlier than the one before it
// in its group, and for a group past [StreamOptions.MaxGroups].
var (
	ErrBackwards     = series.ErrBackwards
	ErrTooManyGroups = series.ErrTooManyGroups
)

// StreamOptions adjust a stream. The zero value works.
type StreamOptions struct {
	ScoreOptions
	// MaxGroups is the most groups of a series to remember. Zero means 10,000 more than training had.
	MaxGroups int
}

// Stream scores rows in their order. For a series model it remembers the latest rows of each
// group, so the scores are the same however the rows are cut into calls, and its memory does not
// grow with their number. A call that fails takes in no row. One goroutine uses it at a time.
type Stream struct {
	scoring scoring
	series  *model.Series // nil for a model that scores each row alone
	scorer  *series.Scorer
	scaled  feature.Matrix
}

// NewStream returns a stream that has seen no rows. It works for any model that can score.
func (m *Model) NewStream(options StreamOptions) (*Stream, error) {
	scoring, err := m.newScoring(options.ScoreOptions)
	if err != nil {
		return nil, err
	}
	const spareGroups = 10_000
	s := &Stream{scoring: scoring, series: m.series()}
	if s.series != nil {
		s.scorer = series.NewScorer(s.series, m.Schema(), cmp.Or(options.MaxGroups, len(s.series.Groups)+spareGroups))
	}
	return s, nil
}

// seriesStream returns nil unless the model is a series model.
func (m *Model) seriesStream() (*Stream, error) {
	if !m.IsSeries() {
		return nil, nil
	}
	return m.NewStream(StreamOptions{})
}

// Score takes in the next rows, and says how unusual each is. A series explains its flagged rows alone.
func (s *Stream) Score(t *feature.Table) ([]Score, error) {
	m := s.scoring.model
	if s.series == nil {
		return s.scoring.scoreTable(t)
	}
	if err := m.checkTable(t); err != nil {
		return nil, err
	}
	seen, err := m.Schema().Seen(t)
	if err != nil {
		return nil, err
	}
	keys, err := series.ReadKeys(s.series, m.Schema(), t)
	if err != nil {
		return nil, err
	}
	if err := m.Schema().TransformInto(&s.scaled, t); err != nil {
		return nil, err
	}
	if row, err := s.scorer.Check(keys); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Where(row), err)
	}
	return s.scoreScaled(keys, seen), nil
}

// ScoreRecords is Score for rows by column name. A date may also be a [time.Time].
func (s *Stream) ScoreRecords(records ...Record) (scores []Score, err error) {
	schema, keys := s.scoring.model.Schema(), make([]series.Key, len(records))
	s.scaled = feature.Matrix{Width: schema.Width(), Values: s.scaled.Values[:0], Gaps: s.scaled.Gaps[:0]}
	for i, record := range records {
		if s.series == nil {
			scores = append(scores, Score{})
			scores[i], err = s.scoring.scoreRecord(record)
		} else {
			keys[i], err = s.appendRecord(record)
		}
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", i+1, err)
		}
	}
	if s.series == nil {
		return scores, nil
	}
	if i, err := s.scorer.Check(keys); err != nil {
		return nil, fmt.Errorf("record %d: %w", i+1, err)
	}
	return s.scoreScaled(keys, func(row, input int) string { return spellField(records[row][schema.Inputs()[input].Name]) }), nil
}

// appendRecord adds a record to the scaled rows.
func (s *Stream) appendRecord(record Record) (key series.Key, err error) {
	key = series.ReadKey(s.series, func(column string) string {
		field, ok := record[column]
		if !ok {
			err = fmt.Errorf("the record lacks the column %s, which the model needs", cells.Quote(column))
		}
		return spellField(field)
	})
	if err != nil {
		return key, err
	}
	m, known := &s.scaled, len(s.scaled.Gaps)
	m.Values = append(m.Values, make([]float32, m.Width)...)
	m.Gaps, err = s.scoring.model.Schema().ScaleRecord(m.Row(m.Rows), record, m.Gaps)
	for i := known; i < len(m.Gaps); i++ {
		m.Gaps[i].Row = int32(m.Rows)
	}
	m.Rows++
	return key, err
}

// spellField writes a record's value as a table's cell would read.
func spellField(field any) string {
	value := reflect.Indirect(reflect.ValueOf(field))
	if !value.IsValid() {
		return ""
	}
	switch v := value.Interface().(type) {
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case float64:
		return cells.FormatNumber(v)
	}
	return fmt.Sprint(value)
}

func (s *Stream) scoreScaled(keys []series.Key, seen func(row, input int) string) []Score {
	scores := make([]Score, len(keys))
	s.scorer.Score(nil, &s.scaled, keys, func(row int, r *series.Result) {
		if scores[row] = s.scoring.rate(r.Score); scores[row].Anomaly && s.scoring.Explain > 0 {
			scores[row].Reasons = s.scoring.reasons(s.scorer.Explain(r, s.scaled.Row(row), s.scoring.Explain), row, s.scaled.Gaps, seen)
		}
	})
	return scores
}

// values returns the bare scores of the next rows.
func (s *Stream) values(t *feature.Table) ([]float32, error) {
	scores, err := s.Score(t)
	values := make([]float32, len(scores))
	for i, score := range scores {
		values[i] = float32(score.Value)
	}
	return values, err
}
