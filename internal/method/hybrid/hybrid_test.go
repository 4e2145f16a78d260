package hybrid

import (
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/stack"
	"github.com/evoae/evoae/internal/method/methodtest"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/training"
)

// start returns the first layer's loop, before its first generation.
func start(t testing.TB, m method.Method, table *feature.Table, c training.Config) *loop {
	t.Helper()
	p, run, data := methodtest.Start(t, m, table, c)
	first := stack.Parts(p.(plan).Shape)[0]
	first.Rows, first.Key, first.Params = data.Rows, run.Key, make([]float32, first.Net.Size)
	return newLoop(p.(plan), run, first)
}

// khanObjective is the paper's objective for a tied sigmoid layer, in float64:
// half the squared error summed over outputs and averaged over rows, plus λ/2 ‖W‖².
func khanObjective(p []float64, rows kernel.Matrix, decay float64) (objective float64) {
	n := rows.Cols
	hidden := (len(p) - n) / (n + 1)
	w, b, c := p[:n*hidden], p[n*hidden:][:hidden], p[n*hidden+hidden:]
	sigmoid := func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
	for r := range rows.Rows {
		code := slices.Clone(b)
		for k := range code {
			for j, x := range rows.Row(r) {
				code[k] += float64(x) * w[j*hidden+k]
			}
			code[k] = sigmoid(code[k])
		}
		for j, x := range rows.Row(r) {
			z := c[j]
			for k, y := range code {
				z += y * w[j*hidden+k]
			}
			objective += math.Pow(sigmoid(z)-float64(x), 2) / 2 / float64(rows.Rows)
		}
	}
	for _, weight := range w {
		objective += decay / 2 * weight * weight
	}
	return objective
}

func TestAGenerationFollowsThePaper(t *testing.T) {
	const inputs, hidden, weights = 12, 9, 12 * 9
	l := start(t, VLCGA(), methodtest.WavesTable(t, 20, inputs), training.Config{Method: "vlc-ga", Scale: "none", Code: hidden, Threads: 1})
	must.Get(l.Step())(t) // so that the biases are no longer zero
	var before [][]float64
	for _, genes := range l.chromosomes {
		before = append(before, methodtest.Widen(genes))
	}
	rows := l.part.Rows.All().Input
	order := []int{0, 1, 2, 3, 4, 5, 6, 7}
	slices.SortStableFunc(order, func(a, b int) int {
		return int(math.Copysign(1, khanObjective(before[a], rows, 0)-khanObjective(before[b], rows, 0)))
	})
	must.Get(l.Step())(t)

	for _, i := range order[:5] {
		p := before[i]
		for g, was := range p {
			const h = 1e-5
			p[g] = was + h
			above := khanObjective(p, rows, 0.003)
			p[g] = was - h
			below := khanObjective(p, rows, 0.003)
			p[g] = was
			want := was - 0.5*(above-below)/(2*h)
			if got := float64(l.chromosomes[i][g]); g < weights && was == 0 && got != 0 || (g >= weights || was != 0) && math.Abs(got-want) > 2e-6 {
				t.Fatalf("survivor %d, gene %d went from %v to %v; an unmasked step gives %v", i, g, was, got, want)
			}
		}
	}
	for _, child := range order[5:] {
		for g, gene := range l.chromosomes[child] {
			if !slices.ContainsFunc(order[:5], func(parent int) bool { return l.chromosomes[parent][g] == gene }) {
				t.Fatalf("gene %d of child %d comes from no survivor", g, child)
			}
		}
	}
}

func TestFirstMasksAverageNinePerCent(t *testing.T) {
	l := start(t, VLCGA(), methodtest.WavesTable(t, 2, 50), training.Config{Method: "vlc-ga", Scale: "none", Code: 40, Population: 400, Threads: 1})
	share := 0.0
	for _, genes := range l.chromosomes {
		for _, w := range l.weights[0].Of(genes) {
			if w == 0 {
				share += 1.0 / (400 * 50 * 40)
			}
		}
	}
	// The mean of 1 − exp(−u) for u uniform up to 0.2.
	if want := 1 - (1-math.Exp(-0.2))/0.2; math.Abs(share-want) > 0.01 {
		t.Errorf("%.4f of the weights are masked, want %.4f", share, want)
	}
}

func TestParentsAreDrawnByFitness(t *testing.T) {
	for _, test := range []struct {
		h    method.Method
		want []float64
	}{{VLCGA(), []float64{4. / 7, 2. / 7, 1. / 7}}, {GABP(), []float64{1. / 3, 1. / 3, 1. / 3}}} {
		l := start(t, test.h, methodtest.WavesTable(t, 2, 4), training.Config{Method: "vlc-ga", Population: 6, Threads: 1, Set: map[string]float64{"drop": 3}})
		copy(l.ranker.losses, []float64{1, 4, 16}) // RMSE 1, 2 and 4
		stream, shares := random.NewKey(1).Stream(), make([]float64, 6)
		for range 20_000 {
			parent := l.parent(&stream)
			shares[slices.IndexFunc(l.chromosomes, func(genes []float32) bool { return &genes[0] == &parent[0] })] += 1. / 20_000
		}
		for i, want := range test.want {
			if math.Abs(shares[i]-want) > 0.015 {
				t.Errorf("%s: the shares are %.3f, want %.3f", test.h.Name, shares, test.want)
			}
		}
	}
}

