package xlsx

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// A merge is a range of cells that all show the value of the first. Rows count from 1 and columns from 0.
type merge struct{ top, bottom, left, right int }

var mergeTag = cells.LazyPattern(`^(?:\w+:)?mergeCell\s[^>]*ref=["']([A-Z]+\d+):([A-Z]+\d+)`)

// readMerges returns a sheet's merges from the top down. They stand after its
// rows, which this passes over without decoding them.
func readMerges(sheet *format.Input) (merges []merge, _ error) {
	for {
		tag, err := sheet.ReadSlice('<')
		if bytes.Contains(tag, []byte("mergeCell")) {
			if match := mergeTag().FindSubmatch(tag); match != nil {
				left, top, firstErr := excelize.CellNameToCoordinates(string(match[1]))
				right, bottom, lastErr := excelize.CellNameToCoordinates(string(match[2]))
				if firstErr != nil || lastErr != nil || right < left {
					return nil, errDamaged(sheet)
				}
				merges = append(merges, merge{top, bottom, left - 1, right - 1})
			}
		}
		if errors.Is(err, io.EOF) {
			slices.SortFunc(merges, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
			return merges, nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, errDamaged(sheet)
		}
	}
}

// A merger gives merged cells their value, in rows that come from the top down.
type merger struct {
	merges []merge // not yet reached
	open   map[int]openMerge
}

// An openMerge is one that may reach further down. It is kept under its left column.
type openMerge struct {
	merge
	value cell
}

// fillDown fills the first column of each merge in a row, and lists the merges that reach further right.
func (m *merger) fillDown(r *row) {
	for ; len(m.merges) > 0 && m.merges[0].top <= r.Line; m.merges = m.merges[1:] {
		if next := m.merges[0]; next.top == r.Line && next.left < len(r.Fields) && r.Fields[next.left] != "" {
			m.open[next.left] = openMerge{next, r.cell(next.left)}
		}
	}
	for left, open := range m.open {
		if open.bottom < r.Line {
			delete(m.open, left)
			continue
		}
		if r.set(left, open.value); open.right > left {
			r.wide = append(r.wide, open.merge)
		}
	}
}

// fillAcross completes the merges of a row of data. A title or a header would pass for another kind of row if it were filled.
func (r *row) fillAcross(width int) {
	for _, m := range r.wide {
		for column := m.left + 1; column <= min(m.right, width-1); column++ {
			r.set(column, r.cell(m.left))
		}
	}
}
