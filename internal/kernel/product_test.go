package kernel_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
	"github.com/evoae/evoae/internal/parallel"
)

// gappy returns a random matrix with a gap after each row, or column if transposed.
func gappy(t testing.TB, r *rand.Rand, rows, cols int, transposed bool) kernel.Matrix {
	t.Helper()
	if transposed {
		return gappy(t, r, cols, rows, false).T()
	}
	stride := cols + r.IntN(3)
	return kernel.Matrix{Data: draws(t, r, (rows-1)*stride+cols, -1, 1), Rows: rows, Cols: cols, RowStride: stride, ColStride: 1}
}

// randomProduct takes its transposes and its start value from the bits of form.
func randomProduct(t testing.TB, r *rand.Rand, m, k, n, form int) kernel.Product {
	t.Helper()
	p := kernel.Product{A: gappy(t, r, m, k, form&1 != 0), B: gappy(t, r, k, n, form&2 != 0), C: gappy(t, r, m, n, form&4 != 0)}
	if p.Accumulate = form>>3 == 1; form>>3 == 2 {
		p.Bias = draws(t, r, n, -1, 1)
	}
	return p
}

const forms = 24

// checkProduct compares with float64 sums, and checks that the gaps in C are untouched.
func checkProduct(t *testing.T, e *kernel.Engine, p kernel.Product, tolerance float64) {
	t.Helper()
	before := p.C
	before.Data = slices.Clone(p.C.Data)
	e.Multiply(&p)
	what := fmt.Sprintf("%d×%d×%d", p.A.Rows, p.A.Cols, p.B.Cols)
	// A large product is sampled along diagonals, which cross every row and column.
	stride := 1 + p.C.Rows*p.C.Cols*p.A.Cols/300_000
	for i := range p.C.Rows {
		for j := range p.C.Cols {
			want := 0.0
			if p.Accumulate {
				want = float64(before.At(i, j))
			} else if p.Bias != nil {
				want = float64(p.Bias[j])
			}
			before.Data[i*p.C.RowStride+j*p.C.ColStride] = p.C.At(i, j)
			if (i+j)%stride != 0 {
				continue
			}
			for q := range p.A.Cols {
				want += float64(p.A.Data[i*p.A.RowStride+q*p.A.ColStride]) * float64(p.B.Data[q*p.B.RowStride+j*p.B.ColStride])
			}
			near(t, what, p.C.At(i, j), want, tolerance)
		}
	}
	if !slices.Equal(before.Data, p.C.Data) {
		t.Fatalf("%s wrote outside C", what)
	}
}

func TestEveryTileShape(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		e, r := kernel.NewEngine(nil, kernel.Float32), newRand()
		for m := 1; m <= 14; m++ {
			for _, n := range []int{1, 3, 4, 5, 8, 9, 12, 15, 16, 23, 32, 41, 48, 63, 64, 70} {
				checkProduct(t, e, randomProduct(t, r, m, 1+r.IntN(9), n, r.IntN(forms)&^4), 2e-6)
				checkProduct(t, e, randomProduct(t, r, n, 1+r.IntN(9), m, r.IntN(forms)|4), 2e-6)
			}
		}
	})
}

// largeShapes cross the edges of the cache blocks in each dimension.
var largeShapes = [][3]int{{200, 70, 65}, {67, 901, 79}, {64, 65, 530}, {1, 900, 700}, {70, 1001, 66}, {99, 700, 3}}

func eachLargeProduct(t *testing.T, visit func(p kernel.Product)) {
	t.Helper()
	r := newRand()
	for i, shape := range largeShapes {
		for form := range forms {
			if !testing.Short() || form%11 == i {
				visit(randomProduct(t, r, shape[0], shape[1], shape[2], form))
			}
		}
	}
}

func TestLargeProducts(t *testing.T) {
	pool := parallel.NewPool(3)
	defer pool.Close()
	kerneltest.EachFamily(t, func(t *testing.T) {
		e := kernel.NewEngine(pool, kernel.Float32)
		eachLargeProduct(t, func(p kernel.Product) { checkProduct(t, e, p, 5e-5) })
	})
}

func TestBFloat16Products(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		if kernel.Family() == "portable" {
			defer kernel.EmulateBFloat16()()
		}
		if !kernel.HasBFloat16() {
			t.Skip("no bfloat16 in this family")
		}
		e := kernel.NewEngine(nil, kernel.BFloat16)
		eachLargeProduct(t, func(p kernel.Product) {
			roundToBFloat16(p)
			checkProduct(t, e, p, 5e-5)
		})
		// 1 + 2⁻⁸ + 2⁻⁹ is nearest to 1 + 2⁻⁷ in bfloat16.
		a, b := slices.Repeat([]float32{1 + 0x1.8p-8}, 128*128), slices.Repeat([]float32{1}, 128*128)
		p := kernel.Product{C: kernel.NewMatrix(128, 128), A: kernel.View(a, 128, 128), B: kernel.View(b, 128, 128)}
		e.Multiply(&p)
		near(t, "rounded product", p.C.At(5, 7), 129, 0)
	})
}

