package train

import (
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/training"
)

func inFloat32(c training.Config) training.Config {
	c.Precision = "f32"
	return c
}

func needFixedPoint(t *testing.T) {
	t.Helper()
	if !kernel.HasFixed() {
		t.Skip("the kernels have no fixed point")
	}
}

func TestRankingInFixedPointReportsFloat32Losses(t *testing.T) {
	needFixedPoint(t)
	table, c := wavesTable(t, 100, 40), training.Config{Method: "pso", Code: 12, Population: 30, Generations: 1000}
	m, exact := mustTrain(t, table, c), mustTrain(t, table, inFloat32(c))
	member, rows := m.Members[0], must.Get(m.Schema.Transform(table))(t).Values
	scorer := network.NewScorer(must.Get(network.New(member.Architecture))(t), kernel.View(rows, 100, 40), nil, network.MAE, 1)
	if got, want := m.Training.BestLoss, scorer.Loss(0, member.Parameters); got != want {
		t.Errorf("the loss is reported as %v and is %v", got, want)
	}
	if slices.Equal(member.Parameters, exact.Members[0].Parameters) || math.Abs(m.Training.BestLoss/exact.Training.BestLoss-1) > 0.25 {
		t.Errorf("fixed point ends at %v, which should be near float32's %v and not the same", m.Training.BestLoss, exact.Training.BestLoss)
	}
}

func TestStepsTooFineForFixedPointAreRankedInFloat32(t *testing.T) {
	needFixedPoint(t)
	table := wavesTable(t, 100, 40)
	c := training.Config{Method: "snes", Code: 12, Population: 30, Generations: 20, Set: map[string]float64{"sigma": 1e-6}}
	if !slices.Equal(mustTrain(t, table, c).Members[0].Parameters, mustTrain(t, table, inFloat32(c)).Members[0].Parameters) {
		t.Error("rounding decided the ranks")
	}
}

// So greedy a population draws together, and leaves fixed point on the way.
func TestResumingKeepsThePrecisionOfTheRanking(t *testing.T) {
	needFixedPoint(t)
	table := wavesTable(t, 100, 40)
	c := training.Config{Method: "de", Code: 12, Population: 12, Generations: 150, Threads: 1, Set: map[string]float64{"greed": 1}}
	m, checkpoints := everyCheckpoint(t, table, c)
	c.Threads = 3
	for i := 0; i < len(checkpoints); i += 7 {
		if !slices.Equal(fileOf(t, mustTrain(t, table, resuming(c, checkpoints[i]))), fileOf(t, m)) {
			t.Errorf("resuming at step %d gives other bytes", i)
		}
	}
}
