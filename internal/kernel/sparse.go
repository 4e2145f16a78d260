package kernel

import (
	"math"
	"slices"
)

// sparseWidth is the number of columns that the sparse kernel takes at once.
const sparseWidth = 64

type entry struct {
	column uint32
	value  float32
}

// Sparse lists the non-zero elements of a matrix. The zero value is ready for
// use, and refilling one reuses its memory.
type Sparse struct {
	rows, cols int
	// The columns come in blocks of depth, and each block is listed row by row,
	// with columns counted from the block's first.
	depth   int
	starts  []int32
	entries []entry
}

// shape picks blocks whose part of the right factor fits the first cache,
// unless a row would have too few entries in each to repay coming back to it.
func (s *Sparse) shape(rows, cols int, density float64) (blocks int) {
	const cachedDepth, fewestEntries = 112, 8
	s.rows, s.cols, s.depth = rows, cols, cols
	if density*cachedDepth >= fewestEntries {
		s.depth = evenly(cols, cachedDepth)
	}
	return CeilDiv(cols, s.depth)
}

// Fill lists the non-zeros of the row-major matrix m, unless a sample of its
// rows has more than the share maxDensity of them.
func (s *Sparse) Fill(m Matrix, maxDensity float64) (filled bool) {
	const sampleRows = 8
	s.entries = s.entries[:0]
	sampled := min(sampleRows, m.Rows)
	for i := range sampled {
		s.entries = appendNonZeros(s.entries, m.Row(i*m.Rows/sampled))
	}
	density := float64(len(s.entries)) / float64(sampled*m.Cols)
	if density > maxDensity || m.Rows*m.Cols > math.MaxInt32 {
		return false
	}
	if s.starts = append(s.starts[:0], 0); m.Rows == 1 { // the sample was all of it
		s.rows, s.cols, s.depth, s.starts = 1, m.Cols, m.Cols, append(s.starts, int32(len(s.entries)))
		return true
	}
	s.entries = s.entries[:0]
	for block := range s.shape(m.Rows, m.Cols, density) {
		for i := range m.Rows {
			s.entries = appendNonZeros(s.entries, m.Row(i)[block*s.depth:min((block+1)*s.depth, m.Cols)])
			s.starts = append(s.starts, int32(len(s.entries)))
		}
	}
	return true
}

func appendNonZeros(entries []entry, row []float32) []entry {
	n := len(entries)
	entries = slices.Grow(entries, len(row))[:n+len(row)]
	return entries[:n+active.listNonZeros(entries[n:], row)]
}

// listNonZerosGo returns their number, and may leave anything in the other entries, of which there is
// one for each value. It has no branch on the values, which could not be predicted.
func listNonZerosGo(entries []entry, row []float32) (n int) {
	for j, x := range row {
		entries[n] = entry{uint32(j), x}
		n += isNonZero(x)
	}
	return n
}

func isNonZero(x float32) int { return int((uint64(math.Float32bits(x)<<1) + math.MaxUint32) >> 32) }

// FillTransposed makes s the transpose of from, by a counting sort.
func (s *Sparse) FillTransposed(from *Sparse) {
	lists := from.cols * s.shape(from.cols, from.rows, float64(len(from.entries))/float64(from.rows*from.cols))
	s.entries = slices.Grow(s.entries[:0], len(from.entries))[:len(from.entries)]
	s.starts = slices.Grow(s.starts[:0], lists+2)[:lists+2]
	clear(s.starts)
	from.eachList(func(row, firstCol int, list []entry) {
		counts := s.starts[2+row/s.depth*s.rows+firstCol:]
		for _, e := range list {
			counts[e.column]++
		}
	})
	for i := range lists {
		s.starts[i+2] += s.starts[i+1]
	}
	from.eachList(func(row, firstCol int, list []entry) {
		next, column := s.starts[1+row/s.depth*s.rows+firstCol:], uint32(row%s.depth)
		for _, e := range list {
			s.entries[next[e.column]] = entry{column, e.value}
			next[e.column]++
		}
	})
	s.starts = s.starts[:lists+1]
}

func (s *Sparse) eachList(visit func(row, firstCol int, list []entry)) {
	starts := s.starts
	for firstCol := 0; firstCol < s.cols; firstCol += s.depth {
		for row := range s.rows {
			visit(row, firstCol, s.entries[starts[0]:starts[1]])
			starts = starts[1:]
		}
	}
}
