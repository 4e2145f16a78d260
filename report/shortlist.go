package report

import (
	"cmp"
	"slices"
)

// A shortlist keeps the items of the highest priority from a stream of chunks,
// the earliest among equals.
type shortlist[T any] struct {
	size    int
	entries []entry[T] // by falling priority
}

type entry[T any] struct {
	priority float64
	item     T
}

// offer considers a chunk of n rows, and builds items for only those that may enter.
func (s *shortlist[T]) offer(n int, priority func(row int) float64, build func(rows []int) ([]T, error)) error {
	rows := shortlist[int]{size: s.size}
	for row := range n {
		if p := priority(row); len(s.entries) < s.size || p > s.entries[s.size-1].priority {
			rows.entries = append(rows.entries, entry[int]{p, row})
		}
	}
	if rows.trim(); len(rows.entries) == 0 {
		return nil
	}
	items, err := build(rows.items())
	if err != nil {
		return err
	}
	for i, item := range items {
		s.entries = append(s.entries, entry[T]{rows.entries[i].priority, item})
	}
	s.trim()
	return nil
}

func (s *shortlist[T]) trim() {
	slices.SortStableFunc(s.entries, func(a, b entry[T]) int { return cmp.Compare(b.priority, a.priority) })
	s.entries = slices.Delete(s.entries, min(len(s.entries), s.size), len(s.entries))
}

func (s *shortlist[T]) items() []T {
	items := make([]T, len(s.entries))
	for i, e := range s.entries {
		items[i] = e.item
	}
	return items
}
