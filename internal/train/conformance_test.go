package train

import (
	"bytes"
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/training"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
)

// eachMethod runs a test on every entry of the table, with a budget of about
// the given number of generations or epochs.
func eachMethod(t *testing.T, steps int, test func(*testing.T, training.Config)) {
	for _, m := range Methods() {
		t.Run(m.Name, func(t *testing.T) {
			c := training.Config{Method: m.Name, Scale: "none", Hidden: []int{5, 3}, Seed: 7, Threads: 1, Generations: steps}
			if slices.Contains(m.Refuses, "generations") {
				c.Generations, c.Epochs = 0, steps
			}
			if !m.Gradient {
				c.Population = 21
			}
			test(t, c)
		})
	}
}

// eachWay runs a test on the whole network and, where the method can, on a stack.
func eachWay(t *testing.T, c training.Config, test func(*testing.T, training.Config)) {
	c.Layerwise = new(true)
	if Check(c) != nil {
		c.Layerwise = nil
		test(t, c)
		return
	}
	t.Run("stacked", func(t *testing.T) { test(t, c) })
	c.Layerwise = new(false)
	t.Run("whole", func(t *testing.T) { test(t, c) })
}

func TestEveryMethodBeatsTheMeanRow(t *testing.T) {
	table := wavesTable(t, 40, 6)
	values, _ := waves(40, 6, 1)
	means, meanRowError := make([]float64, 6), 0.0
	for i, x := range values {
		means[i%6] += float64(x) / 40
	}
	for i, x := range values {
		meanRowError += math.Pow(float64(x)-means[i%6], 2) / float64(len(values))
	}
	eachMethod(t, 1500, func(t *testing.T, c training.Config) {
		c.Hidden = []int{4}
		if mse, _ := errorsOf(t, mustTrain(t, table, c), table); mse > meanRowError/2 {
			t.Errorf("the error is %.4g, and that of the mean row %.4g", mse, meanRowError)
		}
	})
}

func TestReportedLossIsTheModels(t *testing.T) {
	table := wavesTable(t, 33, 7)
	eachMethod(t, 20, func(t *testing.T, c training.Config) {
		eachWay(t, c, func(t *testing.T, c training.Config) {
			m := mustTrain(t, table, c)
			want, mae := errorsOf(t, m, table)
			if m.Training.Loss == "mae" {
				want = mae
			}
			if got := m.Training.BestLoss; math.Abs(got-want) > 1e-4*want {
				t.Errorf("the reported %s is %v, and the model's is %v", m.Training.Loss, got, want)
			}
		})
	})
}

func TestThreadsChangeNoByteAndSeedsDo(t *testing.T) {
	// Large enough for the products to be split among threads.
	table := labelledWaves(t, 150, 70)
	eachMethod(t, 2, func(t *testing.T, c training.Config) {
		if blackBox := c.Population > 0; !blackBox || !testing.Short() {
			c.Hidden = []int{128, 9}
		}
		if c.Method == "auto" {
			c.Set = map[string]float64{"head-steps": 2}
		}
		eachWay(t, c, func(t *testing.T, c training.Config) {
			first := mustTrain(t, table, c)
			for _, c.Threads = range []int{2, 7} {
				if !bytes.Equal(fileOf(t, first), fileOf(t, mustTrain(t, table, c))) {
					t.Errorf("%d threads give other bytes than 1", c.Threads)
				}
			}
			c.Seed++
			if slices.Equal(first.Members[0].Parameters, mustTrain(t, table, c).Members[0].Parameters) {
				t.Error("another seed gives the same parameters")
			}
		})
	})
}

func TestResumingFromAnyCheckpointChangesNoByte(t *testing.T) {
	table := labelledWaves(t, 30, 7)
	eachMethod(t, 5, func(t *testing.T, c training.Config) {
		c.Set = map[string]float64{"head-steps": 4}
		eachWay(t, c, func(t *testing.T, c training.Config) {
			want := fileOf(t, mustTrain(t, table, c))
			saving, checkpoints := everyCheckpoint(t, table, c)
			if !bytes.Equal(fileOf(t, saving), want) || len(checkpoints) < 4 {
				t.Fatalf("saving %d checkpoints changed the model, or they are too few", len(checkpoints))
			}
			c.Threads = 2
			for i := 0; i < len(checkpoints); i += 1 + len(checkpoints)/20 {
				// A resumed run's own checkpoints must serve as well.
				again := resuming(c, checkpoints[i])
				again.CheckpointEvery = 1
				if !bytes.Equal(fileOf(t, mustTrain(t, table, again)), want) {
					t.Errorf("resuming from checkpoint %d gives other bytes", i)
				}
				if !bytes.Equal(fileOf(t, mustTrain(t, table, again)), want) {
					t.Errorf("resuming twice from checkpoint %d gives other bytes", i)
				}
			}
		})
	})
}

