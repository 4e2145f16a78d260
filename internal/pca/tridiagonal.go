package pca

import (
	"math"

	"github.com/evoae/evoae/internal/kernel"
)

// diagonalise turns the diagonal d of a symmetric tridiagonal matrix into its eigenvalues, by implicit QL
// steps with Wilkinson's shift, and reports whether they converged. e lies beside d, and ends in a zero.
// Each rotation is applied to the rows of vectors too. gonum's Dsteqr rotates columns, and so triples a decomposition's time.
func diagonalise(d, e []float64, vectors kernel.Matrix) bool {
	const epsilon, stepsPerValue = 1e-15, 30
	negligible, spare := 0.0, kernel.Floats(vectors.Cols)
	for i := range d {
		negligible = max(negligible, epsilon*(math.Abs(d[i])+math.Abs(e[i])))
	}
	for first, steps := 0, 0; first < len(d); {
		last := first
		for math.Abs(e[last]) > negligible {
			last++
		}
		if last == first {
			first++
			continue
		}
		if steps++; steps > stepsPerValue*len(d) {
			return false
		}
		g := (d[first+1] - d[first]) / (2 * e[first])
		g = d[last] - d[first] + e[first]/(g+math.Copysign(math.Hypot(g, 1), g))
		sin, cos, moved := 1.0, 1.0, 0.0
		for i := last - 1; i >= first; i-- {
			bulge, beside := sin*e[i], cos*e[i]
			length := math.Sqrt(bulge*bulge + g*g)
			if e[i+1], sin, cos = length, 0, 1; length > 0 {
				sin, cos = bulge/length, g/length
			}
			g = d[i+1] - moved
			r := (d[i]-g)*sin + 2*cos*beside
			moved = sin * r
			d[i+1], g = g+moved, cos*r-beside

			upper, lower := vectors.Row(i), vectors.Row(i+1)
			kernel.Combine(spare, float32(cos), upper, float32(-sin), lower)
			kernel.Combine(lower, float32(sin), upper, float32(cos), lower)
			copy(upper, spare)
		}
		d[first], e[first], e[last] = d[first]-moved, g, 0
	}
	return true
}
