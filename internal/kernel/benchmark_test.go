package kernel_test

import (
	"fmt"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
)

// BenchmarkProduct times the three products of a layer: forward, back to its input, and its weights' gradient.
func BenchmarkProduct(b *testing.B) {
	pool := parallel.NewPool(0)
	defer pool.Close()
	e, ceiling := kernel.NewEngine(pool, kernel.Float32), kernel.Ceiling(0)
	for _, shape := range [][3]int{{1000, 784, 500}, {1000, 500, 250}, {1000, 250, 100}, {1000, 100, 50}, {256, 512, 1024}} {
		rows, in, out := shape[0], shape[1], shape[2]
		x, w, y := filled(rows, in), filled(in, out), filled(rows, out)
		for i, p := range []kernel.Product{
			{C: filled(rows, out), A: x, B: w},
			{C: filled(rows, in), A: y, B: w.T()},
			{C: filled(in, out), A: x.T(), B: y},
		} {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", rows, in, out, []string{"forward", "back", "weights"}[i]), func(b *testing.B) {
				for b.Loop() {
					e.Multiply(&p)
				}
				speed := float64(2*rows*in*out*b.N) / b.Elapsed().Seconds() / 1e9
				b.ReportMetric(speed, "GFLOP/s")
				b.ReportMetric(100*speed/ceiling, "%ceiling")
			})
		}
	}
}

func filled(rows, cols int) kernel.Matrix {
	m := kernel.NewMatrix(rows, cols)
	kernel.Uniform(m.Data, 1, -1, 1)
	return m
}

func BenchmarkVector(b *testing.B) {
	const n = 1024
	m := filled(5, n)
	w, x, y, z, v := m.Row(0), m.Row(1), m.Row(2), m.Row(3), kernel.Floats(n)
	for name, run := range map[string]func(){
		"sigmoid":     func() { kernel.Sigmoid.Apply(w, x) },
		"sigmoid+mae": func() { kernel.MAE.Sum(kernel.Sigmoid, x, y) },
		"normal":      func() { kernel.Normal(w, 1) },
		"particle":    func() { kernel.ParticleStep(w, x, v, y, z, 1, kernel.Swarm{Inertia: 0.9, MaxVelocity: 1, Hi: 1}) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(n*b.N), "ns/value")
		})
	}
}
