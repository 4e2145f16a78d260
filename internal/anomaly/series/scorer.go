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

	autoencoders []*Autoencoder
	// While the autoencoders work on one block, the other is handed out and filled anew.
	blocks [2]block
}

// A block is some rows on their way to a score.
type block struct {
	results []Result
	// For each autoencoder, residuals has each row's window and then what its reconstruction leaves, and errors what that weighs.
	residuals []kernel.Matrix
	errors    [][]float32
	// watched has, for each level, what it sees of each row.
	watched []kernel.Matrix
}

type group struct {
	*Track
	timeline Timeline
	// recent is a ring of the latest scores, before they were held.
	recent [model.HoldRows]float32
}

// A Result is the score of one row.
type Result struct {
	Score float32
	// Seen counts the group's rows since its start or its last pause, this one included.
	Seen int

	group *group
	block *block
	// index is the row's place in its block.
	index int
	// novel is the input that is unseen or out, and level the level that sets the score. Either may be -1.
	novel, level int
}

// NewScorer returns a scorer that has seen no rows, and takes at most maxGroups groups.
func NewScorer(s *model.Series, schema *feature.Schema, maxGroups int) *Scorer {
	scorer := &Scorer{series: s, schema: schema, maxGroups: maxGroups, groups: map[string]*group{}}
	for i := range s.Autoencoders {
		scorer.autoencoders = append(scorer.autoencoders, NewAutoencoder(&s.Autoencoders[i]))
	}
	for i := range scorer.blocks {
		count := len(s.Autoencoders)
		scorer.blocks[i] = block{residuals: make([]kernel.Matrix, count), errors: make([][]float32, count), watched: make([]kernel.Matrix, len(s.Levels))}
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
		pool = parallel.NewPool(min(1+len(s.autoencoders), runtime.GOMAXPROCS(0)))
		defer pool.Close()
	}
	measured, other := &s.blocks[0], &s.blocks[1]
	measured.results, other.results = measured.results[:0], other.results[:0]
	for next := 0; next < rows.Rows+2*size; next, measured, other = next+size, other, measured {
		pool.Run(1+len(s.autoencoders), func(_, job int) {
			if job > 0 {
				if i := job - 1; len(measured.results) > 0 {
					s.autoencoders[i].measure(&measured.errors[i], measured.residuals[i])
				}
				return
			}
			for i := range other.results {
				s.combine(&other.results[i])
				visit(next-2*size+i, &other.results[i])
			}
			if other.results = other.results[:0]; next < rows.Rows {
				s.gather(other, rows, keys[next:min(next+size, rows.Rows)], next)
			}
		})
	}
}

// gather pushes the rows from first on to their tracks, and copies what is measured of each to a block.
func (s *Scorer) gather(b *block, rows *feature.Matrix, keys []Key, first int) {
	for i := range b.residuals {
		b.residuals[i] = kernel.Reshape(&b.residuals[i].Data, len(keys), s.series.Autoencoders[i].Steps*rows.Width)
	}
	for i := range b.watched {
		b.watched[i] = kernel.Reshape(&b.watched[i].Data, len(keys), rows.Width)
	}
	for index, key := range keys {
		g := s.groups[key.Group]
		if g == nil {
			g = &group{Track: NewTrack(s.series, s.schema, key.Group)}
			s.groups[strings.Clone(key.Group)] = g
		}
		if afresh, _ := g.timeline.Advance(s.series.Clock, key); afresh {
			g.Restart()
		}
		novel := g.Push(rows.Row(first+index), model.GapsOf(rows.Gaps, first+index), key.Local)
		b.results = append(b.results, Result{Seen: g.Len(), group: g, block: b, index: index, novel: novel})
		for i := range b.residuals {
			b.setWindow(b.residuals[i], index, &s.series.Autoencoders[i])
		}
		for i := range b.watched {
			g.Watch(b.watched[i].Row(index), &s.series.Levels[i])
		}
	}
}

// setWindow writes that of the latest row of a track, which is at an index of the block.
func (b *block) setWindow(windows kernel.Matrix, index int, a *model.WindowAutoencoder) {
	r, window := &b.results[index], windows.Row(index)
	// All steps but the newest are those of the window a step ago, if the block has that.
	if ago := index - a.Span; !a.Centred && ago >= 0 && b.results[ago].group == r.group && b.results[ago].Seen == r.Seen-a.Span {
		width := len(window) / a.Steps
		copy(window[width:], windows.Row(ago))
		window = window[:width]
	}
	r.group.Window(window, a)
}

// combine sets a row's score from its errors and means, and from its group's recent scores.
func (s *Scorer) combine(r *Result) {
	var sum, full float64
	for i := range s.autoencoders {
		if r.Seen >= s.series.Autoencoders[i].Rows() {
			sum, full = sum+float64(r.block.errors[i][r.index]), full+1
		}
	}
	score := float32(math.Sqrt(sum / max(full, 1)))
	r.level = -1
	for i, level := range s.series.Levels {
		for f, watched := range r.block.watched[i].Row(r.index) {
			if shift := watched * level.Gain[f]; shift > score || -shift > score {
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
