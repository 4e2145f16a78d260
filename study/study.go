package study

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"reflect"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/build"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/study/papers"
	"github.com/evoae/evoae/training"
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
	// DataSets repeats the whole study on each of several, and ranks the methods across them.
	DataSets []DataSet

	// Runs is the number of runs of each variant on each split, 10 by default.
	Runs int
	// Splits is the number of random splits of the rows, 1 by default.
	Splits int
	// SameStart gives the runs of one number the same starting weights, whatever their method.
	SameStart bool
	// Seed fixes the split and the seed of every run.
	Seed uint64
	// Metric is "mse" (the default), "mae", "rmse" or, with labels, "accuracy", "roc_auc"
	// or "average_precision".
	Metric string
	// OwnMetric takes the place of Metric.
	OwnMetric *Metric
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

	source *source            // nil unless the study came from a file
	paper  *papers.Experiment // nil unless it came from a paper
}

// Run does the runs that dir does not hold yet, and writes the results there.
// It is short for [Study.Plan] and [Plan.Run].
func (s *Study) Run(ctx context.Context, dir string) (*Results, error) {
	plan, err := newPlan(s, dir)
	if err != nil {
		return nil, err
	}
	return plan.Run(ctx, nil)
}

// Plan prepares the study for the folder dir. It does no run and writes nothing.
func (s *Study) Plan(dir string) (*Plan, error) { return newPlan(s, dir) }

const defaultRuns = 10

func (s *Study) runs() int { return cmp.Or(s.Runs, defaultRuns) }

func (s *Study) metric() string {
	if s.OwnMetric != nil {
		return s.OwnMetric.Name
	}
	return cmp.Or(s.Metric, "mse")
}

// dataSets returns the study's data sets, or else its one, with what they inherit filled in.
func (s *Study) dataSets() []DataSet {
	sets := append([]DataSet{}, s.DataSets...)
	if len(sets) == 0 {
		sets = []DataSet{{Data: s.Data, Test: s.Test, Labels: s.Labels, TestLabels: s.TestLabels, Table: s.Table, TestTable: s.TestTable}}
	}
	for i := range sets {
		d := &sets[i]
		if reflect.ValueOf(d.Read).IsZero() {
			d.Read = s.Read
		}
		d.TrainRows, d.TestRows, d.ValidationRows = cmp.Or(d.TrainRows, s.TrainRows), cmp.Or(d.TestRows, s.TestRows), cmp.Or(d.ValidationRows, s.ValidationRows)
		d.Stratify, d.Settings = cmp.Or(d.Stratify, s.Stratify), s.Settings.with(d.Settings)
		d.Title = cmp.Or(d.Title, filepath.Base(cmp.Or(d.Data, "a table in memory")))
	}
	return sets
}

// A DataSet is one of a study's several. Its fields mean what those of a [Study] do. It
// inherits the study's Settings, and its Read, counts of rows and Stratify where it has none.
type DataSet struct {
	// Title is the name in tables and figures. By default it is that of the file.
	Title                               string
	Data, Test, Labels, TestLabels      string
	Read                                dataset.Options
	Table, TestTable                    *feature.Table
	TrainRows, TestRows, ValidationRows int
	Stratify                            string
	Settings                            Settings

	path string // of its table in the study file
}

// A Metric is a measure of your own. It is taken from the saved models, in the process that
// calls [Plan.Run], so a change to it repeats no run and it works with any [Executor].
type Metric struct {
	// Name gives the measures their names, as in "test_NAME".
	Name           string
	HigherIsBetter bool
	// Func measures a model on the training, validation or test rows. Its calls never overlap.
	Func func(model *evoae.Model, rows *feature.Table) (float64, error)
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

	// Optimizer, LossFunc and RowLoss are handed to [evoae.Config].
	Optimizer *optimize.Method
	LossFunc  evoae.LossFunc
	RowLoss   training.RowLoss
	// Revision names the state of those functions. Saved runs are reused only under
	// the same revision. By default, any change to the program is a new one.
	Revision string
}

func (m Method) name() string {
	if m.Name == "" && m.Optimizer != nil {
		return m.Optimizer.Name
	}
	return m.Name
}

// revision identifies the code of a method's Go functions.
func (m Method) revision() (string, error) {
	if m.Revision != "" || !m.hasFunctions() {
		return m.Revision, nil
	}
	sum, err := build.Checksum()
	if err != nil {
		return "", fmt.Errorf("cannot tell whether the code of %s has changed, so set its Revision: %w", m.name(), err)
	}
	return sum, nil
}

func (m Method) hasOwnLoss() bool   { return m.LossFunc != nil || m.RowLoss != nil }
func (m Method) hasFunctions() bool { return m.Optimizer != nil || m.hasOwnLoss() }
