package network_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	flag.Parse()
	os.Exit(m.Run())
}

func checkEachFamily(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	kerneltest.EachFamily(t, func(t *testing.T) { rapid.Check(t, property) })
}

func ExampleNew() {
	net, _ := network.New(network.Architecture{Inputs: 64, Hidden: []int{32}})
	fmt.Println(net.Size, net.Weights())
	// Output: 4192 [{0 2048} {2080 2048}]
}

func TestImpossibleShapesAreRefused(t *testing.T) {
	for _, a := range []network.Architecture{
		{Inputs: 4}, {Hidden: []int{2}}, {Inputs: 4, Hidden: []int{3, -1}},
		{Inputs: 1 << 20, Hidden: []int{1 << 20}}, {Inputs: 4, Hidden: []int{2}, Classes: -1},
		{Inputs: 4, Encoder: []network.Spec{{Operation: network.Dense{Units: 2}, From: []string{"encoder.0"}}}},
		{Inputs: 4, Encoder: []network.Spec{{Operation: network.Dense{Units: 2, TiedTo: "input"}}}},
		{Inputs: 4, Encoder: []network.Spec{{Operation: network.Sum{}}}},
	} {
		if _, err := network.New(a); err == nil {
			t.Errorf("%+v was accepted", a)
		}
	}
}

func checkScorer(t rapid.TB, p problem) {
	scorer := network.NewScorer(p.net, p.rows, p.known, p.loss, 2)
	want := p.referenceTotals(widen(p.params), 0).Reconstruction / network.Rows{Target: p.rows, Known: p.known}.Values()
	for _, worker := range []int{0, 1, 0} {
		near(t, "loss", scorer.Loss(worker, p.params), want, 1e-5)
	}
}

func TestScorerMatchesReference(t *testing.T) {
	checkEachFamily(t, func(t *rapid.T) {
		p := drawProblem(t, 150)
		if p.loss != network.BCE && rapid.Bool().Draw(t, "masked") {
			p.weigh()
			p.weights = nil
		}
		checkScorer(t, p)
	})
}

func TestScorerOfALargeNetwork(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow to emulate")
	}
	checkScorer(t, newProblem(network.Architecture{Inputs: 300, Hidden: []int{250}, Tied: true}, network.MSE, 260, 0.2, 1))
}

func TestPredictorMatchesReferenceAndIgnoresOtherRows(t *testing.T) {
	checkEachFamily(t, func(t *rapid.T) {
		p := drawProblem(t, 300)
		p.prune(rapid.SampledFrom([]float32{1, 0.1}).Draw(t, "share of weights kept"))
		predictor, a, rows := network.NewPredictor(p.net, p.params), p.net.Architecture, p.rows.Rows
		codes, decoded, whole := kernel.NewMatrix(rows, p.net.Code()), kernel.NewMatrix(rows, a.Inputs), kernel.NewMatrix(rows, a.Inputs)
		classes := kernel.NewMatrix(rows, a.Classes)
		predictor.Encode(codes.Data, p.rows.Data)
		predictor.Decode(decoded.Data, codes.Data)
		predictor.Reconstruct(whole.Data, p.rows.Data)
		if a.Classes > 0 {
			predictor.Classify(classes.Data, p.rows.Data)
		}
		for _, i := range []int{0, rows / 2, rows - 1} {
			code, output, probabilities := referenceRow(a, widen(p.params), widen(p.rows.Row(i)))
			got := slices.Concat(codes.Row(i), decoded.Row(i), classes.Row(i))
			for j, want := range slices.Concat(code, output, probabilities) {
				near(t, "output", float64(got[j]), want, 1e-5)
			}
			alone := make([]float32, a.Inputs)
			if predictor.Reconstruct(alone, p.rows.Row(i)); !slices.Equal(alone, whole.Row(i)) || !slices.Equal(alone, decoded.Row(i)) {
				t.Fatalf("row %d differs alone", i)
			}
		}
	})
}