func TestKeptPassesChangeNoResult(t *testing.T) {
	table := methodtest.WavesTable(t, 3*rows.BlockRows+5, 6)
	c := training.Config{Method: "ga-bp", Scale: "none", Code: 4, Threads: 1}
	var want [][]float32
	// With none kept, the guess at the survivors is often wrong.
	for _, blocks := range []int{4, 1, 0} {
		l := start(t, GABP(), table, c)
		l.ranker = newRanker(l.part.Net, l.run.Engine(), l.part.Loss, l.chromosomes, l.survivors, layout{shards: 2, blockRows: 400, blocks: 4, keptBlocks: blocks})
		l.ranker.setRows(network.Rows(l.part.Rows.All()))
		for range 4 {
			must.Get(l.Step())(t)
		}
		if want == nil {
			want = l.chromosomes
		} else if !slices.EqualFunc(l.chromosomes, want, slices.Equal) {
			t.Errorf("keeping %d blocks gives other chromosomes", blocks)
		}
	}
}

func TestShardsAddUpToTheWholeOnAnyThreads(t *testing.T) {
	table := methodtest.WavesTable(t, 4*fewestShardRows+3, 130)
	step := func(threads int, whole bool) [][]float32 {
		l := start(t, VLCGA(), table, training.Config{Method: "vlc-ga", Scale: "none", Code: 127, Precision: "f32", Threads: threads})
		if len(l.ranker.shards) != 4 {
			t.Fatalf("there are %d shards", len(l.ranker.shards))
		}
		if whole {
			l.ranker = newRanker(l.part.Net, l.run.Engine(), l.part.Loss, l.chromosomes, l.survivors, layout{shards: 1, blockRows: table.Len(), blocks: 1})
			l.ranker.setRows(network.Rows(l.part.Rows.All()))
		}
		must.Get(l.Step())(t)
		return l.chromosomes
	}
	want := step(1, false)
	for _, threads := range []int{2, 7} {
		if !slices.EqualFunc(step(threads, false), want, slices.Equal) {
			t.Errorf("%d threads differ from one", threads)
		}
	}
	if !slices.EqualFunc(slices.Concat(step(2, true)...), slices.Concat(want...), func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
		t.Error("the shards' step is not that on all rows at once")
	}
}

func TestKhanLayers(t *testing.T) {
	for _, test := range []struct {
		inputs, code int
		want         []int
	}{
		{784, 0, []int{500, 250, 100, 50}}, {784, 30, []int{500, 250, 100, 50, 30}}, {784, 100, []int{500, 250, 100}},
		{64, 0, []int{50}}, {13, 0, []int{6}}, {1, 0, []int{1}}, {13, 20, []int{20}},
	} {
		if got, _ := khanLayers(test.inputs, test.code); !slices.Equal(got, test.want) {
			t.Errorf("%d inputs, code %d: %v, want %v", test.inputs, test.code, got, test.want)
		}
	}
}

func TestAnOverdueRankerLeavesOutTheRowsThatItHasNotReached(t *testing.T) {
	values, _ := methodtest.Waves(3*rows.BlockRows, 4, 1)
	net := must.Get(network.New(network.Architecture{Inputs: 4, Hidden: []int{2}}))(t)
	genome := kernel.Floats(net.Size)
	net.Initialise(genome, 1)
	evaluate := func(blocks int, overdue bool) *ranker {
		e := newRanker(net, kernel.NewEngine(nil, kernel.Float32), network.MSE, [][]float32{genome}, 1, layout{shards: 1, blockRows: rows.BlockRows, blocks: blocks})
		x := kernel.View(values, blocks*rows.BlockRows, 4)
		e.setRows(network.Rows{Input: x, Target: x})
		if err := e.evaluate(t.Context(), func() bool { return overdue }); err != nil {
			t.Fatal(err)
		}
		return e
	}
	late, first := evaluate(3, true), evaluate(1, false)
	// The step shrinks with the share of the rows that it rests on.
	if math.Abs(late.losses[0]/first.losses[0]-1) > 1e-9 || math.Abs(float64(3*late.gradient(0)[0]/first.gradient(0)[0])-1) > 1e-4 {
		t.Errorf("loss %v and gradient %v, against %v and %v on the first block", late.losses, late.gradient(0)[0], first.losses, first.gradient(0)[0])
	}
}

// BenchmarkGeneration times whole generations, breeding included, of a 784-500
// layer on 1,000 rows. A fifth of the sparse rows' values are not zero, as in MNIST.
func BenchmarkGeneration(b *testing.B) {
	for _, rows := range []struct {
		name    string
		density float64
	}{{"sparse", 0.19}, {"dense", 1}} {
		stream, values := random.NewKey(1).Stream(), make([]float32, 1000*784)
		for i := range values {
			if stream.Float64() < rows.density {
				values[i] = float32(stream.Float64())
			}
		}
		table := must.Get(feature.FromMatrix(values, 784))(b)
		for _, m := range []struct {
			name string
			method.Method
		}{{"vlc-ga", VLCGA()}, {"ga-bp", GABP()}, {"sgd", SGD()}} {
			b.Run(m.name+"/"+rows.name, func(b *testing.B) {
				l := start(b, m.Method, table, training.Config{Method: m.name, Scale: "none", Hidden: []int{500}, Precision: "f32"})
				must.Get(l.Step())(b)
				b.ReportAllocs()
				for b.Loop() {
					must.Get(l.Step())(b)
				}
			})
		}
	}
}
