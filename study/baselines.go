package study

import (
	"fmt"
	"maps"
	"slices"

	"github.com/evoae/evoae/study/internal/analysis"
)

// The methods that a study uses by itself.
const (
	meanBaseline    = "mean"
	pcaBaseline     = "pca"
	adamBaseline    = "adam"
	untrainedMethod = "untrained"
)

var baselines = []string{meanBaseline, pcaBaseline, adamBaseline}

// isDeterministic reports whether a method gives the same result in every run, and so runs once.
func isDeterministic(method string) bool { return method == meanBaseline || method == pcaBaseline }

// baselineEntries returns the mean row, PCA for each size of code, and Adam for each shape
// of network. A baseline that suits several groups runs once for all of them.
func baselineEntries(s *Study, entries []*entry) (added []*entry) {
	for _, name := range baselines {
		if s.Baselines != nil && !slices.Contains(s.Baselines, name) {
			continue
		}
		var kind []*entry
		suiting := map[string]*entry{} // by the group and size of an entry
		for _, e := range entries {
			if e.problem != nil || name == adamBaseline && !needsAdam(e, entries) {
				continue
			}
			size := fmt.Sprint(e.Group, e.resolved.Hidden, e.code())
			if suiting[size] == nil {
				b := newBaseline(name, e, s.metric())
				i := slices.IndexFunc(kind, func(other *entry) bool { return other.settings.String() == b.settings.String() })
				if i < 0 {
					i, kind = len(kind), append(kind, b)
				}
				suiting[size] = kind[i]
			}
			suiting[size].BaselineOf = append(suiting[size].BaselineOf, e.Name)
		}
		nameApart(kind)
		added = append(added, kind...)
	}
	return added
}

// needsAdam reports whether Adam can train e's network and loss, and its group lists no Adam of that size.
func needsAdam(e *entry, entries []*entry) bool {
	return !e.method.hasOwnLoss() && e.resolved.Activation != "step" && len(e.resolved.Hidden) > 0 && !slices.ContainsFunc(entries, func(other *entry) bool {
		return other.Method == adamBaseline && other.Group == e.Group && slices.Equal(other.resolved.Hidden, e.resolved.Hidden)
	})
}

// newBaseline gives a baseline the rows and the size of e. Adam also gets its network,
// and its budget unless that is in generations: a few hundred batches would handicap it.
func newBaseline(name string, e *entry, metric string) *entry {
	kept := slices.Concat(sharedKeys, []string{"task", "balance"})
	if name == adamBaseline {
		kept = slices.Concat(kept, []string{"loss", "evaluations", "epochs", "time", "precision", "finetune", "checkpoint-every"})
	}
	settings := maps.Clone(e.settings)
	maps.DeleteFunc(settings, func(key string, _ any) bool { return !slices.Contains(kept, flagName(key)) })
	switch name {
	case pcaBaseline:
		settings["code"] = e.code()
	case adamBaseline:
		settings["hidden"], settings["activation"] = e.resolved.Hidden, e.resolved.Activation
		settings["tied"] = wordIf(e.resolved.Tied, "tied") != ""
		if settings["loss"] == nil && metric == "mae" {
			settings["loss"] = metric
		}
	}
	return &entry{
		Variant: Variant{Method: name, Label: name, Data: e.Data, Baseline: true, Deterministic: isDeterministic(name)},
		part:    e.part, method: Method{Name: name}, tables: e.tables[:2], settings: settings,
	}
}

// nameApart names several baselines of one kind by the settings in which they differ.
func nameApart(kind []*entry) {
	for _, b := range kind {
		differing := maps.Clone(b.settings)
		maps.DeleteFunc(differing, func(key string, value any) bool {
			return value == "" || !slices.ContainsFunc(kind, func(other *entry) bool { return fmt.Sprint(other.settings[key]) != fmt.Sprint(value) })
		})
		if b.Name = analysis.JoinWords(b.Label, differing.String()); b.Data != "" {
			b.Name += " data=" + b.Data
		}
	}
}
