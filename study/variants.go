package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evoae/evoae"
)

// An entry is a variant before it has run.
type entry struct {
	Variant
	method   Method
	path     string   // of its table in the study file
	settings Settings // as written: the study's, then the method's, then the swept ones
	resolved evoae.Config
	problem  error // why its runs cannot start
}

// entries lists methods × sweeps, group by group.
func (s *Study) entries() ([]*entry, error) {
	total := 0.0
	for _, m := range s.Methods {
		total += s.Sweep.size() * m.Sweep.size() * float64(s.runs())
	}
	if total > mostRuns {
		return nil, s.errorAt("runs", "the study has %.0f runs, and the limit is %d: lower runs, or sweep fewer values", total, mostRuns)
	}
	var entries []*entry
	taken := map[string]bool{}
	for _, shared := range s.Sweep.combinations() {
		for i, m := range s.Methods {
			for _, own := range m.Sweep.combinations() {
				e := s.newEntry(i, shared, own)
				if taken[e.Name] {
					return nil, s.errorAt(e.path+"name", "%s stands twice: remove one, or give it another title", e.Name)
				}
				taken[e.Name] = true
				entries = append(entries, e)
			}
		}
	}
	return entries, nil
}

func (s *Study) runs() int { return cmp.Or(s.Runs, defaultRuns) }

func (s *Study) newEntry(i int, shared, own Settings) *entry {
	m := s.Methods[i]
	label, group := s.label(i), shared.String()
	return &entry{
		Variant: Variant{
			Name: joinWords(label, own.String(), group), Method: m.name(), Label: label,
			Group: group, Swept: shared.with(own).words(), groups: []string{group},
		},
		method:   m,
		path:     methodPath(i),
		settings: s.Settings.with(shared).thatApplyTo(m.Name).with(m.Settings).with(own),
	}
}

// thatApplyTo drops the study-wide settings that mean nothing to a method, such as a
// population to sgd.
func (settings Settings) thatApplyTo(method string) Settings {
	refused := describeMethod(method).Refuses
	maps.DeleteFunc(settings, func(key string, _ any) bool { return slices.Contains(refused, flagName(key)) })
	return settings
}

// label tells untitled entries of one method apart by their settings.
func (s *Study) label(i int) string {
	m := s.Methods[i]
	for j, other := range s.Methods {
		if m.Title == "" && j != i && other.Title == "" && other.name() == m.name() {
			return joinWords(m.name(), m.Settings.String())
		}
	}
	return cmp.Or(m.Title, m.name())
}

func (sweep Sweep) size() float64 {
	size := 1.0
	for _, values := range sweep {
		size *= float64(len(values))
	}
	return size
}

// combinations lists every choice of one value a key. An empty sweep has one, which is empty.
func (sweep Sweep) combinations() []Settings {
	all := []Settings{{}}
	for _, key := range slices.Sorted(maps.Keys(sweep)) {
		var longer []Settings
		for _, settings := range all {
			for _, value := range sweep[key] {
				next := maps.Clone(settings)
				next[key] = value
				longer = append(longer, next)
			}
		}
		all = longer
	}
	return all
}

// String writes the settings as "key=value" words, in order of their keys.
func (settings Settings) String() string {
	var pairs []string
	words := settings.words()
	for _, key := range slices.Sorted(maps.Keys(words)) {
		pairs = append(pairs, key+"="+words[key])
	}
	return strings.Join(pairs, " ")
}

func (settings Settings) words() map[string]string {
	words := map[string]string{}
	for key, value := range settings {
		words[key] = fmt.Sprint(value)
		if items, isList := strings.CutPrefix(words[key], "["); isList {
			words[key] = strings.Join(strings.Fields(strings.TrimSuffix(items, "]")), ",")
		}
	}
	return words
}

// joinWords joins the words that are not empty.
func joinWords(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ")
}

// describe fills in what a reader needs to judge whether the comparison is even.
func (e *entry) describe(inputs int) {
	c := e.resolved
	e.hidden = c.Hidden
	e.Network = joinWords(shape(inputs, c.Hidden), c.Activation, wordIf(c.Tied, "tied"), wordIf(c.Layerwise, "layerwise"))
	if c.Sparsity > 0 {
		e.Network += fmt.Sprintf(" %g%% zeros", 100*c.Sparsity)
	}
	if e.Loss = c.Loss; e.method.LossFunc != nil {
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
