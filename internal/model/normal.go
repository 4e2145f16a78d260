package model

import (
	"slices"
	"strings"

	"github.com/evoae/evoae/feature"
)

// SplitNormal lists the rows whose label is the normal class, and those with
// another label. Labels match as they match a classifier's classes, so "0.0" is
// "0". Mappings are LABEL=CLASS; those to other classes change nothing.
func SplitNormal(labels []string, normal string, mappings []string) (normals, others []int, err error) {
	// A matcher belongs to a schema, and a schema needs an input.
	schema := feature.Schema{Classes: []string{normal}, Columns: []feature.Column{
		{Name: "input", Role: feature.Input, Kind: feature.Number, Scale: 1},
		{Name: "label", Role: feature.Label, Kind: feature.Category, Attached: true},
	}}
	if err := schema.Validate(); err != nil {
		return nil, nil, err
	}
	matcher, err := schema.LabelMatcher(slices.DeleteFunc(slices.Clone(mappings), func(mapping string) bool {
		return strings.Contains(mapping, "=") && !strings.HasSuffix(mapping, "="+normal)
	})...)
	if err != nil {
		return nil, nil, err
	}
	table, err := feature.FromText("input", labels).WithLabels(labels)
	if err != nil {
		return nil, nil, err
	}
	classes, err := matcher.Match(table)
	for row, class := range classes {
		if class == 0 {
			normals = append(normals, row)
		} else if labels[row] != "" {
			others = append(others, row)
		}
	}
	return normals, others, err
}
