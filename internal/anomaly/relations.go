package anomaly

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// FitRelations predicts each feature from the others or, if projected, from the
// space's coordinates. It measures each feature's error against the largest few
// that it makes on the points.
func FitRelations(engine *kernel.Engine, space *model.Space, units Units, all Points, projected bool) *model.Relations {
	width := len(space.Gain)
	r := &model.Relations{Projected: projected, Bias: make([]float32, width)}
	if projected {
		weights := kernel.NewMatrix(space.Rank, width)
		kernel.Copy(weights, kernel.View(space.Basis, width, space.Rank).T())
		r.Weights = weights.Data
	} else {
		r.Weights, r.Bias = regressOnOthers(engine, withoutGrossErrors(all.Units))
	}
	residuals := (&relations{Relations: r, view: &view{Points: all, engine: engine}}).predict()
	kernel.Axpy(residuals.Data, -1, all.Units.Data)

	// A column with heavy tails, or with wrong values among the rows, blunts only itself.
	const rowsPerLargest, leastError = 500, 2e-3
	largest := kernel.NewMatrix(width, 2+residuals.Rows/rowsPerLargest) // rising
	for i := range residuals.Rows {
		for f, residual := range residuals.Row(i) {
			if size := float32(math.Abs(float64(residual))); size > largest.Data[f*largest.Cols] {
				largest.Row(f)[0] = size
				slices.Sort(largest.Row(f))
			}
		}
	}
	for f := range width {
		// One step in a feature of few values is no surprise, however well the others have foretold it so far.
		r.Gain = append(r.Gain, 1/max(largest.At(f, 0), units.Step[f]/2, leastError))
	}
	return r
}

// withoutGrossErrors copies the rows that hold no far-out value, or all if those are common.
func withoutGrossErrors(units kernel.Matrix) kernel.Matrix {
	const farOut = 8
	var all, near []int
	for row := range units.Rows {
		if all = append(all, row); kernel.Largest(units.Row(row)) < farOut {
			near = append(near, row)
		}
	}
	if 4*len(near) < 3*len(all) {
		near = all
	}
	return selectRows(units, near)
}

// regressOnOthers overwrites x. With P the inverse of the covariance, feature f has the weights −P[:,f]/P[f,f].
func regressOnOthers(engine *kernel.Engine, x kernel.Matrix) (weights, bias []float32) {
	mean, covariance := scatter(engine, x)
	scale(covariance.Data, 1/float32(x.Rows))
	crowding := float64(x.Cols) / float64(x.Rows)
	t := whitening(covariance, 1e-5+0.1*crowding*crowding)
	p, divisors := times(engine, t, t.T()), make([]float32, x.Cols)
	for f := range divisors {
		divisors[f], p.Row(f)[f] = -p.At(f, f), 0
	}
	bias = slices.Clone(mean)
	for f := range divisors {
		kernel.Div(p.Row(f), p.Row(f), divisors)
		kernel.Axpy(bias, -mean[f], p.Row(f))
	}
	return p.Data, bias
}

// relations scores by a [model.Relations].
type relations struct {
	*model.Relations
	*view
	residuals, columns []float32
}

func (r *relations) predict() kernel.Matrix {
	if r.Projected {
		return r.multiply(&r.residuals, r.Coordinates, r.Weights, r.Bias)
	}
	return r.multiply(&r.residuals, r.Units, r.Weights, r.Bias)
}

func (r *relations) score(dst []float32) {
	residuals := r.predict()
	kernel.Axpy(r.residuals, -1, r.Units.Data)
	r.clearGaps(r.residuals)
	for row := range dst {
		kernel.Mul(residuals.Row(row), 1, residuals.Row(row), r.Gain)
		dst[row] = kernel.Largest(residuals.Row(row))
	}
	kernel.Clamp(dst, model.RelationsFloor, maxTerm)
	kernel.Log(dst, 0)
}

func (r *relations) excesses(row int) []float32 {
	residuals := r.residuals[row*r.rows.Width:]
	return r.byColumn(&r.columns, func(f int) float32 { return max(residuals[f], -residuals[f]) })
}

func (r *relations) impute(cells []cell) {
	predicted := r.predict()
	for _, at := range cells {
		r.setCell(at, func(f int) float32 { return predicted.At(at.row, f) })
	}
}
