package feature

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// What a row has instead of an index into Schema.Classes.
const (
	Unlabelled   = -1
	UnknownClass = -2
)

// Labels returns each row's index into Classes, Unlabelled or UnknownClass. It
// returns nil if the schema has no classes or the table has no label column, and
// an error if no label matches a class.
func (s *Schema) Labels(t *Table) ([]int32, error) {
	m, err := s.LabelMatcher()
	if err != nil {
		return nil, err
	}
	classes, err := m.Match(t)
	if err == nil {
		err = m.noMatch("")
	}
	return classes, err
}

// LabelTexts returns each row's label as it is spelt, "" for none. It returns
// nil where Labels does.
func (s *Schema) LabelTexts(t *Table) ([]string, error) {
	if len(s.Classes) == 0 {
		_, err := s.bindInputs(t)
		return nil, err
	}
	at, err := s.bind(t)
	if err != nil {
		return nil, err
	}
	i := s.labelColumn()
	if i < 0 || at[i] == absent {
		return nil, nil
	}
	return t.labelTexts(at[i], s.markers), nil
}

// A LabelMatcher matches the labels of one or more tables to a schema's
// classes, and remembers the spellings that differed.
type LabelMatcher struct {
	schema        *Schema
	classes       *vocabulary
	mapped, bare  map[string]int
	respelt       map[string]string
	unknown       tally
	matched, lost int
}

// LabelMatcher returns a matcher. Each mapping is LABEL=CLASS. A label that
// differs from one class only by letter case or by punctuation around it needs
// no mapping.
func (s *Schema) LabelMatcher(mappings ...string) (*LabelMatcher, error) {
	m := &LabelMatcher{schema: s, classes: newVocabulary(s.Classes),
		mapped: map[string]int{}, bare: map[string]int{}, respelt: map[string]string{}, unknown: tally{}}
	for i, class := range s.Classes {
		if _, twice := m.bare[bare(class)]; twice {
			i = UnknownClass
		}
		m.bare[bare(class)] = i
	}
	for _, mapping := range mappings {
		if !m.addMapping(mapping) {
			return nil, optionErrorf("`map-label=%s`: want LABEL=CLASS, where CLASS is one of %s", cells.Quote(mapping), cells.QuoteList(s.Classes))
		}
	}
	return m, nil
}

func bare(label string) string { return cells.Fold(strings.Trim(label, ` .,;:!'"`)) }

// addMapping tries each equals sign, as labels may hold their own.
func (m *LabelMatcher) addMapping(mapping string) bool {
	for i, r := range mapping {
		if r != '=' {
			continue
		}
		if class, ok := m.classes.find(value{math.NaN(), mapping[i+1:]}); ok {
			m.mapped[plainNumber(mapping[:i])] = class
			return true
		}
	}
	return false
}

// Match is Schema.Labels, but leaves it to Report to sum up.
func (m *LabelMatcher) Match(t *Table) ([]int32, error) {
	labels, err := m.schema.LabelTexts(t)
	if labels == nil {
		return nil, err
	}
	classes := make([]int32, len(labels))
	for row, label := range labels {
		classes[row] = int32(m.class(label))
		if classes[row] >= 0 {
			m.matched++
		}
	}
	return classes, nil
}

func (m *LabelMatcher) class(label string) int {
	if label == "" {
		return Unlabelled
	}
	if class, ok := m.mapped[plainNumber(label)]; ok {
		return class
	}
	if class, ok := m.classes.find(value{math.NaN(), label}); ok {
		return class
	}
	if class, ok := m.bare[bare(label)]; ok && class >= 0 {
		m.respelt[m.schema.Classes[class]] = label
		return class
	}
	m.unknown.add(label)
	m.lost++
	return UnknownClass
}

// Report says which labels were spelt differently or matched no class, and
// returns an error if none matched.
func (m *LabelMatcher) Report() (notes []string, err error) {
	for _, class := range slices.Sorted(maps.Keys(m.respelt)) {
		notes = append(notes, fmt.Sprintf("read the label %s as the class %s (`map-label=LABEL=CLASS` sets another mapping)",
			cells.Quote(m.respelt[class]), cells.Quote(class)))
	}
	if m.lost == 0 {
		return notes, nil
	}
	remedy := fmt.Sprintf("; map them with `map-label=LABEL=CLASS`, such as `map-label=%q`", m.unknown.sorted()[0]+"="+m.schema.Classes[0])
	if err := m.noMatch(remedy); err != nil {
		return notes, err
	}
	return append(notes, fmt.Sprintf("the labels of %d rows match no trained class: %s%s", m.lost, m.difference(), remedy)), nil
}

// noMatch returns an error, which ends in remedy, if there were labels and none matched.
func (m *LabelMatcher) noMatch(remedy string) error {
	if m.matched > 0 || m.lost == 0 {
		return nil
	}
	return fmt.Errorf("no label matches a trained class: %s%s", m.difference(), remedy)
}

func (m *LabelMatcher) difference() string {
	return fmt.Sprintf("the data has %s and the model has %s", cells.QuoteList(m.unknown.sorted()), cells.QuoteList(m.schema.Classes))
}
