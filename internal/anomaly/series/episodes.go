package series

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/model"
)

// An episode is over once its scores have been ordinary for calmRows, or unflagged for
// quietRows. So a score that hovers at the threshold, as under slow drift, makes one.
const (
	ordinaryProbability = 0.05
	calmRows, quietRows = 16, 512
)

// An Episode is flagged rows of one group that belong together, and what its caller notes about them.
type Episode[T any] struct {
	First, Last Key
	// FirstRow and LastRow are places in the whole stream. Rows counts the group's own from one to the other.
	FirstRow, LastRow, Rows int
	Notes                   T

	timeline    Timeline
	calm, quiet int
}

// Episodes merges flags. It holds only the episodes that are under way.
type Episodes[T any] struct {
	clock    *model.Clock
	calmRows int
	open     map[string]*Episode[T]
}

// NewEpisodes merges the flags of a series, which may be empty. A pause ends an episode, and long windows need a longer calm.
func NewEpisodes[T any](s *model.Series) *Episodes[T] {
	e := &Episodes[T]{clock: s.Clock, calmRows: calmRows, open: map[string]*Episode[T]{}}
	for _, a := range s.Autoencoders {
		e.calmRows = max(e.calmRows, a.Judged*a.Span/2)
	}
	return e
}

// Add takes in a row. It returns the episode that is now over, and the one that a flagged row belongs to. Either may be nil.
func (e *Episodes[T]) Add(key Key, row int, flagged bool, tailProbability float64) (ended, current *Episode[T]) {
	if current = e.open[key.Group]; current != nil {
		current.quiet++
		if current.calm++; tailProbability <= ordinaryProbability {
			current.calm = 0
		}
		paused, _ := current.timeline.Advance(e.clock, key)
		if paused || !flagged && (current.calm >= e.calmRows || current.quiet >= quietRows) {
			ended, current = current, nil
			delete(e.open, key.Group)
		}
	}
	if !flagged {
		return ended, nil
	}
	if current == nil {
		current = &Episode[T]{First: key, FirstRow: row, quiet: 1}
		_, _ = current.timeline.Advance(e.clock, key) // A first row follows nothing.
		e.open[strings.Clone(key.Group)] = current
	}
	current.Last, current.LastRow, current.Rows = key, row, current.Rows+current.quiet
	current.calm, current.quiet = 0, 0
	return ended, current
}

// Flush ends the episodes that are under way, and returns them, the earliest first.
func (e *Episodes[T]) Flush() []*Episode[T] {
	defer clear(e.open)
	return slices.SortedFunc(maps.Values(e.open), func(a, b *Episode[T]) int { return cmp.Compare(a.FirstRow, b.FirstRow) })
}
