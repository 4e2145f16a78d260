package feature

import (
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/cells"
)

// bind returns where each of the schema's columns is in a table. Every input
// is found; the others may be absent.
func (s *Schema) bind(t *Table) ([]int, error) {
	if t == nil {
		return nil, errNoTable
	}
	if err := s.checkImageShape(t); err != nil {
		return nil, err
	}
	at, err := s.bindCells(t)
	if err != nil {
		return nil, err
	}
	for i := range s.Columns {
		switch c := &s.Columns[i]; {
		case c.Role == Label && t.grid().SideLabels != nil:
			at[i] = sideLabels
		case c.Role == Label && s.declaredLabel(t) >= 0:
			at[i] = s.declaredLabel(t)
		case c.Role == ID && c.Attached && t.grid().SidePaths != nil:
			at[i] = sidePaths
		}
	}
	return at, nil
}

func (s *Schema) checkImageShape(t *Table) error {
	if im, other := s.Image, t.Image(); im != nil && other != nil &&
		(im.Height != other.Height || im.Width != other.Width || im.Channels != other.Channels) {
		return fmt.Errorf("%s has images of %s, but the model takes %s", t.grid().Source(), other.describe(), im.describe())
	}
	return nil
}

// isJustInputs reports whether g's columns are the inputs, in order. That spares each
// chunk of a wide stream the search, which would take longer than scaling its few rows.
func (s *Schema) isJustInputs(g *cells.Grid) bool {
	return len(g.Header) == len(s.inputs) && g.Skipped == nil && g.OwnLabel == "" && (!g.HasNames || slices.Equal(g.Header, s.inputNames))
}

// declaredLabel returns the column that t itself calls its label, or absent. A
// mere name counts only where the training table had none to compare it with.
func (s *Schema) declaredLabel(t *Table) int {
	switch {
	case t.grid().OwnLabel != "":
		return slices.Index(t.grid().Header, t.grid().OwnLabel)
	case t.grid().HasNames && !s.Named && len(t.grid().Header) > len(s.inputs):
		return slices.Index(t.grid().Header, labelName)
	}
	return absent
}

func (s *Schema) bindCells(t *Table) ([]int, error) {
	if !t.grid().HasNames {
		return s.bindByPosition(t)
	}
	at, lacking := s.bindByName(t)
	for i := 0; lacking != nil && i < len(s.Columns); i++ {
		if c := &s.Columns[i]; s.Named && c.Role == Input && at[i] != absent && t.withholds(at[i]) {
			return nil, optionErrorf("column %s is one of the model's inputs, so it cannot be given to `label` or `ignore`; "+
				"train again with that setting to leave it out", cells.Quote(c.Name))
		}
	}
	switch {
	case len(lacking) == 0:
		return at, nil
	case !s.Named && len(lacking) == len(s.inputs):
		return s.bindByPosition(t)
	case len(lacking) == 1:
		return nil, fmt.Errorf("%s lacks the column %s, which the model needs", t.grid().Source(), cells.Quote(lacking[0]))
	}
	return nil, fmt.Errorf("%s lacks %d columns that the model needs: %s", t.grid().Source(), len(lacking), cells.QuoteList(lacking))
}

// withholds reports whether a column must not be an input.
func (t *Table) withholds(column int) bool {
	return slices.Contains(t.grid().Skipped, column) || t.grid().OwnLabel != "" && t.grid().Header[column] == t.grid().OwnLabel
}

func (s *Schema) bindByName(t *Table) (at []int, lacking []string) {
	at = cells.MatchNames(s.columnNames, t.grid().Header)
	for i := range s.Columns {
		if c := &s.Columns[i]; c.Role == Input && (at[i] == absent || t.withholds(at[i])) {
			lacking = append(lacking, c.Name)
		}
	}
	return at, lacking
}

// bindByPosition takes a table that has all the training columns, all but the
// label, the inputs and ids, or only the inputs. Empty columns at its sides may
// be a spreadsheet's margins.
func (s *Schema) bindByPosition(t *Table) ([]int, error) {
	var positions []int
	label := s.declaredLabel(t)
	for i := range t.grid().Header {
		if i != label {
			positions = append(positions, i)
		}
	}
	if at := s.fitPositions(t, positions); at != nil { // any skipped columns are those that training left out
		return at, nil
	}
	positions = slices.DeleteFunc(positions, t.withholds)
	if at := s.fitPositions(t, positions); at != nil {
		return at, nil
	}
	want := fmt.Sprint(len(s.inputs))
	if all := s.count(Input, ID, Ignored, Label); all != len(s.inputs) {
		want = fmt.Sprintf("%d as in training, or its %s inputs alone", all, want)
	}
	if len(positions) > len(s.inputs) {
		want += "; `ignore` leaves columns out"
	}
	return nil, fmt.Errorf("%s has %s, but the model takes %s", t.grid().Source(), cells.Counted(len(positions), "column"), want)
}

// fitPositions returns nil if no choice of the training columns fits the positions.
func (s *Schema) fitPositions(t *Table, positions []int) []int {
	choices := [][]Role{{Input, ID, Ignored, Label}, {Input, ID, Ignored}, {Input, ID}, {Input}}
	if s.declaredLabel(t) >= 0 { // it is not among the positions
		choices = choices[1:]
	}
	for len(positions) > 0 {
		for _, roles := range choices {
			if s.count(roles...) == len(positions) {
				return s.place(t, positions, roles)
			}
		}
		switch last := len(positions) - 1; {
		case t.Len() > 0 && t.grid().IsEmpty(positions[last]):
			positions = positions[:last]
		case t.Len() > 0 && t.grid().IsEmpty(positions[0]):
			positions = positions[1:]
		default:
			return nil
		}
	}
	return nil
}

// count counts the columns of the given roles that lay in the training table's cells.
func (s *Schema) count(roles ...Role) int {
	n := 0
	for i := range s.Columns {
		if c := &s.Columns[i]; !c.Attached && slices.Contains(roles, c.Role) {
			n++
		}
	}
	return n
}

// place deals the positions out to the columns that count counts. It returns nil
// if an input would get a withheld one.
func (s *Schema) place(t *Table, positions []int, roles []Role) []int {
	at := slices.Repeat([]int{absent}, len(s.Columns))
	for i := range s.Columns {
		if c := &s.Columns[i]; !c.Attached && slices.Contains(roles, c.Role) {
			if c.Role == Input && t.withholds(positions[0]) {
				return nil
			}
			at[i], positions = positions[0], positions[1:]
		}
	}
	return at
}
