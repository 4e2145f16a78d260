package network_test

import (
	"fmt"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
)

func sigmoidNetwork(inputs int, hidden ...int) network.Architecture {
	s := network.Sigmoid
	return network.Architecture{Inputs: inputs, Hidden: hidden, Activation: s, CodeActivation: s, OutputActivation: s}
}

func BenchmarkScorer(b *testing.B) {
	for _, s := range [][3]int{{100, 64, 32}, {230, 37, 11}, {1000, 6, 2}, {100, 784, 30}, {500, 200, 100}} {
		b.Run(fmt.Sprintf("%dx%dx%d", s[0], s[1], s[2]), func(b *testing.B) {
			p := newProblem(sigmoidNetwork(s[1], s[2]), network.MAE, s[0], 1, 1)
			scorer := network.NewScorer(p.net, p.rows, p.known, p.loss, 1)
			for b.Loop() {
				scorer.Loss(0, p.params)
			}
			b.ReportMetric(float64(4*s[0]*s[1]*s[2]*b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	}
}

func BenchmarkPass(b *testing.B) {
	pool := parallel.NewPool(0)
	defer pool.Close()
	tied := sigmoidNetwork(784, 500)
	tied.Tied = true
	for name, p := range map[string]problem{
		"tied":  newProblem(tied, network.MSE, 1000, 0.19, 1),
		"deep":  newProblem(sigmoidNetwork(784, 500, 250, 30), network.MSE, 256, 0.19, 1),
		"table": newProblem(sigmoidNetwork(21, 64, 64, 5), network.MSE, 128, 1, 1),
	} {
		b.Run(name, func(b *testing.B) {
			pass, gradient := network.NewPass(p.net, kernel.NewEngine(pool, kernel.Float32)), kernel.Floats(p.net.Size)
			var batch network.Batch
			for b.Loop() {
				batch.Set(network.Rows{Input: p.rows, Target: p.rows})
				pass.Forward(p.params, &batch, network.Objective{Scale: 1})
				pass.Backward(p.params, gradient, false)
			}
		})
	}
}

func BenchmarkEncode(b *testing.B) {
	for _, kept := range []float32{1, 0.3, 0.2, 0.1, 0.02} {
		for _, rows := range []int{1, 4, 16, 1024} {
			b.Run(fmt.Sprintf("weights=%v/rows=%d", kept, rows), func(b *testing.B) {
				p := newProblem(sigmoidNetwork(784, 500, 250, 30), network.MSE, rows, 0.19, 1)
				p.prune(kept)
				predictor, codes := network.NewPredictor(p.net, p.params), make([]float32, 30*rows)
				for b.Loop() {
					predictor.Encode(codes, p.rows.Data)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(rows*b.N), "ns/row")
			})
		}
	}
}
