package kernel

import "unsafe"

// Matrix is a view of floats: element (i, j) is Data[i·RowStride + j·ColStride].
// One of the strides is 1.
type Matrix struct {
	Data                 []float32
	Rows, Cols           int
	RowStride, ColStride int
}

// Floats returns n zeros that start on a cache line, where vector loads are fastest.
func Floats(n int) []float32 {
	const line = 64
	room := make([]float32, n+line/4-1)
	skip := int(-uintptr(unsafe.Pointer(&room[0])) % line / 4)
	return room[skip : skip+n : skip+n]
}

// Resize makes buffer n floats long and returns it. It allocates only to grow,
// and then does not keep the values.
func Resize(buffer *[]float32, n int) []float32 {
	if cap(*buffer) < n {
		*buffer = Floats(n)
	}
	*buffer = (*buffer)[:n]
	return *buffer
}

// Reshape is Resize for a row-major matrix.
func Reshape(buffer *[]float32, rows, cols int) Matrix {
	return View(Resize(buffer, rows*cols), rows, cols)
}

// Ones returns a row of n ones, whose product with a matrix sums its rows. Nothing may change it.
func Ones(n int) Matrix { return Matrix{Data: one, Rows: 1, Cols: n} }

// NewMatrix returns a row-major matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return View(Floats(rows*cols), rows, cols) }

// View returns the first rows × cols values of data as a row-major matrix.
func View(data []float32, rows, cols int) Matrix {
	return Matrix{data[:rows*cols], rows, cols, cols, 1}
}

// T returns the transpose, which shares m's values.
func (m Matrix) T() Matrix { return Matrix{m.Data, m.Cols, m.Rows, m.ColStride, m.RowStride} }

// At returns element (i, j).
func (m Matrix) At(i, j int) float32 { return m.Data[i*m.RowStride+j*m.ColStride] }

// Row returns row i of a row-major matrix.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.RowStride:][:m.Cols] }

// RowRange returns the rows from lo up to hi, which share m's values.
func (m Matrix) RowRange(lo, hi int) Matrix {
	if m.Rows = hi - lo; m.Rows == 0 || m.Cols == 0 {
		m.Data = nil
	} else {
		m.Data = m.Data[lo*m.RowStride:][:m.extent()]
	}
	return m
}

// ColRange returns the columns from lo up to hi, which share m's values.
func (m Matrix) ColRange(lo, hi int) Matrix {
	if m.Cols = hi - lo; m.Rows == 0 || m.Cols == 0 {
		m.Data = nil
	} else {
		m.Data = m.Data[lo*m.ColStride:][:m.extent()]
	}
	return m
}

// extent is the length of Data that a matrix with any elements needs.
func (m *Matrix) extent() int { return (m.Rows-1)*m.RowStride + (m.Cols-1)*m.ColStride + 1 }

// valid guards the assembly, which checks no bounds.
func (m *Matrix) valid() bool {
	return m.RowStride >= 0 && m.ColStride >= 0 && m.extent() <= len(m.Data)
}

const transposeBlock = 8

// Copy copies src to dst, which has the same shape. Either may be transposed.
func Copy(dst, src Matrix) {
	if dst.Rows == 0 || dst.Cols == 0 {
		return
	}
	if dst.Rows != src.Rows || dst.Cols != src.Cols || !dst.valid() || !src.valid() {
		panic("kernel: matrices do not fit")
	}
	if dst.ColStride != 1 {
		dst, src = dst.T(), src.T()
	}
	switch {
	case src.ColStride == 1:
		copyRowsGo(dst.Data, src.Data, src.Rows, src.Cols, dst.RowStride, src.RowStride)
	case min(src.Rows, src.Cols) >= transposeBlock:
		active.transpose(dst.Data, src.Data, src.Cols, src.Rows, dst.RowStride, src.ColStride)
	default:
		transposeGo(dst.Data, src.Data, src.Cols, src.Rows, dst.RowStride, src.ColStride)
	}
}

// pairColumns sets each word of dst to two values in bfloat16: one from the left half
// of src, and one from the right. Both matrices are transposed, or neither.
func pairColumns(dst, src Matrix) {
	if dst.Rows != src.Rows || 2*dst.Cols != src.Cols || !dst.valid() || !src.valid() {
		panic("kernel: matrices do not fit")
	}
	high := src.Data[dst.Cols*src.ColStride:]
	if src.ColStride != 1 {
		dst, src = dst.T(), src.T()
	}
	active.pairBF16(dst.Data, src.Data, high, dst.Rows, dst.Cols, dst.RowStride, src.RowStride)
}

// pairSlices returns count words in room, each of a value from low and one from high in bfloat16.
func pairSlices(room *[]float32, count int, low, high []float32) []float32 {
	active.pairBF16(Resize(room, count), low[:count], high[:count], 1, count, 0, 0)
	return *room
}
