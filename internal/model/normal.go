package model

import (
	"slices"
	"strings"

	"github.com/evoae/evoae/feature"
)

// NormalClass is what a [NormalMatcher] gives for a normal row.
const NormalClass = 0

// NormalMatcher returns a matcher that knows the normal class alone, so that
// every other label is unknown to it. Where the schema has no label column, it
// reads the labels that a table carries. Mappings to other classes are passed over.
func NormalMatcher(schema *feature.Schema, normal string, mappings []string) (*feature.LabelMatcher, error) {
	s := *schema
	s.Columns, s.Classes = slices.Clone(s.Columns), []string{normal}
	if len(s.Names(feature.Label)) == 0 {
		s.Columns = append(s.Columns, feature.Column{Name: "\x00label", Role: feature.Label, Kind: feature.Category, Attached: true})
	}
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return s.LabelMatcher(slices.DeleteFunc(slices.Clone(mappings), func(mapping string) bool {
		return strings.Contains(mapping, "=") && !strings.HasSuffix(mapping, "="+normal)
	})...)
}
