package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/study/internal/analysis"
)

// An entry is a variant on one split, before it has run.
type entry struct {
	Variant
	part     *partition
	method   Method
	tables   []string // the paths of the study file's tables that it draws on, the most specific last
	settings Settings // as written: the study's, the data set's, the method's, the swept ones
	resolved evoae.Config
	problem  error // why its runs cannot start
}

// newEntries lists methods × sweeps, group by group.
func newEntries(s *Study, d DataSet, part *partition) ([]*entry, error) {
	data := Settings{}
	if len(s.DataSets) > 1 {
		data["data"] = d.Title
	}
	var entries []*entry
	taken := map[string]bool{}
	for _, shared := range s.Sweep.combinations() {
		group := analysis.JoinWords(data.String(), shared.String())
		for i, m := range s.Methods {
			for _, own := range m.Sweep.combinations() {
				path, label := tablePath(methodTable, i), label(s, i)
				name := analysis.JoinWords(label, own.String(), group)
				if taken[name] {
					return nil, s.source.errorf(path+"name", "%s stands twice: remove one, or give it another title", name)
				}
				taken[name] = true
				entries = append(entries, &entry{
					Variant: Variant{Name: name, Method: m.name(), Label: label, Data: data.words()["data"], Group: group, Swept: shared.with(own).words()},
					part:    part, method: m, tables: []string{"", d.path, path},
					settings: d.Settings.with(shared).thatApplyTo(m.Name).with(m.Settings).with(own),
				})
			}
		}
	}
	return entries, nil
}

// label tells untitled entries of one method apart by their settings.
func label(s *Study, i int) string {
	m := s.Methods[i]
	for j, other := range s.Methods {
		if m.Title == "" && j != i && other.Title == "" && other.name() == m.name() {
			return analysis.JoinWords(m.name(), m.Settings.String())
		}
	}
	return cmp.Or(m.Title, m.name())
}

// written returns the entry's configuration without any default.
func (e *entry) written() (evoae.Config, error) { return configOf(e.Method, e.settings, e.method) }

// resolve fills in the defaults, or notes why the entry cannot run.
func (e *entry) resolve(sameStart bool) {
	if e.resolved, e.problem = e.written(); e.problem != nil {
		return
	}
	if sameStart && !e.Deterministic {
		// Some defaults depend on whether there is a start, but none on which it is.
		if e.resolved, e.problem = withStart(context.Background(), e.part, e.resolved, 0); e.problem != nil {
			return
		}
	}
	if e.resolved, e.problem = evoae.Resolve(e.part.train, e.resolved); e.problem == nil {
		e.resolved.From = nil
		e.describe(e.part.schema.Width())
	}
}

// values spells the settings that identify the entry's runs.
func (e *entry) values() map[string]string {
	config := e.resolved
	if e.Deterministic {
		config, _ = e.written() // All else follows from the rows.
	}
	return configure.Values(&config)
}

// adopt takes over the network and budget of runs that were saved under other defaults.
func (e *entry) adopt(values map[string]string) {
	if e.problem != nil || maps.Equal(values, e.values()) {
		return
	}
	for key, value := range values {
		_ = configure.Assign(&e.resolved, key, value) // One that is gone describes nothing.
	}
	e.describe(e.part.schema.Width())
}

// seed gives every run of every variant a seed of its own, since the rank-sum test assumes
// independent samples. It stays the same when methods, runs, splits or data sets are added.
func (e *entry) seed(study uint64, run int) uint64 {
	if e.Deterministic {
		return 0
	}
	written, _ := e.written()
	return e.part.seed(study, e.method.Title, configure.Values(&written), run)
}

// code is the size of the code, or 0 if the method does not say.
func (e *entry) code() int {
	if hidden := e.resolved.Hidden; len(hidden) > 0 {
		return hidden[len(hidden)-1]
	}
	return e.resolved.Code
}

// explain points the entry's problem at the line that set the setting at fault.
func (e *entry) explain(src *source) error {
	at := e.tables[len(e.tables)-1] + "name"
	if bad, ok := errors.AsType[*evoae.SettingError](e.problem); ok {
		for _, table := range e.tables {
			for _, key := range []string{bad.Setting, "set." + bad.Setting, "sweep." + bad.Setting, "sweep.set." + bad.Setting} {
				if src.has(table + key) {
					at = table + key
				}
			}
		}
	}
	return src.errorf(at, "%s: %w", e.Name, e.problem)
}

// describe fills in what a reader needs to judge whether the comparison is even.
func (e *entry) describe(inputs int) {
	c := e.resolved
	switch e.Method {
	case meanBaseline:
		return
	case pcaBaseline:
		c.Hidden, c.Activation, c.Loss = []int{c.Code}, "linear", "mse"
	}
	e.Caveat = describeMethod(e.Method).Caveat
	e.Network = analysis.JoinWords(shape(inputs, c.Hidden), c.Activation, wordIf(c.Tied, "tied"), wordIf(c.Layerwise, "layerwise"))
	if len(c.Hidden) == 0 && c.Code > 0 { // Its layers are not all dense.
		e.Network = fmt.Sprintf("%d to a code of %d", inputs, c.Code)
	}
	if c.Sparsity > 0 {
		e.Network += fmt.Sprintf(" %g%% zeros", 100*c.Sparsity)
	}
	if c.Set["head"] > 0 {
		e.Network += ", with a classifier on the rows"
	}
	if e.Loss = c.Loss; e.method.hasOwnLoss() {
		e.Loss = "own function"
	}
	var limits []string
	for i, count := range []int{c.Evaluations, c.Generations, c.Epochs} {
		if count > 0 {
			limits = append(limits, fmt.Sprint(count, []string{" evaluations", " generations", " epochs"}[i]))
		}
	}
	if c.Time > 0 {
		limits = append(limits, c.Time.String())
	}
	e.Budget = strings.Join(limits, " or ")
}

func shape(inputs int, hidden []int) string {
	widths := []string{fmt.Sprint(inputs)}
	for _, width := range hidden {
		widths = append(widths, fmt.Sprint(width))
	}
	return strings.Join(widths, "-")
}

func wordIf(flag *bool, word string) string {
	if flag != nil && *flag {
		return word
	}
	return ""
}
