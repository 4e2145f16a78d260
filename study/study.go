package study

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/optimize"
)

// A Study says what to compare, on which rows. Build one in Go, or [Load] a study file:
// its keys are these fields' names. Only the data and one method are required.
type Study struct {
	Title string

	// Data and Test are paths, or names of built-in data sets. Without Test, rows are held out.
	Data, Test string
	// Labels and TestLabels are files of classes, for data that holds none.
	Labels, TestLabels string
	// Read says how the files are read, where the guesses are wrong.
	Read dataset.Options
	// Table and TestTable supply the rows from memory, in place of those files.
	Table, TestTable *feature.Table

	// TestRows is by default all of Test, or else a fifth of Data.
	// TrainRows is by default all that is left.
	TrainRows, TestRows int
	// ValidationRows choose the winners of sweeps, and are never trained on. By default
	// they are a fifth of the rows that are not tested on, if a method has a sweep.
	ValidationRows int
	// Stratify names a column whose classes keep their shares in each part of the split.
	Stratify string

	// Runs is the number of runs of each variant, 10 by default.
	Runs int
	// Seed fixes the split and the seed of every run.
	Seed uint64
	// Metric is "mse" (the default), "mae", "rmse" or, with labels, "accuracy".
	Metric string
	// Baselines lists those of "mean", "pca" and "adam" to add. Nil adds all three.
	Baselines []string
	// Threads is the number of threads that the runs share, by default all.
	Threads int
	// Executor does the runs. By default they are done in this process.
	Executor Executor

	// Settings apply to all methods.
	Settings Settings
	// Sweep repeats the whole comparison for each combination of its values.
	Sweep   Sweep
	Methods []Method

	source   *source                     // nil unless the study came from a file
	annotate func(*Plan, *Results) error // adds a paper's tables, figures and claims
}

// A Method is one competitor in a study.
type Method struct {
	// Name is one of [evoae.Methods]. With an Optimizer of your own, leave it empty.
	Name string
	// Title is the name in tables and figures. By default it is Name.
	Title string
	// Settings override the study's.
	Settings Settings
	// Sweep tries each combination of its values. The validation rows choose the
	// one that is compared with the other methods.
	Sweep Sweep

	// Optimizer and LossFunc are handed to [evoae.Config].
	Optimizer *optimize.Method
	LossFunc  evoae.LossFunc
	// Revision names the state of those two functions. Saved runs are reused only under
	// the same revision. By default, any change to the program is a new one.
	Revision string
}

func (m Method) name() string {
	if m.Name == "" && m.Optimizer != nil {
		return m.Optimizer.Name
	}
	return m.Name
}

// Settings holds training settings under the names of the flags of `evoae train`.
// A method's own settings are "set.NAME".
type Settings map[string]any

// A Sweep holds the values to try for some [Settings].
type Sweep map[string][]any

// Run does the runs that dir does not hold yet, and writes the results there.
// It is short for [Study.Plan] and [Plan.Run].
func (s *Study) Run(ctx context.Context, dir string) (*Results, error) {
	plan, err := s.Plan(dir)
	if err != nil {
		return nil, err
	}
	return plan.Run(ctx, nil)
}

const (
	defaultRuns = 10
	// mostRuns refuses a mistyped count or an exploding sweep before it fills the memory.
	mostRuns = 100_000

	meanBaseline = "mean"
	pcaBaseline  = "pca"
	adamBaseline = "adam"
	accuracy     = "accuracy"
)

var (
	metrics   = []string{"mse", "mae", "rmse", accuracy}
	baselines = []string{meanBaseline, pcaBaseline, adamBaseline}
)

// check refuses what is wrong whatever the data holds.
func (s *Study) check() error {
	switch {
	case s.Data == "" && s.Table == nil:
		return s.errorAt("data", `the key "data" is missing: name a file, or a built-in data set such as "digits"`)
	case len(s.Methods) == 0:
		return s.errorAt("method", `there is nothing to compare: add a [[method]] with a name, such as "pso"`)
	case s.TestLabels != "" && s.Test == "":
		return s.errorAt("test_labels", `"test_labels" needs "test"`)
	case s.Metric != "" && !slices.Contains(metrics, s.Metric):
		return s.errorAt("metric", "the metric %q is not one of %s", s.Metric, strings.Join(metrics, ", "))
	case min(s.Runs, s.TrainRows, s.TestRows, s.ValidationRows, s.Threads) < 0:
		return s.errorAt("", "counts of runs, rows and threads cannot be negative")
	}
	for _, name := range s.Baselines {
		if !slices.Contains(baselines, name) {
			return s.errorAt("baselines", "the baseline %q is not one of %s", name, strings.Join(baselines, ", "))
		}
	}
	if err := s.checkSettings("", s.Settings, s.Sweep); err != nil {
		return err
	}
	for i, m := range s.Methods {
		if err := s.checkMethod(methodPath(i), m); err != nil {
			return err
		}
	}
	return nil
}

func methodPath(i int) string { return fmt.Sprintf("method.%d.", i) }

func (s *Study) wants(baseline string) bool {
	return s.Baselines == nil || slices.Contains(s.Baselines, baseline)
}
