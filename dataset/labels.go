package dataset

import (
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/cells"
)

type labelFile struct {
	name   string
	values []string
	header []string // the first line, if it was taken for a header
}

func readLabels(options Options) (*labelFile, error) {
	p, err := newPlan([]string{options.Labels}, Options{Stdin: options.Stdin, Encoding: options.Encoding, Threads: options.Threads})
	if err != nil {
		return nil, err
	}
	p.request.Labels = true
	g, err := p.readWhole(options.Labels)
	if err != nil {
		return nil, err
	}
	labels := &labelFile{name: g.Name, values: g.SideLabels}
	if labels.values != nil {
		return labels, nil
	}
	column := labelColumn(g)
	if column < 0 {
		return nil, fmt.Errorf("`labels`: %s has %d columns; want one, or one called \"label\"", g.Name, len(g.Header))
	}
	labels.values = make([]string, g.Len())
	for row := range labels.values {
		labels.values[row] = g.Text(row, column)
	}
	if g.HasNames && len(g.Header) == 1 {
		labels.header = g.Header
		if first := g.Header[0]; slices.Contains(labels.values, first) || options.Schema != nil && slices.Contains(options.Schema.Classes, first) {
			labels.values, labels.header = append(labels.header, labels.values...), nil
		}
	}
	return labels, nil
}

func labelColumn(g *cells.Grid) int {
	switch {
	case len(g.Header) == 1:
		return 0
	case len(g.Header) == 2 && g.Header[0] == cells.IndexName:
		return 1
	}
	return cells.MatchNames([]string{"label"}, g.Header)[0]
}

// forRows returns a label for each of so many rows. The count also settles
// whether a first line that recurs nowhere was a header or a rare class.
func (l *labelFile) forRows(rows int, source string) ([]string, error) {
	if len(l.values) == rows-1 && l.header != nil && !slices.Contains([]string{"label", "labels", "class", "target", "y"}, cells.Fold(l.header[0])) {
		return append(l.header, l.values...), nil
	}
	if err := l.checkEnd(rows, source); err != nil {
		return nil, err
	}
	return l.values[:rows], nil
}

// checkEnd allows only empty lines after the last row's label.
func (l *labelFile) checkEnd(rows int, source string) error {
	if len(l.values) < rows || slices.ContainsFunc(l.values[rows:], func(label string) bool { return label != "" }) {
		return fmt.Errorf("%s has %d rows, but %s has %d labels", source, rows, l.name, len(l.values))
	}
	return nil
}
