package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
)

// A shape is an m×k matrix times a k×n one.
type shape struct {
	m, k, n int
	stored  string // ":a" or ":b" if that factor is stored transposed
}

func (s shape) String() string { return fmt.Sprintf("%dx%dx%d%s", s.m, s.k, s.n, s.stored) }

func productFlops(m, k, n int) float64 { return 2 * float64(m) * float64(k) * float64(n) }

func (b *bench) productJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "product [SHAPE...]",
		Short: "Dense float32 matrix products, beside JAX",
		Long: `Dense float32 matrix products, beside JAX. MxKxN is an M×K matrix times a K×N
one; after :a or :b, that factor is stored transposed. The default is every
product of Khan's stack 784-500-250-100-50 on 1,000 rows.`,
		Example: "  bench product 1000x784x500 784x1000x500:a",
	}
	return b.job(cmd, func(args []string) (err error) {
		shapes := stackShapes()
		if len(args) > 0 {
			if shapes, err = parseShapes(args); err != nil {
				return err
			}
		}
		return b.raceProducts(shapes)
	})
}

// stackShapes lists each layer's encoding, tied decoding and gradient.
func stackShapes() (shapes []shape) {
	const rows = 1000
	in := pixels
	for _, out := range []int{500, 250, 100, 50} {
		shapes = append(shapes, shape{rows, in, out, ""}, shape{rows, out, in, ":b"}, shape{in, rows, out, ":a"})
		in = out
	}
	return shapes
}

func parseShapes(texts []string) ([]shape, error) {
	shapes := make([]shape, len(texts))
	for i, text := range texts {
		s := &shapes[i]
		if at := strings.Index(text, ":"); at >= 0 {
			s.stored = text[at:]
		}
		_, err := fmt.Sscanf(text, "%dx%dx%d", &s.m, &s.k, &s.n)
		if err != nil || s.String() != text || min(s.m, s.k, s.n) < 1 || !slices.Contains([]string{"", ":a", ":b"}, s.stored) {
			return nil, fmt.Errorf("%q is not a shape such as 1000x784x500 or 1000x500x784:b", text)
		}
	}
	return shapes, nil
}

// raceProducts starts the peer once a round for all shapes, as its start-up takes seconds.
func (b *bench) raceProducts(shapes []shape) error {
	ours := slices.Repeat([]float64{math.Inf(1)}, len(shapes))
	theirs, args := slices.Clone(ours), []any{"product"}
	for _, s := range shapes {
		args = append(args, s)
	}
	for range b.rounds {
		b.measureCeiling()
		for i, s := range shapes {
			ours[i] = min(ours[i], s.seconds())
		}
		if b.python == "" {
			continue
		}
		reported, err := b.peer(shapes[0].String(), args...)
		if err != nil {
			return err
		}
		for i, s := range shapes {
			theirs[i] = min(theirs[i], reported[s.String()])
		}
	}
	rows := [][]string{{"shape", "best", "GFLOP/s", "of ceiling"}}
	if b.python != "" {
		rows[0] = append(rows[0], "JAX GFLOP/s", "of ceiling", "× JAX")
	}
	for i, s := range shapes {
		flops := productFlops(s.m, s.k, s.n)
		row := append([]string{s.String(), duration(ours[i])}, speed(flops, ours[i], b.ceiling)...)
		if b.python != "" {
			row = append(append(row, speed(flops, theirs[i], b.ceiling)...), fmt.Sprintf("%.2f", theirs[i]/ours[i]))
		}
		rows = append(rows, row)
	}
	return b.printResults("Matrix products, packing included", rows)
}

func (s shape) seconds() float64 {
	pool := parallel.NewPool(threads())
	defer pool.Close()
	engine := kernel.NewEngine(pool, kernel.Float32)
	product := kernel.Product{
		C: kernel.NewMatrix(s.m, s.n),
		A: randomMatrix(s.m, s.k, s.stored == ":a"),
		B: randomMatrix(s.k, s.n, s.stored == ":b"),
	}
	return fastest(40, 1, func() { engine.Multiply(&product) })
}

func randomMatrix(rows, cols int, transposed bool) kernel.Matrix {
	if transposed {
		return randomMatrix(cols, rows, false).T()
	}
	m := kernel.NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(rand.NormFloat64())
	}
	return m
}
