package train

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/random"
)

// startHybrid returns the first layer's loop, before its first generation.
func startHybrid(t testing.TB, h hybrid, table *feature.Table, c Config) *hybridLoop {
	t.Helper()
	r := &run{job: must.Get(newJob(table, c))(t), ctx: t.Context(), pool: parallel.NewPool(c.Threads)}
	t.Cleanup(r.pool.Close)
	r.data = must.Get(r.scale(table))(t)
	first := r.targets()[0]
	first.rows, first.key, first.params = r.data.rows, random.NewKey(c.Seed), make([]float32, first.net.Size)
	return h.newLoop(r, first)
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

func widen(x []float32) (wide []float64) {
	for _, v := range x {
		wide = append(wide, float64(v))
	}
	return wide
}

func TestAGenerationFollowsThePaper(t *testing.T) {
	const inputs, hidden, weights = 12, 9, 12 * 9
	l := startHybrid(t, khan, wavesTable(t, 20, inputs), Config{Method: "vlc-ga", Scale: "none", Code: hidden, Threads: 1})
	must.Get(l.step())(t) // so that the biases are no longer zero
	l.run.Step++
	var before [][]float64
	for _, genes := range l.chromosomes {
		before = append(before, widen(genes))
	}
	rows := l.target.rows
	order := []int{0, 1, 2, 3, 4, 5, 6, 7}
	slices.SortStableFunc(order, func(a, b int) int {
		return int(math.Copysign(1, khanObjective(before[a], rows, 0)-khanObjective(before[b], rows, 0)))
	})
	must.Get(l.step())(t)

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

func zeroShare(t testing.TB, m *model.Model) float64 {
	t.Helper()
	zeros, total := 0, 0
	for _, span := range must.Get(network.New(m.Members[0].Architecture))(t).Weights() {
		total += span.Len
		for _, w := range span.Of(m.Members[0].Parameters) {
			if w == 0 {
				zeros++
			}
		}
	}
	return float64(zeros) / float64(total)
}

func TestMasksSurviveTrainingUnlessWeightsRegrow(t *testing.T) {
	table := wavesTable(t, 30, 40)
	c := Config{Method: "vlc-ga", Scale: "none", Hidden: []int{30, 20}, Generations: 30}
	if share := zeroShare(t, mustTrain(t, table, c)); share < 0.005 || share > 0.2 {
		t.Errorf("%.1f%% of the weights are zero", 100*share)
	}
	c.Set = map[string]float64{"regrow": 1}
	if share := zeroShare(t, mustTrain(t, table, c)); share != 0 {
		t.Errorf("with regrowth, %.1f%% of the weights are zero", 100*share)
	}
}

func TestFirstMasksAverageNinePerCent(t *testing.T) {
	l := startHybrid(t, khan, wavesTable(t, 2, 50), Config{Method: "vlc-ga", Scale: "none", Code: 40, Population: 400, Threads: 1})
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
		h    hybrid
		want []float64
	}{{khan, []float64{4. / 7, 2. / 7, 1. / 7}}, {david, []float64{1. / 3, 1. / 3, 1. / 3}}} {
		l := startHybrid(t, test.h, wavesTable(t, 2, 4), Config{Method: "vlc-ga", Population: 6, Threads: 1})
		copy(l.examiner.losses, []float64{1, 4, 16}) // RMSE 1, 2 and 4
		stream, shares := random.NewKey(1).Stream(), make([]float64, 6)
		for range 20_000 {
			parent := l.parent(&stream)
			shares[slices.IndexFunc(l.chromosomes, func(genes []float32) bool { return &genes[0] == &parent[0] })] += 1. / 20_000
		}
		for i, want := range test.want {
			if math.Abs(shares[i]-want) > 0.015 {
				t.Errorf("roulette %v: the shares are %.3f, want %.3f", test.h.roulette, shares, test.want)
			}
		}
	}
}

func TestKeptPassesChangeNoResult(t *testing.T) {
	table := wavesTable(t, 3*blockRows+5, 6)
	c := Config{Method: "ga-bp", Scale: "none", Code: 4, Threads: 1}
	var want [][]float32
	// With none kept, the guess at the survivors is often wrong.
	for _, blocks := range []int{4, 1, 0} {
		l := startHybrid(t, david, table, c)
		l.examiner.kept = nil
		l.examiner.keep(blocks, l.target.net, l.run.engine())
		for l.run.Step = range 4 {
			must.Get(l.step())(t)
		}
		if want == nil {
			want = l.chromosomes
		} else if !slices.EqualFunc(l.chromosomes, want, slices.Equal) {
			t.Errorf("keeping %d blocks gives other chromosomes", blocks)
		}
	}
}

func TestBlocksAddUpToTheFullBatch(t *testing.T) {
	// Repeating the rows changes neither the mean loss nor its gradient.
	values, _ := waves(700, 6, 2)
	c := Config{Method: "sgd", Scale: "none", Code: 4, Generations: 5}
	once := mustTrain(t, must.Get(feature.FromMatrix(values, 6))(t), c).Members[0].Parameters
	for i, w := range mustTrain(t, must.Get(feature.FromMatrix(slices.Repeat(values, 4), 6))(t), c).Members[0].Parameters {
		if math.Abs(float64(w-once[i])) > 1e-5 {
			t.Fatalf("parameter %d is %v, and %v on the rows once", i, w, once[i])
		}
	}
}

func TestMiniBatchesCoverEachEpochAndResume(t *testing.T) {
	d := newDealer(random.NewKey(1), 10, 4)
	var epochs [2][]int
	for step := range 6 {
		epochs[step/3] = append(epochs[step/3], d.deal(step)...)
	}
	if slices.Equal(epochs[0], epochs[1]) || !slices.Equal(slices.Sorted(slices.Values(epochs[1])), []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}) {
		t.Errorf("two epochs deal %v", epochs)
	}

	table := wavesTable(t, 33, 6)
	c := Config{Method: "vlc-ga", Scale: "none", Epochs: 2, Set: map[string]float64{"batch": 16}}
	want, checkpoints := everyCheckpoint(t, table, c)
	if want.Training.Generations != 6 || want.Training.Stop != "epochs" {
		t.Errorf("%d generations, stopped by %s", want.Training.Generations, want.Training.Stop)
	}
	if !slices.Equal(fileOf(t, mustTrain(t, table, resuming(c, checkpoints[4]))), fileOf(t, want)) {
		t.Error("resuming within an epoch gives other bytes")
	}
}

