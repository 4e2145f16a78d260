package anomaly

import (
	"slices"
	"strings"

	"github.com/evoae/evoae/feature"
)

// Classes says which labels mark normal rows, and which anomalies.
type Classes struct {
	// If Normal is set, every other label marks an anomaly. Else Anomalous
	// does, and all other rows count as normal, with a label or without.
	Normal, Anomalous string
	// Mappings are LABEL=CLASS; those to other classes change nothing.
	Mappings []string
}

// Named reports whether either class is set.
func (c Classes) Named() bool { return c.Normal != "" || c.Anomalous != "" }

// Split lists the normal and the anomalous rows.
func (c Classes) Split(labels []string) (normal, anomalous []int, err error) {
	if c.Normal != "" {
		return SplitLabels(labels, c.Normal, c.Mappings)
	}
	anomalous, _, err = SplitLabels(labels, c.Anomalous, c.Mappings)
	for row, rest := 0, anomalous; row < len(labels); row++ {
		if len(rest) > 0 && rest[0] == row {
			rest = rest[1:]
		} else {
			normal = append(normal, row)
		}
	}
	return normal, anomalous, err
}

// SplitLabels lists the rows whose label is the given class, and those with
// another label. Labels match as they match a classifier's classes, so "0.0" is
// "0". Mappings are LABEL=CLASS; those to other classes change nothing.
func SplitLabels(labels []string, class string, mappings []string) (matching, others []int, err error) {
	// A matcher belongs to a schema, and a schema needs an input.
	schema := feature.Schema{Classes: []string{class}, Columns: []feature.Column{
		{Name: "input", Role: feature.Input, Kind: feature.Number, Scale: 1},
		{Name: "label", Role: feature.Label, Kind: feature.Category, Attached: true},
	}}
	if err := schema.Validate(); err != nil {
		return nil, nil, err
	}
	matcher, err := schema.LabelMatcher(slices.DeleteFunc(slices.Clone(mappings), func(mapping string) bool {
		return strings.Contains(mapping, "=") && !strings.HasSuffix(mapping, "="+class)
	})...)
	if err != nil {
		return nil, nil, err
	}
	table, err := feature.FromText("input", labels).WithLabels(labels)
	if err != nil {
		return nil, nil, err
	}
	classes, err := matcher.Match(table)
	for row, index := range classes {
		if index == 0 {
			matching = append(matching, row)
		} else if labels[row] != "" {
			others = append(others, row)
		}
	}
	return matching, others, err
}
