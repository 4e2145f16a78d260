package train

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/training"

	"github.com/evoae/evoae/internal/kernel"
)

func TestBudgets(t *testing.T) {
	table := wavesTable(t, 9, 4)
	for _, test := range []struct {
		c                      training.Config
		evaluations, gradients int64
		generations            int
		stop                   string
	}{
		{training.Config{Method: "pso", Evaluations: 1099}, 1000, 0, 10, "evaluations"},
		{training.Config{Method: "es", Evaluations: 1000, Generations: 3}, 300, 0, 3, "generations"},
		{training.Config{Method: "ga", Hidden: []int{3, 2}, Layerwise: new(true), Evaluations: 1000}, 1000, 0, 10, "evaluations"},
		{training.Config{Method: "vlc-ga", Hidden: []int{3, 2}, Generations: 4}, 2 * 5 * 8, 2 * 4 * 5, 8, "generations"},
		{training.Config{Method: "ga-bp", Evaluations: 100}, 100, 9 * 5, 9, "evaluations"},
		{training.Config{Method: "sgd", Epochs: 7, Time: time.Hour}, 8, 7, 7, "epochs"},
	} {
		got := mustTrain(t, table, test.c).Training
		if got.Evaluations != test.evaluations || got.Gradients != test.gradients || got.Generations != test.generations || got.Stop != test.stop {
			t.Errorf("%v: %d evaluations, %d gradients, %d generations, stopped by %s", configure.Values(&test.c), got.Evaluations, got.Gradients, got.Generations, got.Stop)
		}
		if last := got.Curve[len(got.Curve)-1]; last.Evaluations != got.Evaluations {
			t.Errorf("%v: the curve ends at %d evaluations", configure.Values(&test.c), last.Evaluations)
		}
	}
}

// slowly makes each generation last a second of a synctest bubble's clock.
func slowly(c training.Config) training.Config {
	c.Method, c.Population, c.Threads = "pso", 4, 1
	c.LossFunc = func(rows, _, outputs [][]float32) float64 {
		time.Sleep(250 * time.Millisecond)
		return float64(outputs[0][0] - rows[0][0])
	}
	return c
}

func TestATimeBudgetCountsTimeBeforeAResume(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, store := wavesTable(t, 9, 4), &memoryStore{}
		var last training.Progress
		c := slowly(training.Config{Time: 100 * time.Second, Checkpoints: store, Progress: func(p training.Progress) { last = p }})
		got := mustTrain(t, table, c).Training
		if got.Generations != 100 || got.Stop != "time" || len(store.saved) != 3 {
			t.Errorf("%d generations, stopped by %s, with %d checkpoints", got.Generations, got.Stop, len(store.saved))
		}
		start := time.Now()
		mustTrain(t, table, resuming(c, store.saved[1]))
		if took := time.Since(start); took != 40*time.Second || last.Elapsed != 100*time.Second {
			t.Errorf("resuming after a minute took %v, and reported %v in all", took, last.Elapsed)
		}
	})
}

func TestAGenerationEndsAtTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := slowly(training.Config{Time: 2100 * time.Millisecond})
		c.Population = 100
		if got := mustTrain(t, wavesTable(t, 9, 4), c).Training; got.Evaluations != 9 || got.Stop != "time" || !kernel.Finite(got.BestLoss) {
			t.Errorf("%d evaluations, stopped by %s, with the loss %v", got.Evaluations, got.Stop, got.BestLoss)
		}
	})
}

func TestLayersShareATimeBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := training.Config{Method: "sgd", Hidden: []int{6, 2}, Threads: 1, Time: 100 * time.Second}
		c.Progress = func(training.Progress) { time.Sleep(time.Second) } // after every step
		steps := map[int]int{}
		for _, point := range mustTrain(t, wavesTable(t, 9, 8), c).Training.Curve {
			steps[point.Stage] = point.Generation
		}
		// The layers have 62 and 20 parameters.
		if steps[0] < 74 || steps[0] > 78 || steps[1] < 22 || steps[1] > 26 {
			t.Errorf("the layers took %v steps", steps)
		}
	})
}

