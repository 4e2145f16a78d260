package study

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func TestBaselinesStayUnderAStudyWideSweep(t *testing.T) {
	r := run(t, load(t, "data = 'data.csv'\nignore = 'class'\nevaluations = 100\nruns = 2\nsweep.code = [1, 2, 3]\n"+twoMethods+"sweep.population = [10, 20]"), t.TempDir())
	want := []string{"pso", "snes", "mean", "pca", "adam"}
	for i, line := range r.Charts[0].Lines {
		if line.Name != want[i] || !slices.Equal(line.X, []float64{1, 2, 3}) || line.Name == "pca" && line.Y[1] > line.Y[0]/100 {
			t.Errorf("line %d is %+v", i, line)
		}
	}
	for _, chart := range r.Charts {
		if len(chart.Lines) != 5 || chart.Lines[3].Name != "pca" || len(r.Charts) != 4 {
			t.Errorf("%s, one of %d charts, has %+v", chart.Name, len(r.Charts), chart.Lines)
		}
	}
	for _, finding := range r.Findings[:3] {
		wantText(t, []string{finding}, "With code=", "mean ", "pca ", "adam ")
	}
}

func TestAMetricOfOnesOwnRanksSavedModels(t *testing.T) {
	s, dir := load(t, small+twoMethods+"sweep.population = [10, 20]\n"), t.TempDir()
	run(t, s, dir)
	s.Executor = idler{} // Nothing needs training again.
	s.OwnMetric = &Metric{Name: "badness", HigherIsBetter: true, Func: func(m *evoae.Model, rows *feature.Table) (float64, error) {
		e, err := m.Evaluate(rows, evoae.EvalOptions{})
		return 10 * e.MSE, err
	}}
	r := run(t, s, dir)
	for _, v := range r.Variants {
		if got, want := v.Summaries["test_badness"].Best, 10*v.Summaries[TestError].Worst; got != want {
			t.Errorf("%s has %v, want %v", v.Name, got, want)
		}
	}
	first, second := r.Variants[1], r.Variants[2]
	if first.Compared != (first.Summaries[ValidationError].Mean > second.Summaries[ValidationError].Mean) || readCSV(t, dir)[0]["validation_badness"] == "" {
		t.Errorf("got %q", r.Findings)
	}
	for _, failure := range []error{errors.New("my fault"), nil} {
		s.OwnMetric.Func = func(*evoae.Model, *feature.Table) (float64, error) { return math.NaN(), failure }
		_, err := s.Run(t.Context(), dir)
		wantError(t, err, "run 1 of pso: the metric badness", map[bool]string{true: "NaN", false: "my fault"}[failure == nil])
	}
}

func TestDetectorsAreTestedOnAnomaliesThatTheyNeverSaw(t *testing.T) {
	text := []byte(readings(200))
	for i := range 10 {
		text = fmt.Appendf(text, "0.%d,0.5,-1.5,2,odd\n", i)
	}
	for _, metric := range []string{rocAUC, averagePrecision} {
		s, dir := load(t, "data = 'data.csv'\nlabel = 'class'\ntask = 'anomaly'\nnormal = 'fine'\ncode = 2\nevaluations = 100\nruns = 2\n"+twoMethods), t.TempDir()
		write(t, s.Data, strings.NewReplacer("up", "fine", "down", "fine").Replace(string(text)))
		s.Metric = metric
		p, r := plan(t, s, dir).rows.parts[0], run(t, s, dir)
		if r.Failures() > 0 || r.Measure != Measure("test_"+metric) || p.train.Len() != 160 || p.test.Len() != 42 {
			t.Fatalf("%+v: %q", r.Data, r.Findings)
		}
		for _, v := range r.Variants {
			e := must.Get(must.Get(evoae.Load(folder(dir).runFile(v.Runs[0].ID, ".model")))(t).Evaluate(p.test, evoae.EvalOptions{}))(t)
			got := v.Runs[0].Measures
			if e.Anomalies != 2 || got["test_roc_auc"] != e.ROCAUC || got["test_average_precision"] != e.AveragePrecision || v.Method == "pca" && got[r.Measure] != 1 {
				t.Errorf("%s has %v, and eval gives %+v", v.Name, got, e.Detection)
			}
		}
		wantText(t, r.Findings[:1], "has the best mean", ", 1.")
	}
}

