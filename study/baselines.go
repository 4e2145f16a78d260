package study

import (
	"fmt"
	"slices"
)

// baselineEntries returns the mean row, PCA for each size of code, and Adam for each shape
// of network. A baseline that suits several groups runs once for all of them.
func (s *Study) baselineEntries(entries []*entry) []*entry {
	var added []*entry
	for _, name := range baselines {
		var kind []*entry
		for _, e := range entries {
			if e.problem != nil || !s.wants(name) || name == adamBaseline && !e.needsAdam(entries, kind) {
				continue
			}
			settings := s.baselineSettings(name, e)
			i := slices.IndexFunc(kind, func(b *entry) bool { return b.settings.String() == settings.String() })
			if i < 0 {
				i = len(kind)
				kind = append(kind, &entry{
					Variant:  Variant{Name: name, Method: name, Label: name, Baseline: true, hidden: e.hidden},
					method:   Method{Name: name},
					settings: settings,
				})
			}
			kind[i].groups = addNew(kind[i].groups, e.Group)
		}
		nameApart(kind)
		added = append(added, kind...)
	}
	return added
}

// needsAdam reports whether gradients can train e's network, and its group has no Adam for it yet.
func (e *entry) needsAdam(entries, added []*entry) bool {
	serves := func(other *entry) bool {
		return other.Method == adamBaseline && slices.Contains(other.groups, e.Group) && slices.Equal(other.hidden, e.hidden)
	}
	return e.method.LossFunc == nil && e.resolved.Activation != "step" &&
		!slices.ContainsFunc(entries, serves) && !slices.ContainsFunc(added, serves)
}

// baselineSettings gives a baseline the rows and the size of e. Adam also gets its network,
// and its budget unless that is in generations: a few hundred batches would handicap it.
func (s *Study) baselineSettings(name string, e *entry) Settings {
	kept := slices.Concat(sharedKeys, []string{"task"})
	if name == adamBaseline {
		kept = slices.Concat(kept, []string{"loss", "evaluations", "epochs", "time", "precision", "finetune", "checkpoint-every"})
	}
	settings := Settings{}
	for key, value := range e.settings {
		if slices.Contains(kept, flagName(key)) {
			settings[key] = value
		}
	}
	switch name {
	case pcaBaseline:
		settings["code"] = e.code()
	case adamBaseline:
		settings["hidden"], settings["activation"] = e.hidden, e.resolved.Activation
		settings["tied"] = wordIf(e.resolved.Tied, "tied") != ""
		if settings["loss"] == nil && s.Metric == "mae" {
			settings["loss"] = s.Metric
		}
	}
	return settings
}

// nameApart adds to the names of several baselines of one kind the settings in which they differ.
func nameApart(kind []*entry) {
	for _, b := range kind {
		differing := Settings{}
		for key, value := range b.settings {
			if slices.ContainsFunc(kind, func(other *entry) bool { return fmt.Sprint(other.settings[key]) != fmt.Sprint(value) }) {
				differing[key] = value
			}
		}
		b.Name = joinWords(b.Name, differing.String())
	}
}
