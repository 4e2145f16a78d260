package evoae

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
)

// Incident is a stretch of flagged rows, with the short lulls between them.
type Incident struct {
	// Group is the value of a series' group column.
	Group string `json:"group,omitempty"`
	// Start and End are the times of the first and the last flagged row, as the data
	// spells them. Without dates they are StartRow and EndRow, which count from 1.
	Start    string `json:"start"`
	End      string `json:"end"`
	StartRow int    `json:"start_row"`
	EndRow   int    `json:"end_row"`
	// Rows counts the group's rows from the start to the end.
	Rows int `json:"rows"`
	// Peak is the highest score.
	Peak float64 `json:"peak"`
	// Reasons lists the columns most blamed, each with the values of the row where it was furthest off,
	// and with its Excess summed over the rows. It is empty unless the scores were explained.
	Reasons []Reason `json:"reasons,omitempty"`
}

// Explanation joins the reasons into one line.
func (i Incident) Explanation() string { return Score{Reasons: i.Reasons}.Explanation() }

// IncidentLog merges the flags of a [Stream] into incidents. An incident ends with a pause,
// once the scores have been ordinary for a while, or after 512 rows without a flag.
// One goroutine uses it at a time.
type IncidentLog struct {
	schema   *feature.Schema
	series   *model.Series
	episodes *series.Episodes[Incident]
	rows     int
}

// NewIncidentLog returns a log that has seen no rows. It works for any model's scores.
func (m *Model) NewIncidentLog() (*IncidentLog, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	s := cmp.Or(m.series(), &model.Series{})
	return &IncidentLog{schema: m.Schema(), series: s, episodes: series.NewEpisodes[Incident](s)}, nil
}

// Add takes in the next rows with their scores, and returns the incidents that are now over.
func (l *IncidentLog) Add(t *feature.Table, scores []Score) (ended []Incident, err error) {
	if t == nil || t.Len() != len(scores) {
		return nil, fmt.Errorf("%s need a table of as many rows", cells.Counted(len(scores), "score"))
	}
	keys, err := series.ReadKeys(l.series, l.schema, t)
	for row, key := range keys {
		l.rows++
		over, current := l.episodes.Add(key, l.rows, scores[row].Anomaly, scores[row].TailProbability)
		if over != nil {
			ended = append(ended, finishIncident(over))
		}
		if current != nil {
			addToIncident(&current.Notes, scores[row])
		}
	}
	return ended, err
}

// Skip counts rows that could not be scored, so that later rows keep their numbers.
func (l *IncidentLog) Skip(rows int) { l.rows += rows }

// Flush ends the incidents that are under way, and returns them.
func (l *IncidentLog) Flush() (ended []Incident) {
	for _, episode := range l.episodes.Flush() {
		ended = append(ended, finishIncident(episode))
	}
	return ended
}

func addToIncident(i *Incident, score Score) {
	i.Peak = max(i.Peak, score.Value)
	for _, reason := range score.Reasons {
		at := slices.IndexFunc(i.Reasons, func(r Reason) bool { return r.Column == reason.Column })
		if at < 0 {
			i.Reasons = append(i.Reasons, reason)
			continue
		}
		kept := &i.Reasons[at]
		if kept.Excess += reason.Excess; distance(reason) > distance(*kept) {
			kept.Seen, kept.Expected = reason.Seen, reason.Expected
		}
	}
}

// distance is how far a number is from what was expected. Other values are alike or not.
func distance(r Reason) float64 {
	seen, isNumber := cells.ParseNumber(r.Seen)
	if expected, ok := cells.ParseNumber(r.Expected); ok && isNumber {
		return math.Abs(seen - expected)
	}
	if r.Seen == r.Expected {
		return 0
	}
	return math.SmallestNonzeroFloat64
}

func finishIncident(e *series.Episode[Incident]) Incident {
	const mostReasons, leastOfWorst = 3, 0.2
	i := e.Notes
	i.Group, i.StartRow, i.EndRow, i.Rows = e.First.Group, e.FirstRow, e.LastRow, e.Rows
	i.Start, i.End = cmp.Or(e.First.Stamp, strconv.Itoa(e.FirstRow)), cmp.Or(e.Last.Stamp, strconv.Itoa(e.LastRow))
	slices.SortStableFunc(i.Reasons, func(a, b Reason) int { return cmp.Compare(b.Excess, a.Excess) })
	for len(i.Reasons) > mostReasons || len(i.Reasons) > 1 && i.Reasons[len(i.Reasons)-1].Excess < leastOfWorst*i.Reasons[0].Excess {
		i.Reasons = i.Reasons[:len(i.Reasons)-1]
	}
	return i
}