func TestPackedProducts(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		if kernel.Family() == "portable" {
			defer kernel.EmulateBFloat16()()
		}
		var packed kernel.Packed
		for _, precision := range []kernel.Precision{kernel.Float32, kernel.BFloat16} {
			e, r := kernel.NewEngine(nil, precision), newRand()
			for i, shape := range append([][3]int{{5, 1, 1}, {7, 17, 30}}, largeShapes...) {
				p := randomProduct(t, r, shape[0], shape[1], shape[2], 11*i%forms&^4)
				roundToBFloat16(p)
				e.Pack(&packed, p.B)
				p.PackedB = &packed
				checkProduct(t, e, p, 5e-5)
			}
		}
	})
}

// roundToBFloat16 leaves factors that bfloat16 holds exactly, and so only float32's rounding.
func roundToBFloat16(p kernel.Product) {
	for _, factor := range [][]float32{p.A.Data, p.B.Data} {
		for i, x := range factor {
			factor[i] = math.Float32frombits(math.Float32bits(x) & 0xffff0000)
		}
	}
}

func TestThreadsDoNotChangeAProduct(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		for _, precision := range []kernel.Precision{kernel.Float32, kernel.BFloat16} {
			p := randomProduct(t, newRand(), 70, 131, 150, 3)
			kernel.NewEngine(nil, precision).Multiply(&p)
			want := slices.Clone(p.C.Data)
			for _, threads := range []int{2, 7} {
				pool := parallel.NewPool(threads)
				kernel.Copy(p.C, kernel.NewMatrix(70, 150))
				kernel.NewEngine(pool, precision).Multiply(&p)
				pool.Close()
				if !slices.Equal(p.C.Data, want) {
					t.Errorf("%d threads differ from one", threads)
				}
			}
		}
	})
}

func TestSparseProducts(t *testing.T) {
	pool := parallel.NewPool(2)
	defer pool.Close()
	kerneltest.EachFamily(t, func(t *testing.T) {
		e, r := kernel.NewEngine(pool, kernel.Float32), newRand()
		var list, listT kernel.Sparse
		for _, n := range append(lengths[1:], 24, 40, 43, 56, 400) {
			p := randomProduct(t, r, 130, 250, n, r.IntN(forms)&^5)
			for i := range p.A.Data {
				if i < 300 || r.IntN(5) > 0 {
					p.A.Data[i] = 0
				}
			}
			if list.Fill(p.A, 0.1) || !list.Fill(p.A, 0.3) {
				t.Fatal("a fifth of non-zeros should pass a limit of 0.3 but not of 0.1")
			}
			p.SparseA = &list
			checkProduct(t, e, p, 1e-5)

			listT.FillTransposed(&list)
			gradient := randomProduct(t, r, 250, 130, n, r.IntN(forms)&^4)
			gradient.A, gradient.SparseA = p.A.T(), &listT
			checkProduct(t, e, gradient, 1e-5)

			for rows, form := range map[int]int{1: r.IntN(forms) &^ 5, n + 1: r.IntN(forms) | 4} {
				pruned := randomProduct(t, r, rows, 130, min(n+16, 250), form)
				pruned.B = p.A.ColRange(0, pruned.C.Cols)
				if pruned.PrunedB = kernel.NewPruned(pruned.B); pruned.PrunedB == nil {
					t.Fatal("a fifth of non-zeros should count as pruned")
				}
				checkProduct(t, e, pruned, 1e-5)
			}
		}
	})
}

func TestSparseProductsInBFloat16(t *testing.T) {
	pool := parallel.NewPool(3)
	defer pool.Close()
	kerneltest.EachFamily(t, func(t *testing.T) {
		if !kernel.HasBFloat16() {
			t.Skip("no bfloat16 in this family")
		}
		serial, shared, r := kernel.NewEngine(nil, kernel.BFloat16), kernel.NewEngine(pool, kernel.BFloat16), newRand()
		for _, n := range []int{65, 100, 128, 137, 192, 330} {
			p := randomProduct(t, r, 20, 250, n, r.IntN(forms)&^7)
			kernel.Blend(p.A.Data, p.A.Data, make([]float32, len(p.A.Data)), 1, 0.8)
			p.SparseA = new(kernel.Sparse)
			p.SparseA.Fill(p.A, 1)
			alone := p
			alone.C.Data = slices.Clone(p.C.Data)
			serial.Multiply(&alone)
			if shared.Multiply(&p); !slices.Equal(p.C.Data, alone.C.Data) {
				t.Errorf("with %d columns, the threads change what is rounded", n)
			}
			roundToBFloat16(p)
			p.SparseA.Fill(p.A, 1)
			checkProduct(t, shared, p, 1e-5)
		}
	})
}

func TestCopyTransposes(t *testing.T) {
	kerneltest.EachFamily(t, func(t *testing.T) {
		r := newRand()
		for _, rows := range []int{1, 7, 8, 21} {
			for _, cols := range lengths[1:] {
				dst, src := gappy(t, r, rows, cols, r.IntN(2) == 0), gappy(t, r, rows, cols, r.IntN(2) == 0)
				kernel.Copy(dst, src)
				for i := range rows * cols {
					near(t, "element", dst.At(i/cols, i%cols), float64(src.At(i/cols, i%cols)), 0)
				}
			}
		}
	})
}

func TestMismatchedProductPanicsBeforeTheAssembly(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a short slice was accepted")
		}
	}()
	p := randomProduct(t, newRand(), 4, 5, 6, 0)
	p.B.Data = p.B.Data[1:]
	kernel.NewEngine(nil, kernel.Float32).Multiply(&p)
}
