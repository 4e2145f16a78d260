package study

import (
	"context"
	"encoding/csv"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/optimize"
)

func wantMissing(t *testing.T, s *Study, dir string, want int, why string) {
	t.Helper()
	if _, got := plan(t, s, dir).Runs(); got != want {
		t.Errorf("%s: %d runs are missing, want %d", why, got, want)
	}
}

func TestThreadsDoNotChangeResults(t *testing.T) {
	s := load(t, small+twoMethods)
	var want string
	for _, s.Threads = range []int{1, 2, 9} {
		dir := t.TempDir()
		if got := timeless(t, run(t, s, dir), dir); want == "" {
			want = got
		} else if got != want {
			t.Errorf("%d threads give\n%s\nand one gives\n%s", s.Threads, got, want)
		}
	}
}

func TestOnlyWhatIsMissingRunsAgain(t *testing.T) {
	s, dir := load(t, small+twoMethods), t.TempDir()
	wantMissing(t, s, dir, 6, "at first")
	first := run(t, s, dir)
	want := timeless(t, first, dir)
	wantMissing(t, s, dir, 0, "after a run")

	pso := first.Variants[0].Runs
	write(t, folder(dir).runFile(pso[0].ID, ".json"), `{"format": 1, "id`)
	write(t, folder(dir).runFile(pso[0].ID, ".checkpoint"), "cut short")
	if err := os.Remove(folder(dir).runFile(pso[1].ID, ".model")); err != nil {
		t.Fatal(err)
	}
	for _, v := range []Variant{first.Variants[1], first.Variants[3]} {
		must.Get(0, os.Truncate(folder(dir).runFile(v.Runs[1%len(v.Runs)].ID, ".model"), 700))(t)
	}
	wantMissing(t, s, dir, 4, "with damaged files")
	if got := timeless(t, run(t, s, dir), dir); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	s.Runs = 3
	wantMissing(t, s, dir, 2, "with one more run")
	s.Runs, s.Methods = 2, append([]Method{{Name: "ga"}}, s.Methods...)
	wantMissing(t, s, dir, 2, "with one more method")
}

func TestChangesAreNeverMixedIn(t *testing.T) {
	dir := t.TempDir()
	run(t, load(t, small+twoMethods), dir)
	wantMissing(t, load(t, small+twoMethods), dir, 0, "the same study elsewhere")
	for change, missing := range map[string]int{
		"seed = 2\n": 6, "metric = \"mae\"\n": 6, "scale = \"minmax\"\n": 6, "train_rows = 30\n": 6,
		"population = 10\n": 4, "tied = true\n": 4, "title = \"new\"\n": 0, "same_start = true\n": 4, "splits = 3\n": 12, "checkpoint_every = \"1s\"\n": 0,
	} {
		wantMissing(t, load(t, change+small+twoMethods), dir, missing, change)
	}
	s := load(t, small+twoMethods)
	for row := range 60 {
		lines := strings.Split(readings(60), "\n")
		_, rest, _ := strings.Cut(lines[1+row], ",")
		lines[1+row] = "0.5," + rest
		write(t, s.Data, strings.Join(lines, "\n"))
		wantMissing(t, s, dir, 6, "one changed cell")
	}
}

func TestTestRowsThatWereTrainedOnAreCounted(t *testing.T) {
	for text, want := range map[string]int{"": 0, "test = 'data.csv'\ntrain_rows = 25\n": 25} {
		r := run(t, load(t, text+small+twoMethods), t.TempDir())
		warned := strings.Contains(strings.Join(r.Findings, " "), "25 of the 60 test rows equal a training row")
		if r.Data.RepeatedRows != want || warned != (want > 0) {
			t.Errorf("with %q, %d rows are repeated: %q", text, r.Data.RepeatedRows, r.Findings)
		}
	}
}

func TestARunThatTwoGroupsShareIsDoneOnce(t *testing.T) {
	s := load(t, "sweep.population = [10, 20]\n"+small+"[[method]]\nname = \"pso\"\n[[method]]\nname = \"sgd\"")
	wantMissing(t, s, t.TempDir(), 4+2+2, "sgd has no population")
}

func TestAStudyReplacesOnlyItsOwnFiles(t *testing.T) {
	s := load(t, small+twoMethods)
	for _, name := range []string{"results.csv", "summary.json", "split.json"} {
		dir := t.TempDir()
		p := plan(t, s, dir)
		path := write(t, filepath.Join(dir, name), `{"format": 1, "mine": true}`)
		_, err := s.Plan(dir)
		wantError(t, err, name, "no study wrote")
		_, err = p.Run(t.Context(), nil)
		if wantError(t, err, name); !strings.Contains(string(must.Get(os.ReadFile(path))(t)), "mine") {
			t.Errorf("%s was replaced", name)
		}
	}
	dir := t.TempDir()
	run(t, s, dir)
	s.Data = filepath.Join(dir, "results.csv")
	_, err := s.Plan(dir)
	wantError(t, err, "its own input")
}

