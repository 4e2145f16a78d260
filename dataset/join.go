package dataset

import (
	"fmt"
	"slices"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// dropMargins removes the empty, unnamed columns that spreadsheets leave, and returns
// what is left of the written header. In a table without names only those at the
// sides go, so that positions hold.
func dropMargins(g *cells.Grid, written []string) []string {
	var kept []int
	for column, name := range written {
		if name != "" || !g.IsEmpty(column) {
			kept = append(kept, column)
		}
	}
	if len(kept) == 0 || g.Len() == 0 {
		return written
	}
	header := pick(g.Header, kept)
	if !g.HasNames {
		kept = sequence(kept[0], kept[len(kept)-1]+1)
		header = cells.Numbered("x", len(kept))
	}
	if len(kept) < len(g.Header) {
		rearrange(g, kept)
		g.Header = header
	}
	return pick(written, kept)
}

// rearrange keeps the given columns of every block, in the given order.
func rearrange(g *cells.Grid, columns []int) {
	for _, b := range g.Blocks {
		b.Bytes = pickColumns(b.Bytes, len(g.Header), columns)
		b.Singles = pickColumns(b.Singles, len(g.Header), columns)
		b.Doubles = pickColumns(b.Doubles, len(g.Header), columns)
	}
}

func pickColumns[T any](values []T, width int, columns []int) []T {
	if values == nil {
		return nil
	}
	picked, row := values[:0], make([]T, width)
	for from := 0; from < len(values); from += width {
		copy(row, values[from:])
		for _, column := range columns {
			picked = append(picked, row[column])
		}
	}
	return picked
}

func pick[T any](values []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

func sequence(from, to int) []int {
	numbers := make([]int, to-from)
	for i := range numbers {
		numbers[i] = from + i
	}
	return numbers
}

// appendGrid adds the rows of g, whose columns it matches by name where it can.
func appendGrid(all, g *cells.Grid) error {
	if all.HasNames && g.HasNames {
		order, err := matchColumns(all, g)
		if err != nil {
			return err
		}
		if !slices.IsSorted(order) {
			rearrange(g, order)
		}
		for i := range all.Types {
			if all.Types[i] != g.Type(order[i]) {
				all.Types[i] = cells.Type{}
			}
		}
	} else if len(g.Header) != len(all.Header) {
		return fmt.Errorf("%s has %d columns, but %s has %d", g.Name, len(g.Header), all.Name, len(all.Header))
	}
	if a, b := all.Picture, g.Picture; a != nil && b != nil && (a.Width != b.Width || a.Channels != b.Channels) {
		return fmt.Errorf("the images of %s have another shape than those of %s", g.Name, all.Name)
	}
	if a, b := all.Picture, g.Picture; a != nil && b != nil && a.Max > 0 && b.Max > 0 {
		if min(a.Max, b.Max) == 255 && max(a.Max, b.Max) > 255 {
			return fmt.Errorf("of %s and %s, one has images of 8 bits and one of 16; put them in one folder", all.Name, g.Name)
		}
		a.Max = max(a.Max, b.Max)
	}
	if g.HasNames && !all.HasNames {
		all.Header, all.HasNames = g.Header, true
	}
	all.SideLabels = appendSide(all.SideLabels, all.Len(), g.SideLabels, g.Len())
	all.SidePaths = appendSide(all.SidePaths, all.Len(), g.SidePaths, g.Len())
	all.Remarks = append(all.Remarks, g.Remarks...)
	for _, b := range g.Blocks {
		all.Append(b)
	}
	return format.CheckCells(g.Name, all.Len(), len(all.Header))
}

func matchColumns(all, g *cells.Grid) ([]int, error) {
	order := cells.MatchNames(all.Header, g.Header)
	if lacking := slices.Index(order, -1); lacking >= 0 {
		return nil, fmt.Errorf("%s lacks the column %s, which %s has", g.Name, cells.Quote(all.Header[lacking]), all.Name)
	}
	if extra := slices.Index(cells.MatchNames(g.Header, all.Header), -1); extra >= 0 {
		return nil, fmt.Errorf("%s lacks the column %s, which %s has", all.Name, cells.Quote(g.Header[extra]), g.Name)
	}
	return order, nil
}

// appendSide joins two side columns, either of which may be absent.
func appendSide(first []string, firstRows int, second []string, secondRows int) []string {
	if first == nil && second == nil {
		return nil
	}
	joined := make([]string, firstRows+secondRows)
	copy(joined, first)
	copy(joined[firstRows:], second)
	return joined
}
