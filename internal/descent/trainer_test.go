package descent

import (
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/internal/snapshot"
	"github.com/evoae/evoae/training"
	"pgregory.net/rapid"
)

// The reference is AdamW as its paper prints it, in float64.
func TestATrainerTakesAdamWSteps(t *testing.T) {
	const count, width, steps, rate, decay = 9, 5, 12, 0.02, 0.3
	net := must.Get(network.New(network.Architecture{Inputs: width, Hidden: []int{4, 2}, Activation: network.Tanh}))(t)
	values := make([]float32, count*width)
	kernel.Normal(values, 2)
	x, engine := kernel.View(values, count, width), kernel.NewEngine(nil, kernel.Float32)
	want := kernel.Floats(net.Size)
	net.Initialise(want, 1)
	trainer := &Trainer{
		Net: net, Params: slices.Clone(want), Rate: rate, Decay: decay, Objective: network.Objective{Scale: 1},
		Source: rows.Of(x, nil), Sampler: Epochs(1, count, rows.Range(0, count)),
	}
	trainer.start()

	pass, batch, gradient := network.NewPass(net, engine), new(network.Batch), kernel.Floats(net.Size)
	batch.Set(network.Rows{Input: x, Target: x})
	first, second := make([]float64, net.Size), make([]float64, net.Size)
	for step := range steps {
		spent, n := float64(step)/steps, float64(step+1)
		trainer.advance(newWorkspace(engine), step, spent)
		pass.Forward(want, batch, network.Objective{Scale: 1.0 / count})
		pass.Backward(want, gradient, false)
		for i, g := range gradient {
			first[i], second[i] = 0.9*first[i]+0.1*float64(g), 0.99*second[i]+0.01*float64(g*g)
			move := first[i] / (1 - math.Pow(0.9, n)) / math.Sqrt(second[i]/(1-math.Pow(0.99, n)))
			if slices.ContainsFunc(net.Weights(), func(s network.Span) bool { return s.Start <= i && i < s.Start+s.Len }) {
				move += decay * float64(want[i])
			}
			want[i] -= float32(rate * WarmUpAndCoolDown(step, spent) * move)
		}
	}
	for i := range want {
		if math.Abs(float64(trainer.Params[i]-want[i])) > 1e-4 {
			t.Fatalf("parameter %d is %v, want %v", i, trainer.Params[i], want[i])
		}
	}
}

func TestTrimmingClearsTheRowsWithTheLargestErrors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		errors := rapid.Map(rapid.Permutation(rows.Range(1, 41)), func(order []int) (errors []float32) {
			for _, e := range order {
				errors = append(errors, float32(e))
			}
			return errors
		}).Draw(t, "errors")
		dropped := rapid.IntRange(0, 39).Draw(t, "dropped")
		Trim((float64(dropped)-0.5)/40)(nil, kernel.View(errors, 40, 1))
		if slices.Max(errors) != float32(40-dropped) {
			t.Fatalf("the errors left are %v", errors)
		}
	})
}

// explosion is a plugin that ruins the network at one step.
type explosion int

func (e explosion) Apply(s *Step, _ Estimator) {
	if s.Number == int(e) {
		kernel.Clamp(s.Params, 50, 50)
	}
}

func (explosion) State() snapshot.State { return nil }

func TestANetworkWhoseLossExplodesGoesOnFromItsBestState(t *testing.T) {
	net := must.Get(network.New(network.Architecture{Inputs: 4, Hidden: []int{4}, OutputActivation: network.Sigmoid}))(t)
	x := kernel.NewMatrix(64, 4)
	kernel.Uniform(x.Data, 1, 0.3, 0.7)
	lossWith := func(rollback bool) float64 {
		run := driver.NewRun(t.Context(), &training.Config{Threads: 1}, nil)
		defer run.Close()
		trainer := &Trainer{
			Net: net, Params: kernel.Floats(net.Size), Rate: 0.05, Objective: network.Objective{Scale: 1}, Plugins: []Plugin{explosion(20)},
			Source: rows.Of(x, nil), Sampler: Epochs(1, 64, rows.Range(0, 64)),
		}
		net.Initialise(trainer.Params, 1)
		phase := driver.Phase{Share: 1, Limit: driver.Limit{Steps: 1000, Reason: "steps"}}
		_, loss, err := Best(run, phase, []*Trainer{trainer}, Selection{Validation: trainer.Source, Batch: 64, Patience: 1, Rollback: rollback})
		if err != nil {
			t.Fatal(err)
		}
		return loss
	}
	if stuck, recovered := lossWith(false), lossWith(true); recovered > stuck/10 {
		t.Errorf("the loss is %v with a rollback, and %v without", recovered, stuck)
	}
}