func (p problem) gradient(engine *kernel.Engine, objective network.Objective) ([]float32, network.Totals) {
	// Stale values must not leak into the first block's gradient.
	gradient := slices.Repeat([]float32{float32(math.NaN())}, p.net.Size)
	pass, half := network.NewPass(p.net, engine), (p.rows.Rows+1)/2
	var batch network.Batch
	var sum network.Totals
	for lo := 0; lo < p.rows.Rows; lo += half {
		block := p.rows.RowRange(lo, min(lo+half, p.rows.Rows))
		rows := network.Rows{Input: block, Target: block, Labels: p.labels[lo:]}
		if p.weights != nil {
			rows.Weights, rows.Known = p.weights[lo:][:block.Rows], p.known[lo*block.Cols:][:len(block.Data)]
		}
		batch.Set(rows)
		totals := pass.Forward(p.params, &batch, objective)
		pass.Backward(p.params, gradient, lo > 0)
		sum.Reconstruction += totals.Reconstruction
		sum.Classification += totals.Classification
	}
	return gradient, sum
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	checkEachFamily(t, func(t *rapid.T) {
		p := drawProblem(t, 9)
		objective := network.Objective{Loss: p.loss, Scale: 0.5, CrossEntropy: network.CrossEntropy{Smoothing: 0.125}}
		if p.loss != network.BCE && rapid.Bool().Draw(t, "weighted") {
			p.weigh()
			objective.ClassWeights = p.classWeights
		}
		if p.net.Classes > 0 {
			objective.ClassScale, objective.Scale = 2, rapid.SampledFrom([]float32{0, 0.5}).Draw(t, "scale")
		}
		weigh := func(totals network.Totals) float64 {
			return float64(objective.Scale)*totals.Reconstruction + float64(objective.ClassScale)*totals.Classification
		}
		gradient, totals := p.gradient(kernel.NewEngine(nil, kernel.Float32), objective)
		params := widen(p.params)
		near(t, "objective", weigh(totals), weigh(p.referenceTotals(params, 0.125)), 1e-5)
		for _, span := range p.net.Params() {
			const step = 1e-7
			i := span.Start + rapid.IntRange(0, span.Len-1).Draw(t, "parameter")
			params[i] += step
			above := weigh(p.referenceTotals(params, 0.125))
			params[i] -= 2 * step
			below := weigh(p.referenceTotals(params, 0.125))
			params[i] += step
			near(t, fmt.Sprint("gradient ", i), float64(gradient[i]), (above-below)/(2*step), 1e-4)
		}
	})
}

func TestGradientDoesNotDependOnThreads(t *testing.T) {
	p := newProblem(network.Architecture{Inputs: 140, Hidden: []int{70, 9}, Activation: network.SiLU, Tied: true}, network.MSE, 260, 0.2, 1)
	objective := network.Objective{Scale: 1}
	want, wantTotals := p.gradient(kernel.NewEngine(nil, kernel.Float32), objective)
	for _, threads := range []int{2, 7} {
		pool := parallel.NewPool(threads)
		got, totals := p.gradient(kernel.NewEngine(pool, kernel.Float32), objective)
		pool.Close()
		if !slices.Equal(got, want) || totals != wantTotals {
			t.Errorf("%d threads differ from one", threads)
		}
	}
}

func TestWarmPassAndScorerDoNotAllocate(t *testing.T) {
	p := newProblem(network.Architecture{Inputs: 30, Hidden: []int{50, 9}, Activation: network.SiLU, Classes: 3}, network.MSE, 45, 0.2, 1)
	scorer, pass := network.NewScorer(p.net, p.rows, p.known, p.loss, 1), network.NewPass(p.net, kernel.NewEngine(nil, kernel.Float32))
	gradient := make([]float32, p.net.Size)
	var batch network.Batch
	if allocations := testing.AllocsPerRun(3, func() {
		scorer.Loss(0, p.params)
		batch.Set(network.Rows{Input: p.rows, Target: p.rows, Labels: p.labels})
		pass.Forward(p.params, &batch, network.Objective{Scale: 1, ClassScale: 1})
		pass.Backward(p.params, gradient, false)
	}); allocations > 0 {
		t.Errorf("%v allocations a round", allocations)
	}
}
