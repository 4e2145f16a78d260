package pca

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/random"
)

// sample returns rows of the given rank, whose variances fall slowly, around offset.
func sample(rows, cols, rank int, offset float32, seed uint64) kernel.Matrix {
	x, codes, mix := kernel.NewMatrix(rows, cols), kernel.NewMatrix(rows, rank), kernel.NewMatrix(rank, cols)
	kernel.Normal(codes.Data, random.NewKey(seed).With(0))
	kernel.Normal(mix.Data, random.NewKey(seed).With(1))
	for i := range rank {
		kernel.Combine(mix.Row(i), float32(1/math.Sqrt(float64(i+1))), mix.Row(i), 0, mix.Row(i))
	}
	bias := slices.Repeat([]float32{offset}, cols)
	kernel.NewEngine(nil, kernel.Float32).Multiply(&kernel.Product{C: x, A: codes, B: mix, Bias: bias})
	return x
}

// exactVariances come from a float64 singular value decomposition.
func exactVariances(x kernel.Matrix) []float64 {
	dense := mat.NewDense(x.Rows, x.Cols, nil)
	column := make([]float64, x.Rows)
	for j := range x.Cols {
		for i := range column {
			column[i] = float64(x.At(i, j))
		}
		floats.AddConst(-floats.Sum(column)/float64(x.Rows), column)
		dense.SetCol(j, column)
	}
	var svd mat.SVD
	svd.Factorize(dense, mat.SVDNone)
	variances := make([]float64, x.Cols)
	for i, value := range svd.Values(nil) {
		variances[i] = value * value / float64(x.Rows)
	}
	return variances
}

type failer interface{ Fatalf(string, ...any) }

func check(t failer, p *PCA, x kernel.Matrix) {
	k, want := p.Components.Rows, exactVariances(x)
	total, residual := floats.Sum(want), floats.Sum(want[k:])
	if math.Abs(p.TotalVariance-total) > 1e-4*total {
		t.Fatalf("total variance %v, want %v", p.TotalVariance, total)
	}
	for i := range k {
		if math.Abs(p.Variances[i]-want[i]) > 1e-3*want[i]+1e-5*total {
			t.Fatalf("variance %d is %v, want %v", i, p.Variances[i], want[i])
		}
		for j := range i + 1 {
			dot := kernel.Dot(p.Components.Row(i), p.Components.Row(j))
			if i == j {
				dot--
			}
			if !(math.Abs(dot) < 1e-5) {
				t.Fatalf("components %d and %d are off orthonormal by %v", i, j, dot)
			}
		}
	}
	back := kernel.NewMatrix(x.Rows, x.Cols)
	codes := kernel.NewMatrix(x.Rows, p.Components.Rows)
	p.Encode(nil, codes, x)
	p.Decode(nil, back, codes)
	kernel.Axpy(back.Data, -1, x.Data)
	if got := kernel.Dot(back.Data, back.Data) / float64(x.Rows); !(math.Abs(got-residual) <= 1e-4*residual+1e-6*total) {
		t.Fatalf("squared error per row %v, want %v", got, residual)
	}
}

func TestEveryRouteMatchesTheSVD(t *testing.T) {
	pool := parallel.NewPool(3)
	defer pool.Close()
	for name, c := range map[string]struct{ rows, cols, rank, k int }{
		"covariance, whole":       {5000, 21, 21, 5},
		"covariance, iterated":    {400, 230, 230, 10},
		"covariance, low rank":    {300, 200, 4, 10},
		"few rows, whole":         {30, 5000, 30, 8},
		"few rows, iterated":      {200, 450, 200, 6},
		"more components than n":  {5, 40, 5, 12},
		"one row":                 {1, 7, 1, 3},
		"one column":              {9, 1, 1, 1},
		"as many as it has width": {50, 12, 12, 12},
	} {
		t.Run(name, func(t *testing.T) {
			x := sample(c.rows, c.cols, c.rank, 100, 1)
			p, err := Fit(t.Context(), nil, x, c.k)
			if err != nil {
				t.Fatal(err)
			}
			check(t, p, x)
			threaded, err := Fit(t.Context(), pool, x, c.k)
			if err != nil || !slices.Equal(threaded.Components.Data, p.Components.Data) {
				t.Errorf("three threads give other components (%v)", err)
			}
		})
	}
}

// Fit takes this route only for data too large for a quick reference.
func TestIteratingWithoutTheCovariance(t *testing.T) {
	x := sample(4200, 60, 60, 100, 2)
	data := newCentred(nil, inMemory(x))
	pairs, err := iterate(t.Context(), data.engine, data.multiply, x.Cols, 7, data.variance)
	if err != nil {
		t.Fatal(err)
	}
	check(t, &PCA{data.mean, pairs.vectors, pairs.values, data.variance}, x)
}

func TestAnyShapeAndScale(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, cols := rapid.IntRange(1, 40).Draw(t, "rows"), rapid.IntRange(1, 40).Draw(t, "cols")
		x := sample(rows, cols, rapid.IntRange(1, cols).Draw(t, "rank"), 0, rapid.Uint64().Draw(t, "seed"))
		kernel.Combine(x.Data, rapid.SampledFrom([]float32{0, 1e-6, 1, 1e9}).Draw(t, "scale"), x.Data, 0, x.Data)
		p, err := Fit(context.Background(), nil, x, rapid.IntRange(1, cols).Draw(t, "k"))
		if err != nil {
			t.Fatal(err)
		}
		check(t, p, x)
	})
}

func TestRefusals(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), 1e30} {
		x := sample(10, 4, 4, 0, 3)
		x.Data[17] = float32(bad)
		if _, err := Fit(t.Context(), nil, x, 2); err == nil {
			t.Errorf("a value of %v was accepted", bad)
		}
	}
	if _, err := Fit(t.Context(), nil, sample(10, 4, 4, 0, 3), 5); err == nil {
		t.Error("five components of four columns were accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fit(ctx, nil, sample(10, 4, 4, 0, 3), 2); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

func BenchmarkFit(b *testing.B) {
	pool := parallel.NewPool(0)
	defer pool.Close()
	for _, c := range []struct{ rows, cols, k int }{{60000, 784, 30}, {5000, 784, 196}, {300, 20000, 30}, {4000, 12288, 30}, {1000000, 10, 3}} {
		b.Run(fmt.Sprintf("%dx%d/%d", c.rows, c.cols, c.k), func(b *testing.B) {
			x := sample(c.rows, c.cols, min(c.cols, 400), 0.5, 1)
			for b.Loop() {
				if _, err := Fit(b.Context(), pool, x, c.k); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
