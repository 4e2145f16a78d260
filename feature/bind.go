package feature

import (
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/cells"
)

// bind returns where each of the schema's columns is in a table. Every input
// is found; the others may be absent.
func (s *Schema) bind(t *Table) ([]int, error) {
	if im, other := s.Image, t.Image(); im != nil && other != nil &&
		(im.Height != other.Height || im.Width != other.Width || im.Channels != other.Channels) {
		return nil, fmt.Errorf("%s has images of %s, but the model takes %s", t.grid().Source(), other.describe(), im.describe())
	}
	at, err := s.bindCells(t)
	if err != nil {
		return nil, err
	}
	for i, c := range s.Columns {
		switch {
		case c.Role == Label && t.SideLabels != nil:
			at[i] = sideLabels
		case c.Role == Label && t.OwnLabel != "":
			at[i] = slices.Index(t.Header, t.OwnLabel)
		case c.Role == ID && c.Attached && t.SidePaths != nil:
			at[i] = sidePaths
		}
	}
	return at, nil
}

func (s *Schema) bindCells(t *Table) ([]int, error) {
	if !t.HasNames {
		return s.bindByPosition(t)
	}
	at, lacking := s.bindByName(t)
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

func (s *Schema) bindByName(t *Table) (at []int, lacking []string) {
	exact := make(map[string]int, len(t.Header))
	for i, name := range t.Header {
		exact[name] = i
	}
	at = make([]int, len(s.Columns))
	var unmatched []int
	for i, c := range s.Columns {
		var ok bool
		if at[i], ok = exact[c.Name]; !ok {
			unmatched = append(unmatched, i)
		}
		delete(exact, c.Name)
	}
	folded := make(map[string]int, len(exact))
	for i, name := range slices.Backward(t.Header) {
		if _, free := exact[name]; free {
			folded[cells.Fold(name)] = i
		}
	}
	for _, i := range unmatched {
		c := s.Columns[i]
		var ok bool
		if at[i], ok = folded[cells.Fold(c.Name)]; !ok {
			at[i] = absent
			if c.Role == Input {
				lacking = append(lacking, c.Name)
			}
		}
		delete(folded, cells.Fold(c.Name))
	}
	return at, lacking
}

// bindByPosition takes a table that has all the training columns, all but the
// label, the inputs and ids, or only the inputs.
func (s *Schema) bindByPosition(t *Table) ([]int, error) {
	var positions []int
	for i, name := range t.Header {
		if t.OwnLabel == "" || name != t.OwnLabel {
			positions = append(positions, i)
		}
	}
	var widths []int
	for _, roles := range [][]Role{{Input, ID, Ignored, Label}, {Input, ID, Ignored}, {Input, ID}, {Input}} {
		at, width := slices.Repeat([]int{absent}, len(s.Columns)), 0
		for i, c := range s.Columns {
			if !c.Attached && slices.Contains(roles, c.Role) {
				if width < len(positions) {
					at[i] = positions[width]
				}
				width++
			}
		}
		if width == len(positions) {
			return at, nil
		}
		widths = append(widths, width)
	}
	want := fmt.Sprint(widths[0])
	if widths[0] != len(s.inputs) {
		want += fmt.Sprintf(" as in training, or its %d inputs alone", len(s.inputs))
	}
	return nil, fmt.Errorf("%s has %d columns, but the model takes %s", t.grid().Source(), len(positions), want)
}
