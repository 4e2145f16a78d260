package feature

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/internal/cells"
)

// WithLabels returns a schema with the same inputs and scaling, whose classes
// are those of t. They come from the column named by label or, if that is "",
// from the labels that t carries or the schema's own label column. If t has no
// labels, it returns s.
func (s *Schema) WithLabels(t *Table, label string) (*Schema, error) {
	at, err := s.bind(t)
	if err != nil {
		return nil, err
	}
	from, name, err := s.findLabels(t, label, at)
	if from == absent {
		return s, err
	}
	relabelled := *s
	relabelled.Columns = slices.Clone(s.Columns)
	column := slices.Index(at, from)
	if column >= 0 && s.Columns[column].Role == Input {
		return nil, optionErrorf("`label`: column %s is an input of the model, so it cannot be the label", cells.Quote(name))
	}
	if old := s.labelColumn(); old >= 0 {
		relabelled.Columns[old].ignore(byRequest)
	}
	if column < 0 {
		column = len(s.Columns)
		relabelled.Columns = append(relabelled.Columns, Column{Name: unusedName(name, columnNames(s.Columns)), Attached: from == sideLabels})
	}
	c := &relabelled.Columns[column]
	c.Role, c.Kind, c.Reason, c.Gaps = Label, Category, "", 0
	var doubt error
	if relabelled.Classes, doubt, err = c.fitClasses(t, from, s.markers); cmp.Or(err, doubt) != nil {
		return nil, cmp.Or(err, doubt)
	}
	return &relabelled, relabelled.Validate()
}

// findLabels returns where t's labels are, and their column's name.
func (s *Schema) findLabels(t *Table, label string, at []int) (from int, name string, err error) {
	switch own := s.labelColumn(); {
	case label != "":
		if from = cells.FindColumn(t.grid().Header, label); from >= 0 {
			return from, t.grid().Header[from], nil
		}
		if t.grid().SideLabels == nil || label != labelName {
			return absent, "", unknownColumn("label", label, t.grid().Source(), t.grid().Header)
		}
	case t.grid().SideLabels != nil:
	case t.grid().OwnLabel != "" && !s.leavesOut(t.grid().OwnLabel):
		return slices.Index(t.grid().Header, t.grid().OwnLabel), t.grid().OwnLabel, nil
	case own >= 0:
		return at[own], s.Columns[own].Name, nil
	default:
		return absent, "", nil
	}
	return sideLabels, labelName, nil
}

// leavesOut reports whether the user has asked to ignore a column.
func (s *Schema) leavesOut(name string) bool {
	return slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Name == name && c.Role == Ignored && c.Reason == byRequest })
}

func (s *Schema) labelColumn() int {
	return slices.IndexFunc(s.Columns, func(c Column) bool { return c.Role == Label })
}
