package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/build"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/study/internal/analysis"
	"github.com/evoae/evoae/study/papers"
)

// A Plan is a study that is ready to run: its rows are read and split, its settings are
// checked, and it knows which runs its folder already holds.
type Plan struct {
	study    *Study
	folder   folder
	inputs   []string
	rows     *Rows
	variants []Variant // Their runs hold only an ID and a split.
	jobs     []*Job
	byID     map[string]*Job
	outcomes map[string]*Outcome // by ID; nil for a job that is still to do
	notes    []string
}

// Inputs lists the files and folders that the study reads.
func (p *Plan) Inputs() []string { return slices.Clone(p.inputs) }

// Runs returns the number of the study's runs, and how many of them are still to do.
func (p *Plan) Runs() (all, missing int) { return len(p.jobs), len(p.missing()) }

func (p *Plan) missing() []*Job {
	return slices.DeleteFunc(slices.Clone(p.jobs), func(j *Job) bool { return p.outcomes[j.ID()] != nil })
}

// Estimate guesses how long the missing runs will take on this machine. It measures the
// processor for about half a second.
func (p *Plan) Estimate() time.Duration {
	work := 0.0
	for _, j := range p.missing() {
		work += j.spec.Cost.Work
	}
	if work == 0 {
		return 0
	}
	seconds := work / (typicalEfficiency * kernel.Ceiling(int(newLocal(p.study.Threads))) * 1e9)
	return time.Duration(min(seconds*float64(time.Second), 1<<62))
}

// Run does the missing runs, and saves each as it ends. It then writes results.csv,
// summary.json and split.json. Package report turns the results into a page.
//
// A run that fails is marked in the results, and is no error. When ctx ends, the runs in
// progress save a checkpoint, from which a later plan continues. Progress may be nil; its
// calls never overlap.
func (p *Plan) Run(ctx context.Context, progress func(Progress)) (*Results, error) {
	if progress == nil {
		progress = func(Progress) {}
	}
	if err := os.MkdirAll(p.folder.path("runs"), 0o777); err != nil {
		return nil, err
	}
	batch := newBatch(p, progress)
	for _, note := range p.notes {
		batch.Note("%s", note)
	}
	if err := cmp.Or[Executor](p.study.Executor, newLocal(p.study.Threads)).Execute(ctx, batch); err != nil {
		return nil, err
	}
	if left := p.missing(); len(left) > 0 {
		return nil, fmt.Errorf("the executor returned before %s had ended", left[0])
	}
	r, err := p.gather(ctx)
	if err != nil {
		return nil, err
	}
	analysis.Analyse(r)
	model := func(run Outcome) (*evoae.Model, error) { return p.model(ctx, run) }
	err = addReconstructions(r, p.rows, model)
	if paper, first := p.study.paper, p.rows.parts[0]; paper != nil && err == nil {
		err = paper.Annotate(r, papers.Materials{Train: first.train, Test: first.test, Class: p.study.Stratify, Model: model})
	}
	// Hours may have passed since the folder was checked.
	if err = cmp.Or(err, p.folder.check(p.inputs)); err != nil {
		return nil, err
	}
	return r, p.folder.publish(r, p.rows)
}

// gather puts the outcomes under their variants.
func (p *Plan) gather(ctx context.Context) (*Results, error) {
	r := newResults(p.study)
	r.Version, r.Variants = build.Version(), slices.Clone(p.variants)
	for _, part := range p.rows.parts {
		if part.number == 0 {
			data, err := part.describe()
			if err != nil {
				return nil, err
			}
			r.DataSets = append(r.DataSets, data)
		}
	}
	if r.Data = r.DataSets[0]; len(r.DataSets) == 1 {
		r.DataSets = nil
	}
	for i := range r.Variants {
		v := &r.Variants[i]
		v.Runs = slices.Clone(v.Runs)
		for j, planned := range v.Runs {
			run, err := p.measured(ctx, *p.outcomes[planned.ID])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p.byID[planned.ID], err)
			}
			run.Split = planned.Split
			v.Runs[j] = run
		}
	}
	return r, nil
}

// measured adds the study's own metric to a run.
func (p *Plan) measured(ctx context.Context, run Outcome) (Outcome, error) {
	if p.study.OwnMetric == nil || run.Failure != "" {
		return run, nil
	}
	model, err := p.model(ctx, run)
	if err = cmp.Or(err, ctx.Err()); err == nil {
		run.Measures, err = withOwnMetric(run.Measures, p.study.OwnMetric, p.rows.parts[p.byID[run.ID].spec.Part], model)
	}
	return run, err
}

// model returns a finished run's model, which it fits again for a baseline that has no file.
func (p *Plan) model(ctx context.Context, run Outcome) (*evoae.Model, error) {
	model, err := evoae.Load(p.folder.runFile(run.ID, ".model"))
	if j := p.byID[run.ID]; errors.Is(err, fs.ErrNotExist) && isDeterministic(j.spec.Method) {
		_, model, err = j.Execute(ctx, p.rows, Site{Threads: p.study.Threads})
	}
	return model, err
}
