package nodees

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/methodtest"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/training"
)

func squaredError(row, _, reconstruction []float32) (sum float64) {
	for i, x := range row {
		sum += float64((x - reconstruction[i]) * (x - reconstruction[i]))
	}
	return sum
}

func newStep(t testing.TB, a network.Architecture, count int, engine *kernel.Engine) *descent.Step {
	net := must.Get(network.New(a))(t)
	s := &descent.Step{
		Net: net, Params: kernel.Floats(net.Size), Gradient: kernel.Floats(net.Size), Batch: new(network.Batch),
		Objective: network.Objective{Loss: network.MSE, Scale: 1}, Engine: engine, Pass: network.NewPass(net, engine),
	}
	net.Initialise(s.Params, random.NewKey(1))
	values, _ := methodtest.Waves(count, a.Inputs, 1)
	s.Batch.Set(network.Rows{Input: kernel.View(values, count, a.Inputs), Target: kernel.View(values, count, a.Inputs)})
	return s
}

// With linear and ReLU units, crediting activities is crediting sums, so many small mutants must find the gradient.
func TestManyMutantsAgreeWithBackpropagation(t *testing.T) {
	for _, a := range []network.Architecture{
		{Inputs: 9, Hidden: []int{7, 3}, Activation: network.ReLU, OutputActivation: network.Sigmoid},
		{Inputs: 9, Hidden: []int{8, 6, 3}, Activation: network.ReLU, Tied: true},
		{Inputs: 9, Hidden: []int{7, 3}, Activation: network.ReLU, OutputActivation: network.Tanh, Bypass: true},
	} {
		for _, rowLoss := range []training.RowLoss{nil, squaredError} {
			s := newStep(t, a, 41, kernel.NewEngine(nil, kernel.Float32))
			wantLoss := descent.Backpropagation{}.Estimate(s).Reconstruction
			want := slices.Clone(s.Gradient)
			loss := newEstimator(mutation{mutants: 1000, sigma: 1e-3, rowLoss: rowLoss}, s.Net).Estimate(s).Reconstruction
			if rowLoss != nil {
				loss /= float64(a.Inputs)
			}
			if math.Abs(loss/wantLoss-1) > 1e-5 {
				t.Errorf("%+v: the loss is %v, want %v", a, loss, wantLoss)
			}
			for _, p := range s.Net.Params() {
				got, want := methodtest.Widen(p.Of(s.Gradient)), methodtest.Widen(p.Of(want))
				if miss := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(miss < 0.1) {
					t.Errorf("%+v: the estimate for %s is off by %.0f%%", a, p.Name, 100*miss)
				}
			}
		}
	}
}

func TestEstimatesNeitherDependOnThreadsNorAllocate(t *testing.T) {
	pool := parallel.NewPool(3)
	defer pool.Close()
	a := network.Architecture{Inputs: 130, Hidden: []int{70, 17}, Activation: network.SiLU}
	one, three := newStep(t, a, 101, kernel.NewEngine(nil, kernel.BFloat16)), newStep(t, a, 101, kernel.NewEngine(pool, kernel.BFloat16))
	newEstimator(mutation{mutants: 3, sigma: 0.1}, three.Net).Estimate(three)
	e := newEstimator(mutation{mutants: 3, sigma: 0.1}, one.Net)
	if allocations := testing.AllocsPerRun(3, func() { e.Estimate(one) }); allocations > 0 || !slices.Equal(one.Gradient, three.Gradient) {
		t.Errorf("a step allocates %v times, or three threads give another estimate", allocations)
	}
}

func fit(t testing.TB, table *feature.Table, c training.Config) (*method.Result, driver.Tally) {
	t.Helper()
	plan, run, data := methodtest.Start(t, Method(), table, c)
	return must.Get(plan.Fit(run, data))(t), run.Tally()
}

func digits(t testing.TB, count int) *feature.Table {
	t.Helper()
	return must.Get(dataset.Read("digits", dataset.Options{}))(t).Select(rows.Range(0, count))
}

// Okada's best method reaches 8.69% in a million evaluations, and PCA about 2%.
func TestOkadasTask(t *testing.T) {
	for evaluations, most := range map[int]float64{1000: 0.035, 10_000: 0.018} {
		result, tally := fit(t, digits(t, 100), training.Config{Hidden: []int{32}, Loss: "mae", Evaluations: evaluations})
		if result.Loss > most || tally.Evaluations > int64(evaluations) || tally.Gradients != 0 {
			t.Errorf("the error is %.4f after %d evaluations and %d gradients", result.Loss, tally.Evaluations, tally.Gradients)
		}
	}
}

