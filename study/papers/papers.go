// Package papers holds the experiments of Okada (2020) and of Khan, Li and Zhao (2017): their
// study files, and the tables, figures and claims that each adds to a study's results.
// Package study runs them, as study.Paper("okada").
package papers

import (
	"embed"
	"fmt"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/study/results"
)

//go:embed *.toml
var files embed.FS

// An Experiment is one of a paper's studies.
type Experiment struct {
	// File is the text of its study file.
	File []byte

	annotate func(*results.Results, Materials) ([]results.Claim, error)
	budget   budget
}

// Materials are what a paper's figures need beyond the results.
type Materials struct {
	// Train and Test are the rows of the first split, and Class names their column of classes.
	Train, Test *feature.Table
	Class       string
	// Model returns the model of a finished run.
	Model func(results.Outcome) (*evoae.Model, error)
}

var experiments = map[string]Experiment{
	"okada":  {annotate: okada, budget: budget{generations: []int{10_000}, runs: 10}},
	"khan-1": {annotate: khanVariation, budget: budget{generations: []int{1000}}},
	"khan-2": {annotate: khanPopulation, budget: budget{generations: []int{1000}}},
	"khan-3": {annotate: khanSmall, budget: budget{generations: []int{100, 300, 500, 700, 1000}}},
	"khan-4": {annotate: khanFull, budget: budget{generations: []int{500, 1000}}},
}

// Find returns the experiment "okada", or one of "khan-1" to "khan-4".
func Find(name string) (e Experiment, err error) {
	e, found := experiments[name]
	if !found {
		return e, fmt.Errorf("there is no experiment %q: choose okada, or khan-1 to khan-4", name)
	}
	e.File, err = files.ReadFile(name + ".toml")
	return e, err
}

// Annotate adds the paper's tables and figures to the results of its study, and whether its claims hold.
func (e Experiment) Annotate(r *results.Results, m Materials) error {
	claims, err := e.annotate(r, m)
	addClaims(r, claims, e.budget.shortfalls(r))
	return err
}