func TestCancellingGivesAWorkingModelAndLosesNothing(t *testing.T) {
	table := labelledWaves(t, 30, 7)
	eachMethod(t, 5, func(t *testing.T, c training.Config) {
		c.Set = map[string]float64{"head-steps": 4}
		eachWay(t, c, func(t *testing.T, c training.Config) {
			want, checkpoints := everyCheckpoint(t, table, c)
			for _, saves := range []int{3, len(checkpoints) * 2 / 3, len(checkpoints) - 1, len(checkpoints)} {
				ctx, cancel := context.WithCancel(t.Context())
				store := &memoryStore{}
				store.onSave = func() error {
					if len(store.saved)+1 == saves {
						cancel()
					}
					return nil
				}
				c.Checkpoints, c.CheckpointEvery, c.Resume = store, 1, false
				partial, err := Train(ctx, table, c)
				cancel()
				if err == nil && saves == len(checkpoints) && bytes.Equal(fileOf(t, partial), fileOf(t, want)) {
					continue // The last step was under way.
				}
				if !errors.Is(err, context.Canceled) || partial == nil {
					t.Fatalf("after %d checkpoints: model %v, error %v", saves, partial != nil, err)
				}
				if mse, _ := errorsOf(t, partial, table); !(mse < 1) || len(partial.Classes()) != 3 || partial.Training.Stop != "interrupted" {
					t.Errorf("after %d checkpoints: error %v, classes %v, stop %q", saves, mse, partial.Classes(), partial.Training.Stop)
				}
				c.Resume = true
				if !bytes.Equal(fileOf(t, mustTrain(t, table, c)), fileOf(t, want)) {
					t.Errorf("resuming after %d checkpoints gives other bytes", saves)
				}
			}
		})
	})
}

func TestResolvingTwiceChangesNothing(t *testing.T) {
	table := labelledWaves(t, 30, 7)
	eachMethod(t, 3, func(t *testing.T, c training.Config) {
		once := must.Get(Resolve(table, c))(t)
		if twice := must.Get(Resolve(table, once))(t); !reflect.DeepEqual(configure.Values(&once), configure.Values(&twice)) {
			t.Errorf("resolved once: %v\ntwice: %v", configure.Values(&once), configure.Values(&twice))
		}
		if !slices.Equal(mustTrain(t, table, c).Members[0].Parameters, mustTrain(t, table, once).Members[0].Parameters) {
			t.Error("the resolved settings train another model")
		}
	})
}

func TestTinyTablesTrain(t *testing.T) {
	eachMethod(t, 3, func(t *testing.T, c training.Config) {
		c.Hidden = nil
		for _, size := range [][2]int{{1, 4}, {2, 2}, {9, 1}} {
			table := wavesTable(t, size[0], size[1])
			if mse, _ := errorsOf(t, mustTrain(t, table, c), table); !kernel.Finite(mse) {
				t.Errorf("%d rows of %d columns: the error is %v", size[0], size[1], mse)
			}
		}
	})
}

func TestEveryMethodGoesOnFromAnEarlierModel(t *testing.T) {
	table := wavesTable(t, 40, 6)
	earlier := mustTrain(t, table, training.Config{Method: "open-es", Scale: "none", Hidden: []int{5, 3}, Loss: "mse", Generations: 200})
	before, _ := errorsOf(t, earlier, table)
	eachMethod(t, 3, func(t *testing.T, c training.Config) {
		c.From, c.Loss, c.Hidden, c.Scale = earlier, "mse", nil, ""
		// Three steps from a random start would leave many times the error.
		if after, _ := errorsOf(t, mustTrain(t, table, c), table); after > 1.5*before {
			t.Errorf("the error went from %.4g to %.4g", before, after)
		}
	})
}
