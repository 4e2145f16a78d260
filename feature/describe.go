package feature

import (
	"fmt"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// Notes says what Fit decided unasked: which columns it left out, which it put on
// a logarithmic scale, and how many rows have no label.
func (s *Schema) Notes() (notes []string) {
	if note := s.leftOut(); note != "" {
		notes = append(notes, note)
	}
	var logs []string
	for _, c := range s.Columns {
		if c.Log > 0 && c.asked != logKind {
			logs = append(logs, c.Name)
		}
	}
	if logs != nil {
		notes = append(notes, fmt.Sprintf("put the skewed amounts of %s on a logarithmic scale; %s keeps one as it is",
			cells.QuoteList(logs), typeSetting(logs[0], linearKind)))
	}
	if at := s.labelColumn(); at >= 0 && s.Columns[at].Gaps > 0 {
		notes = append(notes, fmt.Sprintf("found no label in %s", cells.Counted(s.Columns[at].Gaps, "row")))
	}
	return notes
}

func (s *Schema) leftOut() string {
	var reasons, groups []string
	names, remedy := map[string][]string{}, ""
	for _, c := range s.Columns {
		if c.Role != Ignored || c.Reason == byRequest {
			continue
		}
		if names[c.Reason] == nil {
			reasons = append(reasons, c.Reason)
		}
		names[c.Reason] = append(names[c.Reason], c.Name)
		if remedy == "" && c.keepAs != "" {
			remedy = "; " + typeSetting(c.Name, c.keepAs) + " keeps that column"
		}
	}
	if reasons == nil {
		return ""
	}
	for _, reason := range reasons {
		groups = append(groups, fmt.Sprintf("%s (%s)", cells.QuoteList(names[reason]), reason))
	}
	return "left out " + strings.Join(groups, "; ") + remedy
}

// Describe says in a few words how column i is read, such as "3 categories:
// "a", "b", "c"; 2 missing". The text is safe to print on a terminal.
func (s *Schema) Describe(i int) string {
	c := s.Columns[i]
	var text string
	switch {
	case c.Role == Ignored:
		return "left out: " + c.Reason
	case c.Role == ID:
		return "copied to every output"
	case c.Role == Label && len(s.Classes) == 1:
		text = "1 class: " + cells.Quote(s.Classes[0])
	case c.Role == Label:
		text = fmt.Sprintf("%d classes: %s", len(s.Classes), cells.QuoteList(s.Classes))
	case c.Kind == Category && len(c.Categories) == 1:
		text = "always " + cells.Quote(c.Categories[0])
	case c.Kind == Category:
		text = fmt.Sprintf("%d categories: %s", len(c.Categories), cells.QuoteList(c.Categories))
	case c.Kind == Boolean:
		text = fmt.Sprintf("%s is 0, %s is 1", cells.Quote(c.Categories[0]), cells.Quote(c.Categories[1]))
	case c.Constant:
		text = fmt.Sprintf("always %.6g", c.Fill)
	case c.Log > 0:
		text = fmt.Sprintf("logarithmic scale: typically %.4g, nearly linear below %.4g", c.Fill, c.Log)
	case s.Scale == scaleStandard:
		text = fmt.Sprintf("mean %.6g, standard deviation %.6g", c.Offset, c.Scale)
	case s.Scale == scaleNone:
		text = "not scaled"
	default:
		text = fmt.Sprintf("%.6g to %.6g becomes 0 to 1", c.Offset, c.Offset+c.Scale)
	}
	if c.Gaps > 0 {
		text += fmt.Sprintf("; %d missing", c.Gaps)
	}
	return text
}

func (im Image) describe() string {
	if im.Channels == 1 {
		return fmt.Sprintf("%d×%d grey pixels", im.Width, im.Height)
	}
	return fmt.Sprintf("%d×%d pixels with %d channels", im.Width, im.Height, im.Channels)
}

// Unseen returns a note on the first value in t that training never saw, for
// each input column that is not yet in noted, and adds those columns to noted.
func (s *Schema) Unseen(t *Table, noted map[string]bool) (notes []string) {
	if s.numbers != nil {
		return nil
	}
	at, _ := s.bindInputs(t) // Transform reports a table that does not fit
	for i, column := range at {
		c := &s.inputs[i]
		if c.Kind == Number || noted[c.Name] {
			continue
		}
		for row := range t.Len() {
			v := valueOf(t.grid().Cell(row, column))
			if _, seen := c.find(v); !seen && !s.isGap(c, v) {
				noted[c.Name] = true
				notes = append(notes, fmt.Sprintf("%s: %s was never seen in training, which had %s; such values count as unusual",
					t.grid().WhereCell(row, column), cells.Quote(v.text()), cells.QuoteList(c.Categories)))
				break
			}
		}
	}
	return notes
}