func TestCopiesOfARowStayOnOneSide(t *testing.T) {
	s := load(t, "splits = 3\nvalidation_rows = 20\n"+small+twoMethods)
	header, rows, _ := strings.Cut(readings(40), "\n")
	write(t, s.Data, header+"\n"+rows+rows+strings.ReplaceAll(rows, "up", "down"))
	for _, p := range plan(t, s, t.TempDir()).rows.parts {
		sides := map[int]int{}
		for side, part := range [][]int{p.rows.Train, p.rows.Validation, p.rows.Test} {
			for _, row := range part {
				if other, seen := sides[row%40]; seen && other != side {
					t.Fatalf("row %d is on two sides of %v", row%40, p.rows)
				}
				sides[row%40] = side
			}
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	s, dir := load(t, small+twoMethods), t.TempDir()
	id := run(t, s, dir).Variants[0].Runs[0].ID
	write(t, folder(dir).runFile(id, ".json"), `{"measures": [], "format": 2}`)
	_, err := s.Plan(dir)
	wantError(t, err, id, "version 2", "upgrade")
	write(t, filepath.Join(dir, "summary.json"), `{"variants": 7, "format": 3}`)
	_, err = s.Plan(dir)
	wantError(t, err, "summary.json", "version 3", "upgrade")
}

// watched is PSO with a hook before each Tell.
type watched struct {
	optimize.Optimizer
	hook func()
}

func (w watched) Tell(losses []float64) { w.hook(); w.Optimizer.Tell(losses) }

func watchedPSO(hook func()) Method {
	m := optimize.PSO()
	m.Name, m.New = "watched", func(p optimize.Problem) (optimize.Optimizer, error) {
		inner, err := optimize.PSO().New(p)
		return watched{inner, hook}, err
	}
	return Method{Optimizer: &m, Settings: Settings{"population": 10}, Revision: "1"}
}

func TestAnInterruptedRunContinuesFromItsCheckpoint(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var generations atomic.Int32
	s, dir := load(t, "threads = 1\n"+small), t.TempDir()
	s.Methods = []Method{watchedPSO(func() {
		if generations.Add(1) == 27 {
			cancel()
		}
	})}
	if _, err := s.Run(ctx, dir); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	s.Threads = 3
	got := timeless(t, run(t, s, dir), dir)
	if generations.Load() != 40 {
		t.Errorf("two runs of 20 generations took %d", generations.Load())
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "runs", "*.checkpoint")); left != nil {
		t.Errorf("left %q", left)
	}
	fresh := t.TempDir()
	if want := timeless(t, run(t, s, fresh), fresh); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	s.Methods[0].Revision = ""
	wantMissing(t, s, dir, 2, "with other code")
}

func TestFailedRunsAreShownAndTheRestGoOn(t *testing.T) {
	s, dir := load(t, small+"[[method]]\nname = \"pso\"\nsweep.population = [10_000_000_000_000, 10]\n"), t.TempDir()
	s.Methods = append(s.Methods, watchedPSO(func() { panic("=broken") }))
	r := run(t, s, dir)
	if r.Failures() != 4 || r.Variants[1].Summaries[TestError].Runs != 2 || !r.Variants[1].Compared {
		t.Errorf("got %+v", r.Variants)
	}
	if text := strings.Join(r.Findings, "\n"); !strings.Contains(text, "2 of 2 runs of watched failed") || !strings.Contains(text, "memory") {
		t.Errorf("the findings are\n%s", text)
	}
	var statuses []string
	for _, row := range readCSV(t, dir) {
		statuses = append(statuses, row["status"])
		if (row["status"] == "failed") != (row["test_error"] == "") {
			t.Errorf("row %v", row)
		}
	}
	if got := strings.Join(statuses, " "); got != "failed failed ok ok failed failed ok ok" {
		t.Errorf("got %s", got)
	}
	wantMissing(t, s, dir, 2, "runs that failed in training")
}

func readCSV(t *testing.T, dir string) (rows []map[string]string) {
	t.Helper()
	text, _ := os.ReadFile(filepath.Join(dir, "results.csv"))
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("results.csv holds %q: %v", text, err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestARunIsPlainTrainingOnTheSavedSplit(t *testing.T) {
	s, dir := load(t, strings.Replace(small, `ignore = ["class"]`, "label = \"class\"\nmetric = \"rmse\"", 1)+twoMethods+"title = \"=1+1\""), t.TempDir()
	p := plan(t, s, dir)
	r := run(t, s, dir)
	outcome := r.Variants[1].Runs[1]
	config := evoae.Config{Method: "snes", Hidden: []int{2}, Evaluations: 200, Label: "class", Seed: outcome.Seed}
	m, err := evoae.Train(t.Context(), p.rows.parts[0].train, config)
	if err != nil {
		t.Fatal(err)
	}
	e, err := m.Evaluate(p.rows.parts[0].test, evoae.EvalOptions{})
	if err != nil || e.RMSE != outcome.Measures[TestError] || e.Accuracy != outcome.Measures[TestAccuracy] {
		t.Errorf("the study has %v, and training gives %+v, %v", outcome.Measures, e, err)
	}
	rows, seeds := readCSV(t, dir), map[string]bool{}
	for _, row := range rows[:4] {
		seeds[row["seed"]] = true
		for _, column := range []string{"method", "run", "train_error", "test_error", "zero_share", "seconds", "train_accuracy", "test_accuracy"} {
			if row[column] == "" {
				t.Errorf("no %s in %v", column, row)
			}
		}
	}
	if len(seeds) != 4 || rows[2]["variant"] != "'=1+1" {
		t.Errorf("got %v", rows)
	}
}

func TestAnomalyModelsAndBaselinesShareTheirUnits(t *testing.T) {
	text := strings.Replace(small, `ignore = ["class"]`, "label = \"class\"\ntask = \"anomaly\"\nnormal = \"up\"", 1)
	s, dir := load(t, text+twoMethods), t.TempDir()
	r := run(t, s, dir)
	m, err := evoae.Load(folder(dir).runFile(r.Variants[0].Runs[0].ID, ".model"))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(digest(m.Schema()), digest(plan(t, s, dir).rows.parts[0].schema)) || r.Data.TestRows >= 12 {
		t.Errorf("the model's schema is not the study's, or anomalies are tested on: %+v", r.Data)
	}
}

func TestBaselinesOnKnownRows(t *testing.T) {
	// The rows lie on a line, so one component holds them. The mean training row is (2, 4).
	train, _ := feature.FromRows([][]float64{{0, 0}, {1, 2}, {3, 6}, {4, 8}})
	test, _ := feature.FromRows([][]float64{{5, 10}})
	train, _ = train.WithLabels([]string{"low", "low", "", "high"})
	test, _ = test.WithLabels([]string{"high"})
	s := &Study{
		Table: train, TestTable: test, Runs: 1, Metric: "mae", Baselines: []string{"mean", "pca"},
		Settings: Settings{"scale": "none", "code": 1, "generations": 1}, Methods: []Method{{Name: "pso"}},
	}
	r := run(t, s, t.TempDir())
	mean, pca := r.Variants[1].Runs[0].Measures, r.Variants[2].Runs[0].Measures
	if mean[TrainError] != 2.25 || mean[TestError] != 4.5 || math.Abs(pca[TestError]) > 1e-5 {
		t.Errorf("the mean row has %v, and PCA %v", mean, pca)
	}
	if mean[TrainAccuracy] != 2.0/3 || mean[TestAccuracy] != 0 || pca[TestAccuracy] != 1 {
		t.Errorf("the mean row has %v, and PCA %v", mean, pca)
	}
}

func TestThreadsGoToWholeRunsFirst(t *testing.T) {
	for _, c := range []struct {
		budget                   string
		threads, missing, perRun int
	}{{"", 2, 4, 1}, {"", 8, 4, 2}, {"", 8, 1, 8}, {"time = \"1s\"\n", 8, 1, 2}} {
		s := load(t, c.budget+small+twoMethods)
		p := plan(t, s, t.TempDir())
		if workers, threads := local(c.threads).divide(p.jobs, p.jobs[:c.missing]); threads != c.perRun || workers*threads != c.threads {
			t.Errorf("%+v: %d runs at once, on %d threads each", c, workers, threads)
		}
	}
}

func TestCurvesRiseInWorkAndTime(t *testing.T) {
	for _, v := range run(t, load(t, small+twoMethods), t.TempDir()).Variants[:2] {
		run := v.Runs[0]
		last := run.Curve[len(run.Curve)-1]
		rising := slices.IsSortedFunc(run.Curve, func(a, b Point) int { return int(math.Copysign(1, a.Seconds-b.Seconds)) })
		if !rising || run.Curve[0].Seconds <= 0 || last.Seconds > run.Measures[Seconds] || last.Evaluations != run.Measures[Evaluations] {
			t.Errorf("%s: %v with %v", v.Name, run.Curve, run.Measures)
		}
	}
}
