// Package series scores rows in the order of time, as a [model.Series] defines.
// A score rests on its row and earlier ones alone, and not on how the rows were cut into calls.
package series

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/parallel"
)

// ErrTooManyGroups is wrapped by the error for a group past a scorer's limit.
var ErrTooManyGroups = errors.New("there are too many groups")

// A Scorer remembers the latest rows of each group. One goroutine uses it at a time.
type Scorer struct {
	series    *model.Series
	schema    *feature.Schema
	maxGroups int
	groups    map[string]*group

	// The rest is for the block of rows at hand.
	results []Result
	members []member
	// means has, for each level, the mean deviations of each row.
	means []kernel.Matrix
}

type group struct {
	*Track
	timeline Timeline
	// recent is a ring of the latest scores, before they were held.
	recent [model.HoldRows]float32
}

type member struct {
	*Autoencoder
	// residuals has each row's window, and then what its reconstruction leaves.
	residuals kernel.Matrix
	weighted  []float32
	errors    []float32
}

// A Result is the score of one row.
type Result struct {
	Score float32
	// Seen counts the group's rows since its start or its last pause, this one included.
	Seen int

	group *group
	// index is the row's place in its block.
	index int
	// novel is the input that is unseen or out, and level the level that sets the score. Either may be -1.
	novel, level int
}

// NewScorer returns a scorer that has seen no rows, and takes at most maxGroups groups.
func NewScorer(s *model.Series, schema *feature.Schema, maxGroups int) *Scorer {
	scorer := &Scorer{series: s, schema: schema, maxGroups: maxGroups, groups: map[string]*group{}, means: make([]kernel.Matrix, len(s.Levels))}
	for i := range s.Autoencoders {
		scorer.members = append(scorer.members, member{Autoencoder: NewAutoencoder(&s.Autoencoders[i])})
	}
	return scorer
}

// Check returns the first row that Score could not take, and why. It changes nothing.
func (s *Scorer) Check(keys []Key) (row int, err error) {
	timelines, groups := map[string]*Timeline{}, len(s.groups)
	for row, key := range keys {
		timeline := timelines[key.Group]
		if timeline == nil {
			timeline = &Timeline{}
			timelines[key.Group] = timeline
			if g := s.groups[key.Group]; g != nil {
				*timeline = g.timeline
			} else if groups++; groups > s.maxGroups {
				return row, fmt.Errorf("%w: %s of column %s would pass the limit of %d", ErrTooManyGroups, cells.Quote(key.Group), cells.Quote(s.series.Group), s.maxGroups)
			}
		}
		if _, err := timeline.Advance(s.series.Clock, key); err != nil {
			return row, err
		}
	}
	return 0, nil
}

// Score takes in scaled rows whose keys have passed Check, and calls visit for each
// in turn. It uses pool, or all cores if that is nil.
func (s *Scorer) Score(pool *parallel.Pool, rows *feature.Matrix, keys []Key, visit func(row int, r *Result)) {
	size := max(8, min(256, 1<<14/rows.Width))
	if pool == nil && rows.Rows > size {
		pool = parallel.NewPool(min(len(s.members), runtime.GOMAXPROCS(0)))
		defer pool.Close()
	}
	for first := 0; first < rows.Rows; first += size {
		s.gather(rows, keys, first, min(size, rows.Rows-first))
		pool.Run(len(s.members), func(_, i int) { s.members[i].measure(&s.series.Autoencoders[i]) })
		for i := range s.results {
			s.combine(&s.results[i])
			visit(first+i, &s.results[i])
		}
	}
}

// gather pushes a block of rows to their tracks, and copies each row's windows and means.
func (s *Scorer) gather(rows *feature.Matrix, keys []Key, first, count int) {
	s.results = s.results[:0]
	for i := range s.members {
		m := &s.members[i]
		m.residuals = resized(&m.residuals.Data, count, s.series.Autoencoders[i].Steps*rows.Width)
	}
	for i := range s.means {
		s.means[i] = resized(&s.means[i].Data, count, rows.Width)
	}
	for index, key := range keys[first:][:count] {
		g := s.groups[key.Group]
		if g == nil {
			g = &group{Track: NewTrack(s.series, s.schema, key.Group)}
			s.groups[strings.Clone(key.Group)] = g
		}
		if afresh, _ := g.timeline.Advance(s.series.Clock, key); afresh {
			g.Restart()
		}
		novel := g.Push(rows.Row(first+index), model.GapsOf(rows.Gaps, first+index), key.Local)
		s.results = append(s.results, Result{Seen: g.Len(), group: g, index: index, novel: novel})
		for i := range s.members {
			g.Window(s.members[i].residuals.Row(index), &s.series.Autoencoders[i])
		}
		for i, level := range s.series.Levels {
			g.Mean(s.means[i].Row(index), level.Rows)
		}
	}
}

func (m *member) measure(a *model.WindowAutoencoder) {
	m.Subtract(m.residuals)
	weighted, judged := kernel.Resize(&m.weighted, len(a.Weights)), len(a.Weights)/a.Steps*a.Judged
	for row := range kernel.Resize(&m.errors, m.residuals.Rows) {
		r := m.residuals.Row(row)
		kernel.Mul(weighted, 1, r, a.Weights)
		m.errors[row] = float32(kernel.Dot(weighted[:judged], r[:judged]) / max(1, kernel.Dot(weighted[judged:], r[judged:])))
	}
}

// combine sets a row's score from its errors and means, and from its group's recent scores.
func (s *Scorer) combine(r *Result) {
	var sum, full float64
	for i := range s.members {
		if r.Seen >= s.series.Autoencoders[i].Rows() {
			sum, full = sum+float64(s.members[i].errors[r.index]), full+1
		}
	}
	score := float32(math.Sqrt(sum / max(full, 1)))
	r.level = -1
	for i, level := range s.series.Levels {
		for f, mean := range s.means[i].Row(r.index) {
			if shift := mean * level.Gain[f]; shift > score || -shift > score {
				score, r.level = max(shift, -shift), i
			}
		}
	}
	recent := r.group.recent[:]
	if r.Seen == 1 {
		clear(recent)
	}
	recent[r.Seen%len(recent)] = score
	if r.Score = min(slices.Max(recent), model.HoldFactor*score); r.novel >= 0 {
		r.Score = max(r.Score, s.series.Novelty)
	}
}