func TestOnlyTheMethodThatAsksLearnsFromKnownAnomalies(t *testing.T) {
	const text = "data = 'data.csv'\nlabel = 'class'\ntask = 'anomaly'\nnormal = 'up'\nepochs = 1\nruns = 1\nbaselines = ['pca']\n[[method]]\nname = 'auto'\nanomalous = 'down'\n"
	s, dir := load(t, text), t.TempDir()
	_, err := s.Plan(dir)
	wantError(t, err, `metric = "roc_auc"`)
	s.Metric = rocAUC
	r := run(t, s, dir)
	for i, want := range []string{"down", ""} {
		if d := must.Get(evoae.Load(folder(dir).runFile(r.Variants[i].Runs[0].ID, ".model")))(t).Describe(); d.Anomalous != want || d.Training.Rows > 30 && i == 1 {
			t.Errorf("%s learnt the anomalies %q, and %d rows", r.Variants[i].Name, d.Anomalous, d.Training.Rows)
		}
	}
}

func TestSeveralDataSetsAndSplits(t *testing.T) {
	alone, dir := load(t, small+twoMethods), t.TempDir()
	run(t, alone, dir)
	_, rest, _ := strings.Cut(small, "\n")
	s := load(t, "splits = 2\n"+rest+"[[dataset]]\ndata = 'data.csv'\n[[dataset]]\ndata = 'more.csv'\nignore = ['class', 'd']\ncode = 1\ntrain_rows = 30\n"+twoMethods)
	write(t, filepath.Join(filepath.Dir(s.source.name), "more.csv"), readings(90))
	wantMissing(t, s, dir, 18, "the first split of the first data set is there")
	r := run(t, s, dir)
	if d := r.DataSets[1]; d.Inputs != 3 || d.TrainRows != 30 || r.Variants[4].Network != "3-1 sigmoid" {
		t.Errorf("got %+v and %s", d, r.Variants[4].Network)
	}
	if ranking := r.Rankings[0]; len(ranking.Methods) != 4 || ranking.Methods[0] != "pca" || ranking.MeanRanks[0] != 1 {
		t.Errorf("got %+v", ranking)
	}
	pca := map[string]bool{}
	for _, row := range readCSV(t, dir) {
		if row["method"] == "pca" {
			pca[row["data"]+row["split"]], pca[row["test_error"]] = true, true
		}
	}
	if len(pca) != 8 || !pca["more.csv2"] || r.Comparisons[0].Test != "resampled t" {
		t.Errorf("PCA has %v, and the test is %s", pca, r.Comparisons[0].Test)
	}
	wantMissing(t, s, dir, 0, "after a run")
}

// Methods that hardly move end where they began.
func TestSameStartGivesRunsOfOneNumberTheSameWeights(t *testing.T) {
	const still = "[[method]]\nname = 'snes'\nset.sigma = 1e-7\n[[method]]\nname = 'sgd'\nset.rate = 1e-9\n"
	s := load(t, "same_start = true\ntied = false\nloss = 'mse'\n"+small+still)
	r := run(t, s, t.TempDir())
	snes, sgd := r.Variants[0].Values(TestError), r.Variants[1].Values(TestError)
	if len(snes) != 2 || len(sgd) != 2 || math.Abs(snes[0]/sgd[0]-1) > 1e-3 || math.Abs(snes[1]/sgd[1]-1) > 1e-3 || math.Abs(snes[0]/snes[1]-1) < 1e-2 {
		t.Errorf("snes has %v, and sgd %v: %q", snes, sgd, r.Findings)
	}
}
