package network_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

func TestFixedScorerIsNearTheReference(t *testing.T) {
	checkEachFamily(t, func(t *rapid.T) {
		a := drawProblem(t, 1)
		shape := a.net.Architecture
		shape.Inputs, shape.Hidden[0] = shape.Inputs+40, shape.Hidden[0]+40
		p := newProblem(shape, a.loss, rapid.IntRange(112, 160).Draw(t, "rows"), 1, 1)
		if p.loss != network.BCE && rapid.Bool().Draw(t, "masked") {
			p.weigh()
			p.weights = nil
		}
		scorer := network.NewFixedScorer(network.NewScorer(p.net, p.rows, p.known, p.loss, 2))
		if wanted := kernel.HasFixed() && !shape.Bypass; wanted != (scorer != nil) {
			t.Fatalf("a scorer is wanted: %v, and there is %v", wanted, scorer)
		} else if !wanted {
			return
		}
		want := p.referenceTotals(widen(p.params), 0).Reconstruction / network.Rows{Target: p.rows, Known: p.known}.Values()
		for _, worker := range []int{0, 1, 0} {
			near(t, "loss", scorer.Loss(worker, p.params), want, 1e-4)
		}
	})
}

func BenchmarkFixedScorer(b *testing.B) {
	for _, s := range [][3]int{{100, 64, 32}, {230, 37, 11}, {128, 32, 8}, {1000, 32, 8}, {1000, 128, 2}, {100, 784, 30}, {500, 200, 100}} {
		p := newProblem(sigmoidNetwork(s[1], s[2]), network.MAE, s[0], 1, 1)
		exact := network.NewScorer(p.net, p.rows, p.known, p.loss, 1)
		fixed := network.NewFixedScorer(exact)
		if fixed == nil {
			b.Skip("the kernels have no fixed point")
		}
		for i, loss := range []func(int, []float32) float64{exact.Loss, fixed.Loss} {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", s[0], s[1], s[2], []string{"float32", "fixed"}[i]), func(b *testing.B) {
				for b.Loop() {
					loss(0, p.params)
				}
			})
		}
	}
}
