package cells

import "math"

// Spread returns the i-th of count rows that stand for all of total. They are
// placed by the golden ratio, which no period in the data can keep step with.
func Spread(i, count, total int) int {
	from, to := i*total/count, (i+1)*total/count
	_, place := math.Modf(float64(i) * math.Phi)
	return from + int(place*float64(to-from))
}
