package optimizetest

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/optimize"
)

// A Function is a standard test function of any dimension. Each has its minimum
// of 0 where all coordinates are 1, away from where a search starts.
type Function struct {
	Name string
	Loss func(x []float32) float64
}

// Sphere is Σ z², with z = x − 1.
func Sphere() Function {
	return separable("sphere", func(z, _ float64) float64 { return z * z })
}

// Ellipsoid is a sphere whose terms have weights from 1 to a million.
func Ellipsoid() Function {
	return separable("ellipsoid", func(z, position float64) float64 { return math.Exp(6*math.Ln10*position) * z * z })
}

// Rastrigin is Σ z² + 10·(1 − cos 2πz), which has a local minimum near every whole z.
func Rastrigin() Function {
	return separable("rastrigin", func(z, _ float64) float64 { return z*z + 10*(1-math.Cos(2*math.Pi*z)) })
}

// Rosenbrock is Σ 100·(xᵢ₊₁ − xᵢ²)² + (1 − xᵢ)², a narrow curved valley.
func Rosenbrock() Function {
	return Function{"rosenbrock", func(x []float32) (sum float64) {
		for i := range len(x) - 1 {
			a, b := float64(x[i]), float64(x[i+1])
			sum += 100*(b-a*a)*(b-a*a) + (1-a)*(1-a)
		}
		return sum
	}}
}

// Rotation returns the rows of a random orthogonal matrix, always the same for one dimension.
func Rotation(dimension int) [][]float64 {
	random, rows := rand.New(rand.NewPCG(0, uint64(dimension))), make([][]float64, dimension)
	for i := range rows {
		rows[i] = make([]float64, dimension)
		for j := range rows[i] {
			rows[i][j] = random.NormFloat64()
		}
		for _, earlier := range rows[:i] {
			floats.AddScaled(rows[i], -floats.Dot(rows[i], earlier), earlier)
		}
		floats.Scale(1/floats.Norm(rows[i], 2), rows[i])
	}
	return rows
}

// Rotated turns f about its minimum, so that no method gains from moving along the axes.
func Rotated(f Function, rotation [][]float64) Function {
	return Function{"rotated " + f.Name, func(x []float32) float64 {
		z, turned := make([]float64, len(x)), make([]float32, len(x))
		for i, value := range x {
			z[i] = float64(value) - 1
		}
		for i, row := range rotation {
			turned[i] = float32(1 + floats.Dot(row, z))
		}
		return f.Loss(turned)
	}}
}

// separable sums a term over the coordinates, whose positions run from 0 to 1.
func separable(name string, term func(z, position float64) float64) Function {
	return Function{name, func(x []float32) (sum float64) {
		for i, value := range x {
			sum += term(float64(value)-1, float64(i)/float64(max(len(x)-1, 1)))
		}
		return sum
	}}
}

// Converges checks a convergence budget: minimising f, m must reach target within p.Evaluations.
func Converges(t testing.TB, m optimize.Method, p optimize.Problem, f Function, target float64) {
	t.Helper()
	result, err := optimize.Minimize(t.Context(), m, p, f.Loss)
	switch {
	case err != nil:
		t.Errorf("%s on %s: %v", m.Name, f.Name, err)
	case !(result.Loss <= target):
		t.Errorf("%s reached %.3g on %s in %d evaluations, want at most %.3g", m.Name, result.Loss, f.Name, result.Evaluations, target)
	}
}
