package train

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/internal/anomaly"

	"github.com/evoae/evoae/training"

	"time"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
)

var quickAnomaly = training.Config{Task: "anomaly", Population: 5, Generations: 4, Threads: 1}

func anomalyScores(t *testing.T, m *model.Model, values []float32) []float32 {
	t.Helper()
	table := must.Get(feature.FromMatrix(values, len(m.Schema.Inputs())))(t)
	scores := make([]float32, table.Len())
	runner := must.Get(model.NewRunner(m))(t)
	if err := runner.EachBlock(table, func(b *model.Block, first int) {
		copy(scores[first:], anomaly.NewScorer(runner).Score(&b.Matrix).Scores)
	}); err != nil {
		t.Fatal(err)
	}
	return scores
}

func shareFlagged(t *testing.T, m *model.Model, values []float32) (share float64) {
	t.Helper()
	scores := anomalyScores(t, m, values)
	for _, score := range scores {
		if anomaly.Probability(&m.Calibration.Tail, score) <= m.Calibration.FalseAlarmRate {
			share += 1 / float64(len(scores))
		}
	}
	return share
}

func TestAnomalyPopulationsRepeatResumeAndSurviveCancelling(t *testing.T) {
	table, c := wavesTable(t, 90, 7), quickAnomaly
	m, checkpoints := everyCheckpoint(t, table, c)
	want := fileOf(t, m)
	if mse, _ := errorsOf(t, m, table); math.Abs(mse-m.Training.BestLoss) > 1e-4*mse {
		t.Errorf("the reported loss is %v, and the model's %v", m.Training.BestLoss, mse)
	}
	c.Threads = 7
	if !bytes.Equal(fileOf(t, mustTrain(t, table, must.Get(Resolve(table, c))(t))), want) {
		t.Error("the resolved settings on 7 threads give other bytes")
	}
	for i, checkpoint := range checkpoints {
		if !bytes.Equal(fileOf(t, mustTrain(t, table, resuming(c, checkpoint))), want) {
			t.Errorf("resuming from checkpoint %d gives other bytes", i)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.Progress = func(p training.Progress) {
		if p.Step > 0 {
			cancel()
		}
	}
	if partial, err := Train(ctx, table, c); !errors.Is(err, context.Canceled) || partial == nil || partial.Calibration == nil {
		t.Errorf("cancelling gives the model %v and the error %v", partial, err)
	}
}

func TestAnomaliesAmongTheTrainingRowsStayAnomalies(t *testing.T) {
	const width = 8
	values, _ := waves(1000, width, 1)
	fresh, _ := waves(200, width, 2)
	// A twentieth of the rows form a tight cluster off the surface, and one holds a gross error.
	cluster := []float32{0.7, 0.3, 0.7, 0.3, 0.7, 0.3, 0.7, 0.3}
	for row := 0; row < 1000; row += 20 {
		copy(values[row*width:], cluster)
	}
	values[width+3] = 1e6
	m := mustTrain(t, must.Get(feature.FromMatrix(values, width))(t), training.Config{Task: "anomaly", Population: 5, Validation: must.Get(feature.FromMatrix(fresh, width))(t)})
	nudged := slices.Clone(fresh[:width])
	nudged[3]++
	if highest, odd := slices.Max(anomalyScores(t, m, fresh)), anomalyScores(t, m, slices.Concat(cluster, nudged)); slices.Min(odd) <= highest {
		t.Errorf("the cluster and the nudged row score %v, and normal rows up to %v", odd, highest)
	}
}

func TestOneWildValueIsFlaggedInAWideTable(t *testing.T) {
	const width = 300
	values, stream := make([]float32, 400*width), random.NewKey(1).Stream()
	for i := range values {
		values[i] = float32(stream.Float64())
	}
	m := mustTrain(t, must.Get(feature.FromMatrix(values[:300*width], width))(t), quickAnomaly)
	for row := 300; row < 400; row++ {
		values[row*width+row%width] = 2
	}
	if share := shareFlagged(t, m, values[300*width:]); share < 0.99 {
		t.Errorf("%v of the rows are flagged", share)
	}
}

func TestConstantColumnsAndFewDistinctRowsRaiseNoAlarms(t *testing.T) {
	var exact []float64
	var rounded []float32
	for row := range 600 {
		exact = append(exact, float64(row%2), float64(row%3), 7, -0.061420211*(1+1e-15*float64(row%5)))
		rounded = append(rounded, float32(row%2), float32(row%3), 7, -0.0614202)
	}
	m := mustTrain(t, must.Get(feature.FromMatrix(exact, 4))(t), quickAnomaly)
	if share := shareFlagged(t, m, rounded); share > 0 {
		t.Errorf("%v of the training rows are flagged", share)
	}
	if shareFlagged(t, m, []float32{0, 0, 12, -0.0614202}) == 0 {
		t.Error("a change in a constant column is not flagged")
	}
}

func TestTinyTablesGetScores(t *testing.T) {
	for _, size := range [][2]int{{1, 4}, {2, 2}, {5, 3}, {9, 1}} {
		values, _ := waves(3, size[1], 2)
		for _, score := range anomalyScores(t, mustTrain(t, wavesTable(t, size[0], size[1]), quickAnomaly), values) {
			if !kernel.Finite(float64(score)) {
				t.Errorf("%d rows of %d columns: a score is %v", size[0], size[1], score)
			}
		}
	}
}

// timedTable lists its rows from the latest to the earliest. The latest 40 are far off.
func timedTable(t *testing.T) *feature.Table {
	values, _ := waves(200, 2, 1)
	records := make([][]string, 200)
	for i := range records {
		if i < 40 {
			values[2*i] += 5
		}
		records[i] = []string{time.Date(2024, 12, 31-i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), fmt.Sprint(values[2*i]), fmt.Sprint(values[2*i+1])}
	}
	return must.Get(feature.FromRecords([]string{"day", "a", "b"}, records))(t)
}

func TestTheThresholdComesFromRowsNotTrainedOn(t *testing.T) {
	plain, evolved := wavesTable(t, 200, 2), training.Config{Task: "anomaly", Method: "es", Generations: 2}
	validated := quickAnomaly
	validated.Validation = plain.Slice(0, 30)
	for _, c := range []struct {
		table        *feature.Table
		config       training.Config
		source       string
		rows, learnt int
	}{
		{plain, quickAnomaly, model.HeldOut, 200, 200},
		{wavesTable(t, 20_000, 2), quickAnomaly, model.HeldOut, 4000, 16_000},
		{wavesTable(t, 2000, 2), quickAnomaly, model.HeldOut, 1200, 2000},
		{plain, validated, model.Validation, 30, 200},
		{timedTable(t), quickAnomaly, model.Periods, 200, 200},
		{plain, evolved, model.HeldOut, 40, 160},
		{timedTable(t), evolved, model.Periods, 40, 160},
		{plain, training.Config{Method: "es", Generations: 2}, model.Trained, 200, 200},
	} {
		m := mustTrain(t, c.table, c.config)
		if got := m.Calibration; got.Source != c.source || got.Rows != c.rows || m.Training.Rows != c.learnt {
			t.Errorf("trained on %d rows and calibrated on %d %s; want %d and %d %s", m.Training.Rows, got.Rows, got.Source, c.learnt, c.rows, c.source)
		}
	}
}

func TestStandInsThatShareNetworksKeepTheFalseAlarmRate(t *testing.T) {
	const count, width, known, rate = 1200, 8, 20, 0.05
	values, _ := waves(count+4000, width, 1)
	labels := make([]string, count)
	for row := range known {
		values[row*width+row%width] += 0.3
		labels[row] = "bad"
	}
	table := must.Get(must.Get(feature.FromMatrix(values[:count*width], width))(t).WithLabels(labels))(t)
	c := training.Config{Task: "anomaly", Anomalous: "bad", FalseAlarmRate: rate, Threads: 1}
	m := mustTrain(t, table, c)
	if share := shareFlagged(t, m, values[count*width:]); share < rate/2 || share > 1.5*rate {
		t.Errorf("%v of fresh rows are flagged", share)
	}
	if alone := mustTrain(t, table.Slice(0, 900), c); 2*m.Training.Gradients > alone.Training.Gradients {
		t.Errorf("it took %d gradients, and %d on rows too few to share networks", m.Training.Gradients, alone.Training.Gradients)
	}
	if c.Threads = 3; !bytes.Equal(fileOf(t, mustTrain(t, table, must.Get(Resolve(table, c))(t))), fileOf(t, m)) {
		t.Error("the resolved settings on 3 threads give other bytes")
	}
}

func TestOtherClassesLeaveNoTrace(t *testing.T) {
	table, c := labelledWaves(t, 90, 3), quickAnomaly
	_, labels := waves(90, 3, 1)
	normals, _, _ := anomaly.SplitLabels(labels, "class 1", nil)
	c.Normal, c.Validation = "class 1", table
	m := mustTrain(t, table, c)
	c.Validation = table.Select(normals)
	alone := mustTrain(t, c.Validation, c)
	if m.Training.Notes = alone.Training.Notes; !bytes.Equal(fileOf(t, m), fileOf(t, alone)) || m.Normal != "class 1" || m.Classes() != nil {
		t.Error("the model differs from that of the normal rows alone")
	}
}

func TestTheNormalClassIsAskedFor(t *testing.T) {
	labelled, plain := labelledWaves(t, 30, 3), wavesTable(t, 30, 3)
	for want, c := range map[string]struct {
		table  *feature.Table
		config training.Config
	}{
		`one of "class 0", "class 1"`: {labelled, training.Config{Task: "anomaly"}},
		`no row has the label "ok"`:   {labelled, training.Config{Task: "anomaly", Normal: "ok"}},
		"only the method auto":        {labelled, training.Config{Task: "anomaly", Method: "es", Anomalous: "class 0"}},
		"no normal or unlabelled":     {labelled, training.Config{Task: "anomaly", Normal: "class 0", Anomalous: "class 0"}},
		"needs labels":                {plain, training.Config{Task: "anomaly", Normal: "ok"}},
		"needs `task=anomaly`":        {labelled, training.Config{Method: "es", Normal: "class 0"}},
	} {
		_, err := Resolve(c.table, c.config)
		if _, ok := errors.AsType[*training.SettingError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("want a setting's error with %q, got %v", want, err)
		}
	}
}
