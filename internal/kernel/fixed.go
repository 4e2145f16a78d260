package kernel

import "math"

// HasFixed reports whether the family in use multiplies [Fixed] matrices, which
// it then does up to twice as fast as float32 ones.
func HasFixed() bool { return active.panelFixed != nil }

// Fixed is a matrix in fixed point: 16-bit integers times one unit. The zero
// value is ready for use, and refilling one reuses its memory.
type Fixed struct {
	rows, cols  int
	steps, unit float32
	// A row shares its words with the row half the matrix below, so that filling needs no shuffles.
	words []float32
	// The kernel's argument lives here, because on the stack it would escape.
	tile tile
}

// Fill rounds a row-major matrix of finite values, none of them beyond ±bound. That
// becomes the largest integer with which a sum over the rows cannot overflow: 5,792 for 64 rows.
func (f *Fixed) Fill(values []float32, rows, cols int, bound float32) {
	if f.rows != rows {
		f.steps = float32(min(int(math.Sqrt(math.MaxInt32/float64(rows))), math.MaxInt16))
	}
	if bound < tiny {
		bound = tiny
	}
	f.rows, f.cols, f.unit = rows, cols, bound/f.steps
	half, scale := (rows+1)/2*cols, f.steps/bound
	words, high := Resize(&f.words, half+active.lanes)[:half], values[half:rows*cols]
	active.pairFixed(words[:len(high)], values, high, scale)
	if unpaired := words[len(high):]; len(unpaired) > 0 {
		clear(unpaired)
		active.pairFixed(unpaired, values[len(high):], unpaired, scale)
	}
}

// MultiplyFixed sets the row-major c to aᵀ·b, with bias[i] added to row i. It
// needs [HasFixed]. Calls that overlap may share b, but not a.
func MultiplyFixed(c []float32, a, b *Fixed, bias []float32) {
	if a.rows != b.rows || len(c) != a.cols*b.cols || len(bias) != a.cols {
		panic("kernel: matrices do not fit")
	}
	t := &a.tile
	t.c, t.start, t.a, t.b = c, bias, a.words, b.words
	t.m, t.n, t.k = a.cols, b.cols, (a.rows+1)/2
	t.cRow, t.startRow, t.aRow, t.aCol, t.bRow, t.bPanel = b.cols, 1, 1, a.cols, b.cols, active.panelWidth
	active.panelFixed(t, a.unit*b.unit)
}
