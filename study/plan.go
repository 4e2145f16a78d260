package study

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/build"
)

// A Plan is a study that is ready to run: its rows are read and split, its settings are
// checked, and it knows which runs its folder already holds.
type Plan struct {
	study    *Study
	folder   folder
	rows     *Rows
	variants []Variant // Their runs hold only an ID.
	jobs     []*Job
	outcomes map[string]*Outcome // by ID; nil for a job that is still to do
	notes    []string
}

// Plan prepares the study for the folder dir. It trains nothing and writes nothing.
func (s *Study) Plan(dir string) (*Plan, error) {
	if err := cmp.Or(s.check(), folder(dir).checkFormat()); err != nil {
		return nil, err
	}
	entries, err := s.entries()
	if err != nil {
		return nil, err
	}
	p := &Plan{study: s, folder: folder(dir), outcomes: map[string]*Outcome{}}
	if p.rows, err = s.readRows(); err != nil {
		return nil, err
	}
	p.notes = p.rows.notes
	p.resolve(entries)
	if !slices.ContainsFunc(entries, func(e *entry) bool { return e.problem == nil }) {
		return nil, s.settingError(entries[0])
	}
	baselines := s.baselineEntries(entries)
	p.resolve(baselines)
	for _, e := range append(entries, baselines...) {
		if err := p.add(e); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// resolve fills in each entry's defaults, or notes why it cannot run.
func (p *Plan) resolve(entries []*entry) {
	for _, e := range entries {
		e.resolved, e.problem = e.config()
		switch {
		case e.problem != nil, e.Method == meanBaseline:
		case e.Method == pcaBaseline:
			e.Network, e.Loss = shape(p.rows.schema.Width(), []int{e.code()})+" linear", "mse"
		default:
			e.resolved, e.problem = evoae.Resolve(p.rows.train, e.resolved)
			if e.problem == nil {
				e.describe(p.rows.schema.Width())
			}
		}
	}
}

// add turns an entry into jobs, and looks for their outcomes.
func (p *Plan) add(e *entry) error {
	runs := p.study.runs()
	if isFixed(e.Method) {
		runs = 1
	}
	if e.problem != nil {
		p.notes = append(p.notes, fmt.Sprintf("%v; its runs count as failed", p.study.settingError(e)))
	}
	for run := 1; run <= runs; run++ {
		j, err := p.newJob(e, run)
		if err != nil {
			return err
		}
		e.Runs = append(e.Runs, Outcome{ID: j.ID()})
		// A study-wide sweep that a method ignores gives it the same run in every group.
		if _, planned := p.outcomes[j.ID()]; planned {
			continue
		}
		p.jobs = append(p.jobs, j)
		if e.problem != nil {
			p.outcomes[j.ID()] = j.failed(e.problem)
		} else if p.outcomes[j.ID()], err = p.folder.load(j); err != nil {
			return err
		}
	}
	p.variants = append(p.variants, e.Variant)
	return nil
}

func (p *Plan) missing() []*Job {
	return slices.DeleteFunc(slices.Clone(p.jobs), func(j *Job) bool { return p.outcomes[j.ID()] != nil })
}

// Runs returns the number of the study's runs, and how many of them are still to do.
func (p *Plan) Runs() (all, missing int) { return len(p.jobs), len(p.missing()) }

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
	if err := p.folder.create(); err != nil {
		return nil, err
	}
	batch := p.newBatch(progress)
	for _, note := range p.notes {
		batch.Note("%s", note)
	}
	if err := cmp.Or[Executor](p.study.Executor, local(p.study.threads())).Execute(ctx, batch); err != nil {
		return nil, err
	}
	if left := p.missing(); len(left) > 0 {
		return nil, fmt.Errorf("the executor returned before %s had ended", left[0])
	}
	r := p.gather()
	r.analyse()
	r.Findings, r.Tables, r.Charts = r.findings(), r.tables(), r.charts()
	if err := p.addReconstructions(r); err != nil {
		return nil, err
	}
	if annotate := p.study.annotate; annotate != nil {
		if err := annotate(p, r); err != nil {
			return nil, err
		}
	}
	return r, p.folder.publish(r, p.rows.split)
}

// gather puts the outcomes under their variants.
func (p *Plan) gather() *Results {
	s := p.study
	r := &Results{
		Format: FormatVersion, Version: build.Version(), Title: cmp.Or(s.Title, "Study"),
		Metric: s.metric(), Measure: TestError, Data: p.rows.describe(),
		Variants: slices.Clone(p.variants), Comparisons: []Comparison{}, groupKeys: slices.Sorted(maps.Keys(s.Sweep)),
	}
	if r.Metric == accuracy {
		r.Measure = TestAccuracy
	}
	for i := range r.Variants {
		runs := slices.Clone(r.Variants[i].Runs)
		for j, run := range runs {
			runs[j] = *p.outcomes[run.ID]
		}
		r.Variants[i].Runs = runs
	}
	return r
}

func (s *Study) metric() string { return cmp.Or(s.Metric, "mse") }
