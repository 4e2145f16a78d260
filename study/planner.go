package study

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/study/internal/analysis"
)

// A planner builds a Plan.
type planner struct {
	*Plan
	saved  savedRuns
	places map[string]int // of each variant, by name
	// explained marks the splits for which it has looked why their runs are new.
	explained map[*partition]bool
}

func newPlan(s *Study, dir string) (*Plan, error) {
	if err := check(s); err != nil {
		return nil, err
	}
	p := &Plan{study: s, folder: folder(dir), rows: &Rows{}, byID: map[string]*Job{}, outcomes: map[string]*Outcome{}}
	for _, d := range s.dataSets() {
		p.inputs = append(p.inputs, d.Data, d.Test, d.Labels, d.TestLabels)
	}
	if s.source != nil {
		p.inputs = append(p.inputs, s.source.name)
	}
	p.inputs = slices.DeleteFunc(p.inputs, func(path string) bool { return path == "" })
	err := p.folder.check(p.inputs)
	b := planner{Plan: p, places: map[string]int{}, explained: map[*partition]bool{}}
	if err == nil {
		b.saved, err = readSavedRuns(p.folder)
	}
	for _, d := range s.dataSets() {
		if err == nil {
			err = b.addDataSet(d)
		}
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (b planner) addDataSet(d DataSet) error {
	set, err := readDataSet(b.study, d)
	if err != nil {
		return err
	}
	parts, err := set.partitions()
	for _, note := range set.notes {
		if len(b.study.DataSets) > 1 {
			note = d.Title + ": " + note
		}
		b.notes = append(b.notes, note)
	}
	for _, part := range parts {
		if err == nil {
			err = b.addSplit(d, part)
		}
	}
	return err
}

func (b planner) addSplit(d DataSet, part *partition) error {
	b.rows.parts = append(b.rows.parts, part)
	entries, err := newEntries(b.study, d, part)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := b.add(e); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(entries, func(e *entry) bool { return e.problem == nil }) {
		return entries[0].explain(b.study.source)
	}
	for _, e := range baselineEntries(b.study, entries) {
		if err := b.add(e); err != nil {
			return err
		}
	}
	return nil
}

// add turns an entry into jobs, under the variant of its name.
func (b planner) add(e *entry) error {
	revision, err := e.method.revision()
	if err != nil {
		return err
	}
	e.resolve(b.study.SameStart)
	if _, refused := errors.AsType[*evoae.SettingError](e.problem); refused && e.Baseline {
		b.notes = analysis.AddNew(b.notes, fmt.Sprintf("leaving out the baseline %s (%v)", e.Label, e.problem))
		return nil
	} else if e.problem != nil {
		b.notes = analysis.AddNew(b.notes, fmt.Sprintf("%v; its runs count as failed", e.explain(b.study.source)))
	}
	runs := b.runsOf(e)
	settings, why := b.saved.keptSettings(runs, e.part.checksum, revision)
	b.explain(why)
	e.adopt(settings)
	place, known := b.places[e.Name]
	if !known {
		place, b.places[e.Name], b.variants = len(b.variants), len(b.variants), append(b.variants, e.Variant)
	}
	v := &b.variants[place]
	v.BaselineOf = analysis.AddNew(v.BaselineOf, e.BaselineOf...)
	for _, run := range runs {
		run.Resolved = settings
		run.ID = run.identify(e.part.checksum, revision)
		v.Runs = append(v.Runs, Outcome{ID: run.ID, Split: run.Split})
		// A study-wide sweep that a method ignores gives it the same run in every group.
		if b.byID[run.ID] == nil {
			if err := b.addJob(&Job{run, e.method}, e, revision); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b planner) runsOf(e *entry) []spec {
	s := b.study
	run := spec{
		Variant: e.Name, Method: e.Method, Metric: newResults(s).ErrorMetric(), Settings: e.settings, Resolved: e.values(),
		Cost: costOf(e.resolved, e.part.train.Len(), e.part.schema.Width()), Part: len(b.rows.parts) - 1,
	}
	if s.Splits > 1 {
		run.Split = e.part.number + 1
	}
	var runs []spec
	for run.Run = 1; run.Run == 1 || run.Run <= s.runs() && !e.Deterministic; run.Run++ {
		if run.Seed = e.seed(s.Seed, run.Run); s.SameStart && !e.Deterministic {
			run.Start = 1 + e.part.seed(s.Seed, run.Run)
		}
		runs = append(runs, run)
	}
	return runs
}

// addJob looks for a job's outcome.
func (b planner) addJob(j *Job, e *entry, revision string) error {
	b.jobs, b.byID[j.ID()] = append(b.jobs, j), j
	switch saved := b.saved.byID[j.ID()]; {
	case e.problem != nil:
		b.outcomes[j.ID()] = j.failed(e.problem)
	case saved != nil && saved.Measures != nil:
		whole, err := b.folder.holdsModel(j)
		if whole {
			b.outcomes[j.ID()] = saved
		}
		return err
	case saved == nil && !b.explained[e.part] && b.saved.bySeed[j.spec.Seed] != nil:
		b.explained[e.part] = true
		b.explain(b.saved.whyOtherRows(j.spec, e.part, revision))
	}
	return nil
}

func (b planner) explain(why string) {
	if why != "" {
		b.notes = analysis.AddNew(b.notes, fmt.Sprintf("making new runs, because %s; the earlier ones stay in %s", why, b.folder.path("runs")))
	}
}
