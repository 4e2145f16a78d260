package model

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/parallel"
)

// factorRows follow some hidden factors, plus noise. It returns them whole, and with a share of gaps.
func factorRows(seed uint64, rows, width, factors int, noise, share float64) (whole, gappy *feature.Table) {
	random := rand.New(rand.NewPCG(seed, 0))
	normal := func(rows, columns int) *mat.Dense {
		m := mat.NewDense(rows, columns, nil)
		m.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, m)
		return m
	}
	var x, y mat.Dense
	x.Mul(normal(rows, factors), normal(factors, width))
	x.Apply(func(_, j int, v float64) float64 { return float64(j+1) * (v + 3 + noise*random.NormFloat64()) }, &x)
	y.Apply(func(_, j int, v float64) float64 {
		if j > 0 && random.Float64() < share {
			return math.NaN()
		}
		return v
	}, &x)
	return must.Have(feature.FromMatrix(x.RawMatrix().Data, width)), must.Have(feature.FromMatrix(y.RawMatrix().Data, width))
}

func TestFillerSolvesItsEquations(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, noise := rapid.IntRange(2, 12).Draw(t, "width"), rapid.SampledFrom([]float64{0, 1e-3, 1}).Draw(t, "noise")
		_, table := factorRows(rapid.Uint64().Draw(t, "seed"), 20, width, rapid.IntRange(1, 6).Draw(t, "factors"), noise, 0.4)
		schema := must.Have(feature.Fit(table, feature.Options{Scale: "none"}))
		m := must.Have(schema.Transform(table))
		f := FitFiller(nil, schema, Sample{Matrix: m})
		f.Fill(nil, schema, m)
		basis := mat.NewDense(m.Width, f.Rank, f.basis)
		for _, gap := range m.Gaps {
			z, rounding := mat.NewVecDense(m.Width, nil), 0.0
			for i, x := range m.Row(int(gap.Row)) {
				z.SetVec(i, float64((x-f.Centre[i])/f.Spread[i]))
				// A column that hardly varies magnifies the rounding of its fill to float32.
				rounding += 0x1p-23 * math.Abs(float64(x/f.Spread[i]))
			}
			var projected mat.Dense
			projected.Product(basis, basis.T(), z)
			if got, want := z.AtVec(int(gap.Input)), projected.At(int(gap.Input), 0); !(math.Abs(got-want) < 1e-4+rounding) {
				t.Fatalf("%v holds %v, not %v", gap, got, want)
			}
		}
	})
}

func TestFillerLearnsFromRowsWithGaps(t *testing.T) {
	pool := parallel.NewPool(3)
	defer pool.Close()
	for name, c := range map[string]struct {
		rows, width, factors int
		noise, most          float64
	}{
		"nearly equal columns": {600, 8, 1, 0.01, 0.05},
		"wider than long":      {100, 400, 3, 0.05, 0.1},
		"nothing to learn":     {150, 40, 1, 100, 1.1},
	} {
		whole, gappy := factorRows(1, c.rows, c.width, c.factors, c.noise, 0.3)
		schema := must.Have(feature.Fit(gappy, feature.Options{}))
		truth, m := must.Have(schema.Transform(whole)), must.Have(schema.Transform(gappy))
		f := FitFiller(pool, schema, Sample{Matrix: m})
		if !reflect.DeepEqual(f, FitFiller(nil, schema, Sample{Matrix: m})) {
			t.Errorf("%s: the filler depends on the threads", name)
		}
		for kind, f := range map[string]*Filler{"fitted": f, "refitted": f.Refit(pool, schema, Sample{Matrix: m}.Thinned(c.rows*9/10)).Rough()} {
			f.Fill(pool, schema, m)
			sum := 0.0
			for i, x := range m.Values {
				sum += math.Pow(float64(x-truth.Values[i]), 2)
			}
			if rmse := math.Sqrt(sum / float64(len(m.Gaps))); !(rmse < c.most) {
				t.Errorf("%s, %s: the gaps are off by %.3g standard deviations", name, kind, rmse)
			}
		}
	}
}