func TestEveryActivationLearnsInDepth(t *testing.T) {
	table := digits(t, 300)
	for _, activation := range []string{"linear", "sigmoid", "tanh", "relu", "silu", "step"} {
		// The mean row's error is 0.07.
		if result, _ := fit(t, table, training.Config{Hidden: []int{32, 24, 12}, Activation: activation, Generations: 300}); result.Loss > 0.035 {
			t.Errorf("%s: the error is %.4f", activation, result.Loss)
		}
	}
}

// With the decay and the rate that suit images, such a code collapses.
func TestFewSigmoidUnitsMatchPCAOnStandardisedRows(t *testing.T) {
	table := methodtest.WavesTable(t, 200, 7)
	scaled := must.Get(must.Get(feature.Fit(table, feature.Options{Scale: "standard"}))(t).Transform(table))(t)
	linear := must.Get(pca.Fit(t.Context(), nil, kernel.View(scaled.Values, scaled.Rows, scaled.Width), 2))(t)
	want := (linear.TotalVariance - floats.Sum(linear.Variances)) / float64(scaled.Width)
	if result, _ := fit(t, table, training.Config{Scale: "standard", Hidden: []int{2}, Evaluations: 20_000}); result.Loss > 1.1*want {
		t.Errorf("the error is %.4f, and PCA's %.4f", result.Loss, want)
	}
}

func TestEveryPassOverABatchIsAnEvaluation(t *testing.T) {
	const count, batch = 60, 20
	var calls atomic.Int64
	c := training.Config{Hidden: []int{5, 2}, Evaluations: 500, Set: map[string]float64{"batch": batch}}
	c.RowLoss = func(row, code, reconstruction []float32) float64 {
		calls.Add(1)
		return squaredError(row, code, reconstruction)
	}
	if _, tally := fit(t, methodtest.WavesTable(t, count, 6), c); calls.Load() != batch*tally.Evaluations || tally.Evaluations > 500 || tally.Evaluations < 450 {
		t.Errorf("%d evaluations of %d rows took %d losses", tally.Evaluations, batch, calls.Load())
	}
}

func TestARowLossMayCountSeeTheCodeAndFail(t *testing.T) {
	var calls atomic.Int64
	loss := func(row, code, reconstruction []float32) (mistakes float64) {
		if calls.Add(1)%50 == 0 {
			return []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[calls.Load()%3]
		}
		for i, x := range row {
			mistakes += math.Floor(20 * math.Abs(float64(x-reconstruction[i])))
		}
		return mistakes + math.Floor(4*math.Abs(float64(code[0]-2)))
	}
	// The mean row makes about 20 mistakes, and a code of zeros 8 more.
	result, _ := fit(t, methodtest.WavesTable(t, 100, 6), training.Config{Scale: "none", Hidden: []int{16, 3}, RowLoss: loss, Generations: 500, Threads: 1})
	if result.Loss > 5 {
		t.Errorf("a row has %.2f mistakes", result.Loss)
	}
}

func TestRefusals(t *testing.T) {
	table := methodtest.WavesTable(t, 10, 4)
	for want, c := range map[string]training.Config{
		"RowLoss":      {LossFunc: func(_, _, _ [][]float32) float64 { return 0 }},
		"needs images": {Set: map[string]float64{"shift": 0.5}},
		"at least 8":   {Hidden: []int{2}, Evaluations: 7},
	} {
		resolved := c
		resolved.Set = map[string]float64{}
		r := &method.Request{Config: &c, Resolved: &resolved, Table: table, Schema: must.Get(feature.Fit(table, feature.Options{}))(t)}
		if _, err := resolve(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func BenchmarkEstimate(b *testing.B) {
	for _, c := range []struct {
		network.Architecture
		rows, mutants int
	}{
		{network.Architecture{Inputs: 64, Hidden: []int{32}, CodeActivation: network.Sigmoid, OutputActivation: network.Sigmoid}, 100, 4},
		{network.Architecture{Inputs: 784, Hidden: []int{256, 30}, Activation: network.ReLU, OutputActivation: network.Sigmoid}, 256, 16},
	} {
		b.Run(fmt.Sprint(c.Inputs), func(b *testing.B) {
			s := newStep(b, c.Architecture, c.rows, kernel.NewEngine(nil, kernel.BFloat16))
			e := newEstimator(mutation{mutants: c.mutants, sigma: 0.1}, s.Net)
			for b.Loop() {
				e.Estimate(s)
			}
		})
	}
}