func TestDefaultRateIsStableOutsideThePapersNetwork(t *testing.T) {
	table := wavesTable(t, 50, 120) // strongly correlated columns, the steepest case
	for _, activation := range []string{"sigmoid", "tanh", "relu", "silu", "linear"} {
		for _, layerwise := range []bool{true, false} {
			m := mustTrain(t, table, Config{Method: "sgd", Activation: activation, Layerwise: &layerwise, Generations: 150})
			if mse, _ := errorsOf(t, m, table); !(mse < 1) { // The mean row scores 1 on standardised columns.
				t.Errorf("%s, layerwise %v: the error is %.3g", activation, layerwise, mse)
			}
		}
	}
}

func TestDivergenceIsAnError(t *testing.T) {
	c := Config{Method: "vlc-ga", Activation: "linear", Generations: 200, Set: map[string]float64{"rate": 1000}}
	if m, err := Train(t.Context(), wavesTable(t, 20, 6), c); m != nil || !errors.Is(err, errDiverged) {
		t.Errorf("model %v, error %v", m != nil, err)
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
		if got := khanLayers(test.inputs, test.code); !slices.Equal(got, test.want) {
			t.Errorf("%d inputs, code %d: %v, want %v", test.inputs, test.code, got, test.want)
		}
	}
}
