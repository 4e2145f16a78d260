package model

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
)

// A storedSchema is a schema in a file. An image has tens of thousands of columns, whose
// text would outweigh a convolutional network many times, so there they are stored in runs.
type storedSchema struct {
	Runs []columnRun `json:"columns"`
	schemaFields
}

// schemaFields lacks the methods of a schema, which would take over the JSON of a struct that embeds it.
type schemaFields feature.Schema

// A columnRun is a column and the Repeats after it. Those are called by their
// place, as x7 is, and differ from it in nothing else but their Fills, if it has any.
type columnRun struct {
	feature.Column
	Repeats int       `json:"repeats,omitempty"`
	Fills   []float64 `json:"fills,omitempty"`
}

func storeSchema(s *feature.Schema, inRuns bool) *storedSchema {
	stored, names := &storedSchema{schemaFields: schemaFields(*s)}, cells.Numbered("x", len(s.Columns))
	for first := 0; first < len(s.Columns); {
		run, fills := columnRun{Column: s.Columns[first]}, []float64(nil)
		for first++; inRuns && first < len(s.Columns) && s.Columns[first].Name == names[first] && readAlike(&run.Column, &s.Columns[first]); first++ {
			fills = append(fills, s.Columns[first].Fill)
		}
		if run.Repeats = len(fills); slices.ContainsFunc(fills, func(fill float64) bool { return fill != run.Fill }) {
			run.Fills = fills
		}
		stored.Runs = append(stored.Runs, run)
	}
	return stored
}

// readAlike reports whether two columns are numbers that differ at most in their names and fills.
func readAlike(a, b *feature.Column) bool {
	return a.Role == feature.Input && a.Kind == feature.Number && a.Role == b.Role && a.Kind == b.Kind &&
		a.Reason == b.Reason && a.Attached == b.Attached && slices.Equal(a.Categories, b.Categories) &&
		a.Offset == b.Offset && a.Scale == b.Scale && a.Log == b.Log && a.Gaps == b.Gaps &&
		a.NonNegative == b.NonNegative && a.NonPositive == b.NonPositive && a.Constant == b.Constant && a.Whole == b.Whole
}

func readSchema(text string) (*feature.Schema, error) {
	var stored storedSchema
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return nil, err
	}
	repeats := 0
	for _, run := range stored.Runs {
		if repeats += run.Repeats; uint(run.Repeats) > cells.MaxColumns || repeats > cells.MaxColumns || run.Fills != nil && len(run.Fills) != run.Repeats {
			return nil, errors.New("a run of columns is too long, or does not match its fills")
		}
	}
	s, names := (*feature.Schema)(&stored.schemaFields), cells.Numbered("x", len(stored.Runs)+repeats)
	s.Columns = make([]feature.Column, 0, len(names))
	for _, run := range stored.Runs {
		s.Columns = append(s.Columns, run.Column)
		for i := range run.Repeats {
			if run.Name = names[len(s.Columns)]; run.Fills != nil {
				run.Fill = run.Fills[i]
			}
			s.Columns = append(s.Columns, run.Column)
		}
	}
	return s, s.Validate()
}
