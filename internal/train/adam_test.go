package train

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
)

// noiseTable has no structure to learn.
func noiseTable(t testing.TB, rows, columns int, seed uint64) *feature.Table {
	values := make([]float32, rows*columns)
	kernel.Normal(values, random.NewKey(seed))
	return must.Get(feature.FromMatrix(values, columns))(t)
}

func noteWith(m *model.Model, text string) string {
	for _, note := range m.Training.Notes {
		if strings.Contains(note, text) {
			return note
		}
	}
	return ""
}

// The reference is AdamW as its paper prints it, in float64.
func TestALearnerTakesAdamWSteps(t *testing.T) {
	const rows, width, steps, rate, decay = 9, 5, 12, 0.02, 0.3
	net := must.Get(network.New(network.Architecture{Inputs: width, Hidden: []int{4, 2}, Activation: network.Tanh}))(t)
	values, _ := waves(rows, width, 1)
	x, engine := kernel.View(values, rows, width), kernel.NewEngine(nil, kernel.Float32)
	want := kernel.Floats(net.Size)
	drawWeights(net, want, 1)
	r := &run{job: &job{schema: &feature.Schema{}}}
	r.data.rows = x
	how := recipe{rate: rate, decay: decay, objective: network.Objective{Scale: 1}}
	l := newLearner(net, slices.Clone(want), how, r.newFeeder(r.data, 1, rows, allBut(rows, nil)), engine)

	pass, batch, gradient := network.NewPass(net, engine), new(network.Batch), kernel.Floats(net.Size)
	batch.Set(x, x, nil)
	first, second := make([]float64, net.Size), make([]float64, net.Size)
	for step := range steps {
		spent, n := float64(step)/steps, float64(step+1)
		l.learn(step, spent)
		pass.Forward(want, batch, network.Objective{Scale: 1.0 / rows})
		pass.Backward(want, gradient, false)
		for i, g := range gradient {
			first[i], second[i] = 0.9*first[i]+0.1*float64(g), 0.99*second[i]+0.01*float64(g*g)
			move := first[i] / (1 - math.Pow(0.9, n)) / math.Sqrt(second[i]/(1-math.Pow(0.99, n)))
			if slices.ContainsFunc(net.Weights(), func(s network.Span) bool { return s.Start <= i && i < s.Start+s.Len }) {
				move += decay * float64(want[i])
			}
			want[i] -= float32(rate * schedule(step, spent) * move)
		}
	}
	for i := range want {
		if math.Abs(float64(l.params[i]-want[i])) > 1e-4 {
			t.Fatalf("parameter %d is %v, want %v", i, l.params[i], want[i])
		}
	}
}

func TestOverfittingStopsEarlyAndKeepsTheBestState(t *testing.T) {
	validation := noiseTable(t, 100, 12, 2)
	m := mustTrain(t, noiseTable(t, 30, 12, 1), Config{Method: "adam", Hidden: []int{32, 4}, Epochs: 1500, Validation: validation})
	if m.Training.Stop != "converged" || m.Training.Generations >= 1500 {
		t.Errorf("stopped by %q after %d steps", m.Training.Stop, m.Training.Generations)
	}
	got, _ := errorsOf(t, m, validation)
	checks := 0
	for _, p := range m.Training.Curve {
		if p.HeldOut > 0 {
			if checks++; p.HeldOut < got*(1-1e-4) {
				t.Errorf("the model's error is %v, and that of step %d was %v", got, p.Generation, p.HeldOut)
			}
		}
	}
	if checks < 10 {
		t.Errorf("the curve has %d held-out errors", checks)
	}
}