func TestProgressRisesToOne(t *testing.T) {
	var reports []training.Progress
	c := smallStack()
	c.Progress = func(p training.Progress) { reports = append(reports, p) }
	m := mustTrain(t, labelledWaves(t, 9, 4), c)
	reports = slices.DeleteFunc(reports, func(p training.Progress) bool { return p.Note != "" })
	var phases []string
	for i, p := range reports {
		if phases = append(phases, p.Phase); i > 0 && (p.Done < reports[i-1].Done || reports[i-1].Done >= 1) {
			t.Errorf("report %d goes from %v to %v", i, reports[i-1].Done, p.Done)
		}
	}
	if got := strings.Join(slices.Compact(phases), ", "); got != "layer 1 of 2, layer 2 of 2, classifier, done" {
		t.Errorf("the phases are %s", got)
	}
	if last := reports[len(reports)-1]; last.Done != 1 || last.Loss != m.Training.BestLoss || last.Evaluations != m.Training.Evaluations {
		t.Errorf("the last report is %+v", last)
	}
}

func TestTheCurveIsThinned(t *testing.T) {
	c := training.Config{Method: "pso", Code: 1, Population: 2, Generations: 100_001, Threads: 1}
	curve := mustTrain(t, wavesTable(t, 2, 2), c).Training.Curve
	if len(curve) > 250 || curve[30].Generation != 31 || curve[len(curve)-1].Generation != 100_001 {
		t.Errorf("%d points, ending with %+v", len(curve), curve[len(curve)-1])
	}
}

func TestGenerationsAllocateNothing(t *testing.T) {
	table := wavesTable(t, 20, 6)
	custom := func(rows, _, outputs [][]float32) float64 { return float64(outputs[0][0] - rows[0][0]) }
	for _, c := range []training.Config{
		{Method: "pso"}, {Method: "es"}, {Method: "ga"}, {Method: "snes"}, {Method: "open-es"}, {Method: "de"}, {Method: "cma-es"},
		{Method: "pso", LossFunc: custom}, {Method: "vlc-ga"}, {Method: "ga-bp", Set: map[string]float64{"batch": 8}},
	} {
		c.Population, c.Threads = 12, 1
		allocations := func(generations int) float64 {
			c.Generations = generations
			return testing.AllocsPerRun(1, func() { mustTrain(t, table, c) })
		}
		if more := allocations(600) - allocations(100); more > 100 {
			t.Errorf("%s: 500 more generations make %v more allocations", c.Method, more)
		}
	}
}

func TestCancellingBeforeTheFirstStepGivesNoModel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c, store := smallStack(), &memoryStore{}
	c.Checkpoints = store
	if m, err := Train(ctx, wavesTable(t, 9, 4), c); m != nil || !errors.Is(err, context.Canceled) || store.saved != nil {
		t.Errorf("model %v, error %v, %d checkpoints", m != nil, err, len(store.saved))
	}
}

func TestALongGenerationIsGivenUpAndSpoilsNoCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, c := wavesTable(t, 9, 4), slowly(training.Config{Generations: 3})
		c.Population = 400 // 100 seconds a generation
		want := fileOf(t, mustTrain(t, table, c))
		for _, patience := range []time.Duration{50 * time.Second, 150 * time.Second} {
			c.Checkpoints, c.Resume = &memoryStore{}, true
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			start := time.Now()
			m, err := Train(ctx, table, c)
			cancel()
			if took := time.Since(start); m == nil || !errors.Is(err, context.DeadlineExceeded) || took > patience+time.Second {
				t.Errorf("model %v and error %v after %v", m != nil, err, took)
			}
			if !slices.Equal(fileOf(t, mustTrain(t, table, c)), want) {
				t.Error("resuming gives other bytes")
			}
		}
	})
}

func TestCancellingMidStackGivesTheTrainedLayers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	table, c := wavesTable(t, 20, 8), training.Config{Method: "vlc-ga", Hidden: []int{6, 4, 2}, Generations: 50}
	c.Progress = func(p training.Progress) {
		if p.Phase == "layer 2 of 3" {
			cancel()
		}
	}
	m, err := Train(ctx, table, c)
	if !errors.Is(err, context.Canceled) || !slices.Equal(m.Members[0].Architecture.Hidden, []int{6, 4}) {
		t.Fatalf("%v, %+v", err, m.Members[0].Architecture)
	}
	if !slices.ContainsFunc(m.Training.Notes, func(note string) bool { return strings.Contains(note, "only 2 of 3 layers") }) {
		t.Errorf("the notes are %q", m.Training.Notes)
	}
}
