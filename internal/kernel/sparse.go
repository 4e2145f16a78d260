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

// Sparse lists the non-zero elements of a matrix, row by row. The zero value is
// ready for use, and refilling one reuses its memory.
type Sparse struct {
	cols    int
	starts  []int32
	entries []entry
}

// Fill lists the non-zeros of the row-major matrix m. It gives up, and returns
// false, once they exceed the share maxDensity.
func (s *Sparse) Fill(m Matrix, maxDensity float64) bool {
	most := int(min(maxDensity*float64(m.Rows*m.Cols), math.MaxInt32/2))
	s.cols, s.starts, s.entries = m.Cols, append(s.starts[:0], 0), s.entries[:0]
	for i := range m.Rows {
		s.entries = appendNonZeros(s.entries, m.Row(i))
		s.starts = append(s.starts, int32(len(s.entries)))
		// A dense matrix shows itself long before its end.
		if len(s.entries) > min(most, 2*most/m.Rows*(i+8)+m.Cols) {
			return false
		}
	}
	return true
}

// appendNonZeros has no branch on the values, which could not be predicted.
func appendNonZeros(entries []entry, row []float32) []entry {
	n := len(entries)
	entries = slices.Grow(entries, len(row))[:n+len(row)]
	for j, x := range row {
		entries[n] = entry{uint32(j), x}
		n += int((uint64(math.Float32bits(x)<<1) + math.MaxUint32) >> 32)
	}
	return entries[:n]
}

// FillTransposed makes s the transpose of from.
func (s *Sparse) FillTransposed(from *Sparse) {
	s.cols = from.rows()
	s.entries = slices.Grow(s.entries[:0], len(from.entries))[:len(from.entries)]
	s.starts = slices.Grow(s.starts[:0], from.cols+2)[:from.cols+2]
	clear(s.starts)
	for _, e := range from.entries {
		s.starts[e.column+2]++
	}
	for j := range from.cols {
		s.starts[j+2] += s.starts[j+1]
	}
	next := s.starts[1:]
	for i := range from.rows() {
		for _, e := range from.entries[from.starts[i]:from.starts[i+1]] {
			s.entries[next[e.column]] = entry{uint32(i), e.value}
			next[e.column]++
		}
	}
	s.starts = s.starts[:from.cols+1]
}

func (s *Sparse) rows() int { return len(s.starts) - 1 }