func TestHeldOutRowsAreNotTrainedOnAndCostNoLabel(t *testing.T) {
	labels := make([]string, 100)
	copy(labels, []string{"a", "b", "a", "b", "a", "b"})
	table := must.Get(wavesTable(t, 100, 4).WithLabels(labels))(t)
	r := &run{job: must.Get(newJob(table, Config{Method: "adam"}))(t)}
	r.data = must.Get(r.scale(table))(t)
	rows := r.split()
	if all := slices.Sorted(slices.Values(slices.Concat(rows.trained, rows.heldOut))); len(rows.heldOut) != 15 || !slices.Equal(all, allBut(100, nil)) {
		t.Errorf("%d rows are held out, and the two parts hold %v", len(rows.heldOut), all)
	}
	if slices.Min(rows.heldOut) < 6 {
		t.Errorf("a labelled row is among %v", rows.heldOut)
	}
}

func TestNoiseDisturbsTheInputAlone(t *testing.T) {
	r := &run{job: &job{schema: &feature.Schema{}}}
	r.data.rows = kernel.NewMatrix(50, 40)
	f := r.newFeeder(r.data, 1, 50, allBut(50, nil))
	f.feed(0, 0, 0.5)
	if deviation := math.Sqrt(kernel.Dot(f.input, f.input) / 2000); math.Abs(deviation-0.5) > 0.03 || kernel.Dot(f.target, f.target) != 0 {
		t.Errorf("the input's noise is %v, and the target's squares sum to %v", deviation, kernel.Dot(f.target, f.target))
	}
}

func TestShiftsMoveWholePixels(t *testing.T) {
	image := &feature.Image{Height: 2, Width: 3, Channels: 2}
	src, got := []float32{1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6}, make([]float32, 12)
	for direction, want := range map[move][]float32{
		{0, -1}: {4, 5, 6, 4, 5, 6}, {0, 1}: {1, 2, 3, 1, 2, 3}, {-1, 0}: {2, 3, 3, 5, 6, 6}, {1, 0}: {1, 1, 2, 4, 4, 5}, {1, -1}: {4, 4, 5, 4, 4, 5},
	} {
		shiftImage(got, src, image, direction)
		for i, pixel := range want {
			if got[2*i] != pixel || got[2*i+1] != -pixel {
				t.Fatalf("direction %v gives %v, want pixels %v", direction, got, want)
			}
		}
	}
}

func TestADivergingRateIsAnError(t *testing.T) {
	_, err := Train(t.Context(), noiseTable(t, 40, 6, 1), Config{Method: "adam", Code: 2, Epochs: 50, Set: map[string]float64{"rate": 1e6}})
	if !errors.Is(err, errDiverged) {
		t.Errorf("the error is %v", err)
	}
}

func TestGradientSettingsThatCannotWorkAreRefused(t *testing.T) {
	plain, labelled := wavesTable(t, 30, 6), labelledWaves(t, 30, 6)
	set := func(key string) map[string]float64 { return map[string]float64{key: 1} }
	for want, try := range map[string]struct {
		table *feature.Table
		Config
	}{
		"needs images":     {plain, Config{Set: set("shift")}},
		"needs labels":     {plain, Config{Finetune: true}},
		"needs --finetune": {labelled, Config{Set: set("finetune-epochs")}},
		"step activation":  {labelled, Config{Method: "snes", Activation: "step", Finetune: true}},
		"needs --sparsity": {plain, Config{Set: set("evolve-wiring")}},
		"would undo":       {plain, Config{Method: "sgd", Sparsity: 0.5, Set: set("regrow")}},
		"too few":          {labelled, Config{Hidden: []int{3}, Sparsity: 0.9}},
	} {
		var refusal *SettingError
		if _, err := Resolve(try.table, try.Config); !errors.As(err, &refusal) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

func TestGradientMethodsLearnLayerByLayer(t *testing.T) {
	table := wavesTable(t, 120, 8)
	for _, method := range []string{"adam", "auto"} {
		c := Config{Method: method, Hidden: []int{12, 4}, Layerwise: new(true), Scale: "standard", Epochs: 400}
		m := mustTrain(t, table, c)
		if mse, _ := errorsOf(t, m, table); mse > 0.2 {
			t.Errorf("%s: the error is %.3g, where the mean row's is 1", method, mse)
		}
		if curve := m.Training.Curve; curve[0].Stage == curve[len(curve)-1].Stage {
			t.Errorf("%s trained in one stage", method)
		}
	}
}
