package kernel

import "math"

// FewestColumns is the width from which [ColumnMinima] gains by a row-major matrix.
const FewestColumns = 3

// ColumnMinima sets least to the minimum of each column of m, and places to the first row
// that holds it. It passes over NaN. A column without a value below +Inf gets that, and row 0.
func ColumnMinima(least, places []float32, m Matrix) {
	least, places = least[:m.Cols], places[:m.Cols]
	infinity := float32(math.Inf(1))
	if m.ColStride != 1 || m.Cols < FewestColumns {
		for j := range least {
			best, place := infinity, 0
			for i := range m.Rows {
				if x := m.Data[i*m.RowStride+j*m.ColStride]; x < best {
					best, place = x, i
				}
			}
			least[j], places[j] = best, float32(place)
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
