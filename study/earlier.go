package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/study/internal/analysis"
)

// savedRuns indexes the runs in a study's folder; an unfinished one has no measures.
// A seed is a digest of the settings as
// they were written, so it finds a run again after a release has changed their defaults.
type savedRuns struct {
	folder folder
	byID   map[string]*Outcome
	bySeed map[uint64][]*Outcome
}

func readSavedRuns(f folder) (savedRuns, error) {
	outcomes, err := f.outcomes()
	saved := savedRuns{f, map[string]*Outcome{}, map[uint64][]*Outcome{}}
	for _, o := range append(f.unfinished(), outcomes...) {
		if saved.byID[o.ID] = o; o.Seed != 0 {
			saved.bySeed[o.Seed] = append(saved.bySeed[o.Seed], o)
		}
	}
	return saved, err
}

// as returns a run with the resolved settings of a saved one.
func as(run spec, o *Outcome) spec {
	run.Resolved = maps.Clone(o.Settings)
	delete(run.Resolved, "seed")
	return run
}

// keptSettings returns the resolved settings under which a variant's runs were saved, where
// those runs still count: if all are there, or if no setting has another value now. Otherwise
// it returns the present ones, and says why runs that are there do not count.
func (s savedRuns) keptSettings(runs []spec, checksum, revision string) (_ map[string]string, why string) {
	now := runs[0].Resolved
	if slices.ContainsFunc(runs, func(run spec) bool { return s.byID[run.identify(checksum, revision)] != nil }) {
		return now, ""
	}
	for _, run := range runs {
		for _, o := range s.bySeed[run.Seed] {
			then := as(run, o)
			if then.identify(checksum, revision) != o.ID {
				continue
			}
			changed := slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(key string) bool {
				return cmp.Or(then.Resolved[key], "0") == now[key] // A new setting that is off changes nothing.
			})
			if len(changed) == 0 || !slices.ContainsFunc(runs, func(run spec) bool { return s.byID[as(run, o).identify(checksum, revision)] == nil }) {
				return then.Resolved, ""
			}
			why = fmt.Sprintf("this release has other defaults for %s in %s", analysis.List(changed), run.Method)
		}
	}
	return now, why
}

// whyOtherRows says why a missing run is not the saved one with its seed, or returns "" if there is none.
func (s savedRuns) whyOtherRows(run spec, p *partition, revision string) string {
	why := ""
	for _, o := range s.bySeed[run.Seed] {
		if as(run, o).identify(p.checksum, revision) == o.ID {
			return ""
		}
		why = "the data, the split, the metric, the start or a method's code has changed"
		// The model keeps the scaling of its day, and an earlier release split copies apart.
		model, err := evoae.Load(s.folder.runFile(o.ID, ".model"))
		if err != nil {
			continue
		}
		for _, together := range []bool{true, false} {
			rows, _ := p.draw(p.number, together)
			if then, err := newPartition(p.dataSet, p.number, rows, model.Schema()); err == nil && as(run, o).identify(then.checksum, revision) == o.ID {
				return changes(then, p)
			}
		}
	}
	return why
}

// changes says how the same data came to give other rows.
func changes(then, now *partition) string {
	var reasons, logarithmic []string
	if !slices.Equal(then.rows.Train, now.rows.Train) || !slices.Equal(then.rows.Test, now.rows.Test) || !slices.Equal(then.rows.Validation, now.rows.Validation) {
		reasons = append(reasons, "copies of a row now stay on one side of the split")
	}
	for _, c := range now.schema.Inputs() {
		if c.Log > 0 && !slices.ContainsFunc(then.schema.Columns, func(old feature.Column) bool { return old.Name == c.Name && old.Log > 0 }) {
			logarithmic = append(logarithmic, c.Name)
		}
	}
	if logarithmic != nil {
		reasons = append(reasons, "a logarithmic scale now applies to "+cells.QuoteFew(logarithmic))
	}
	if reasons == nil {
		return "this release reads or scales the columns otherwise"
	}
	return analysis.List(reasons)
}
