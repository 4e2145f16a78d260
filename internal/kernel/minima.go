package kernel

import "math"

// FewestColumns is the width from which [ColumnMinima] gains by a row-major matrix.
const FewestColumns = 6

// ColumnMinima sets least to the minimum of each column of m, and places to the first row
// that holds it. It passes over NaN. A column without a value below +Inf gets that, and row 0.
func ColumnMinima(least, places []float32, m Matrix) {
	least, places = least[:m.Cols], places[:m.Cols]
	infinity := float32(math.Inf(1))
	if m.ColStride != 1 || m.Cols < FewestColumns {
		for j := range least {
			place := leastPlace(m.Data[j*m.ColStride:], m.Rows, m.RowStride)
			if least[j], places[j] = m.Data[place*m.RowStride+j*m.ColStride], float32(place); !(least[j] < infinity) {
				least[j], places[j] = infinity, 0
			}
		}
		return
	}
	clear(places)
	Clamp(least, infinity, infinity)
	row := func(i int) []float32 { return m.Data[min(i, m.Rows-1)*m.RowStride:][:m.Cols] } // A repeat never wins.
	for i := 0; i < m.Rows; i += 4 {
		active.lower(least, places, row(i), row(i+1), row(i+2), row(i+3), float32(i))
	}
}

// leastPlace finds the first least of some values that are stride apart. It compares
// integers in the values' order, which needs no branch that would often be mispredicted.
func leastPlace(values []float32, count, stride int) int {
	best := int64(math.MaxInt64)
	for i := range count {
		if x := values[i*stride]; !math.IsNaN(float64(x)) {
			bits := int32(math.Float32bits(x))
			best = min(best, int64((bits&math.MaxInt32^bits>>31)-bits>>31)<<32|int64(i))
		}
	}
	return min(int(uint32(best)), count-1)
}
