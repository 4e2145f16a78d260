package train

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

func TestGenesStayWithinTheBound(t *testing.T) {
	for _, method := range []string{"pso", "snes"} {
		c := training.Config{Method: method, Generations: 50, Set: map[string]float64{"bound": 0.25}}
		if p := mustTrain(t, wavesTable(t, 9, 4), c).Members[0].Parameters; slices.Max(p) > 0.25 || slices.Min(p) < -0.25 {
			t.Errorf("%s: the parameters span %v to %v", method, slices.Min(p), slices.Max(p))
		}
	}
}

func TestStepGivesBinaryCodes(t *testing.T) {
	table := wavesTable(t, 30, 6)
	m := mustTrain(t, table, training.Config{Method: "snes", Hidden: []int{5, 3}, Activation: "step", Generations: 100})
	codes := make([]float32, 30*3)
	predictorOf(t, m).Encode(codes, must.Get(m.Schema.Transform(table))(t).Values)
	if got := slices.Compact(slices.Sorted(slices.Values(codes))); !slices.Equal(got, []float32{0, 1}) {
		t.Errorf("the codes hold %v", got)
	}
}

func TestAGoFunctionIsTheLoss(t *testing.T) {
	table := wavesTable(t, 12, 5)
	// The worst error of any value, with the first code value held near 0.9.
	loss := func(rows, codes, outputs [][]float32) (worst float64) {
		for i, row := range rows {
			worst = max(worst, math.Abs(float64(codes[i][0])-0.9))
			for j, x := range row {
				worst = max(worst, math.Abs(float64(x-outputs[i][j])))
			}
		}
		return worst
	}
	m := mustTrain(t, table, training.Config{Method: "snes", Scale: "none", Code: 3, LossFunc: loss, Generations: 300, Threads: 2})
	rows, codes, outputs := must.Get(m.Schema.Transform(table))(t).Values, make([]float32, 12*3), make([]float32, 12*5)
	predictorOf(t, m).Encode(codes, rows)
	predictorOf(t, m).Reconstruct(outputs, rows)
	got := loss(slices.Collect(slices.Chunk(rows, 5)), slices.Collect(slices.Chunk(codes, 3)), slices.Collect(slices.Chunk(outputs, 5)))
	if got > m.Training.Curve[0].Loss/2 || math.Abs(got-m.Training.BestLoss) > 1e-6 || m.Training.Loss != "custom" {
		t.Errorf("the model's loss is %v; reported: %s %v", got, m.Training.Loss, m.Training.BestLoss)
	}
}

func TestALossThatIsNeverFiniteIsAnError(t *testing.T) {
	c := training.Config{Method: "pso", LossFunc: func(_, _, _ [][]float32) float64 { return math.NaN() }}
	if m, err := Train(t.Context(), wavesTable(t, 5, 4), c); m != nil || !errors.Is(err, optimize.ErrNoFiniteLoss) {
		t.Errorf("model %v, error %v", m != nil, err)
	}
}

// climber is a caller's own optimiser: every candidate is a step from the best.
type climber struct {
	optimize.Problem
	generation int64
	best       []float32
	candidates [][]float32
}

func (c *climber) Ask(i int) []float32 {
	stream := random.NewKey(c.Seed).With(int(c.generation), i).Stream()
	c.candidates[i] = slices.Clone(c.best)
	c.candidates[i][stream.IntN(c.Dimension)] += float32(min(i, 1)) * float32(c.Settings["reach"]*(2*stream.Float64()-1))
	return c.candidates[i]
}

func (c *climber) Tell(losses []float64) {
	copy(c.best, c.candidates[slices.Index(losses, slices.Min(losses))])
	c.generation++
}

func (c *climber) State() []any { return []any{&c.generation, c.best} }

func TestACallersOwnOptimiserTrainsAndResumes(t *testing.T) {
	own := &optimize.Method{
		Name: "climber", Population: 10, Local: true, Settings: []optimize.Setting{{Name: "reach", Default: 1e-9}},
		New: func(p optimize.Problem) (optimize.Optimizer, error) {
			return &climber{Problem: p, best: slices.Clone(p.Start), candidates: make([][]float32, p.Population)}, nil
		},
	}
	table, c := wavesTable(t, 20, 5), training.Config{Optimizer: own, Generations: 200, Set: map[string]float64{"reach": 0.5}}
	m, checkpoints := everyCheckpoint(t, table, c)
	if first := m.Training.Curve[0].Loss; m.Training.Method != "climber" || m.Training.BestLoss > first/2 {
		t.Errorf("%s went from %v to %v", m.Training.Method, first, m.Training.BestLoss)
	}
	if !slices.Equal(fileOf(t, mustTrain(t, table, resuming(c, checkpoints[77]))), fileOf(t, m)) {
		t.Error("resuming gives other bytes")
	}
}

// Spikes pull a model of the squared error away from the other values, which the absolute error then wins back.
func TestEvolutionImprovesAnEarlierModelOnAnotherLoss(t *testing.T) {
	values, _ := waves(40, 8, 1)
	for i := range values {
		if values[i] /= 10; i%7 == 0 {
			values[i] = 1
		}
	}
	table := must.Get(feature.FromMatrix(values, 8))(t)
	earlier := mustTrain(t, table, training.Config{Method: "cma-es", Loss: "mse", Scale: "standard", Activation: "linear", Code: 1, Generations: 500})
	_, before := errorsOf(t, earlier, table)
	for _, m := range optimize.Methods() {
		gains := map[string]float64{}
		for _, loss := range []string{"mae", "mse"} {
			c := training.Config{Method: m.Name, From: earlier, Loss: loss, Population: 30, Generations: 400, Threads: 1}
			_, after := errorsOf(t, mustTrain(t, table, c), table)
			gains[loss] = 1 - after/before
		}
		// 36% can be gained. ga and de go only part of the way.
		target := cmp.Or(map[string]float64{"ga": 0.05, "de": 0.08}[m.Name], 0.25)
		if gains["mae"] < target || gains["mse"] > 0.02 {
			t.Errorf("%s lowers the absolute error by %.1f%%, and by %.1f%% when it goes on with the old loss", m.Name, 100*gains["mae"], 100*gains["mse"])
		}
	}
}

func TestPSODefaultsToOkadasSetUp(t *testing.T) {
	table, c := wavesTable(t, 5, 64), training.Config{Method: "pso", Scale: "none"}
	if c := must.Get(Resolve(table, c))(t); c.Loss != "mae" || c.Population != 100 || c.Evaluations != 1e6 || c.Set["bound"] != 5 || c.Set["spread"] != 1 {
		t.Errorf("the settings are %v", configure.Values(&c))
	}
	c.Generations = 1
	m := mustTrain(t, table, c).Members[0]
	if a := m.Architecture; len(m.Parameters) != 4192 || a.CodeActivation != network.Sigmoid || a.OutputActivation != network.Sigmoid {
		t.Errorf("the network is %+v", a)
	}
}

func TestOutputsCanReachStandardisedValues(t *testing.T) {
	for _, method := range []string{"pso", "vlc-ga"} {
		if a := mustTrain(t, wavesTable(t, 5, 4), training.Config{Method: method, Generations: 1}).Members[0].Architecture; a.OutputActivation != network.Linear {
			t.Errorf("%s has %v outputs", method, a.OutputActivation)
		}
	}
}
