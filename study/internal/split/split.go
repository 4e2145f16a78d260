// Package split divides rows at random into training, validation and test rows. Copies of a
// row stay on one side, and classes may keep their shares.
package split

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/random"
)

// Parts lists rows, counted from 0. With a table of test rows, Test counts in that table.
type Parts struct {
	Train      []int `json:"train"`
	Validation []int `json:"validation"`
	Test       []int `json:"test"`
}

// Sizes are numbers of rows. Where one is zero, a fifth of the rows is tested on, a fifth of
// the rest validates if Validate asks for it, and all others train.
type Sizes struct {
	Train, Validation, Test int
	Validate                bool
}

// A Source describes the rows of a table.
type Source struct {
	Rows int
	// First holds for each row the first row that equals it. Without it, all rows differ.
	First []int32
	// Classes holds each row's class, if the parts are to keep the classes' shares.
	Classes []string
	Key     random.Key
}

// A TooFewError says that the rows ran out before a part was full.
type TooFewError struct {
	Part         string // "train", "validation" or "test"
	Needed, Left int
}

func (e *TooFewError) Error() string {
	hint := map[string]string{"validation": "; lower `train-rows`"}[e.Part]
	return fmt.Sprintf("too few rows: the study needs %d %s rows, and %d are left%s", e.Needed, e.Part, e.Left, hint)
}

// Draw splits the first source. With a second source the test rows come from there, by default all of them.
func Draw(sizes Sizes, sources ...Source) (parts Parts, err error) {
	p := newPool(sources[0])
	if len(sources) > 1 {
		parts.Test, err = newPool(sources[1]).draw("test", size{rows: cmp.Or(sizes.Test, sources[1].Rows)})
	} else {
		parts.Test, err = p.draw("test", p.exactlyOrFifth(sizes.Test))
	}
	if err != nil {
		return parts, err
	}
	validation := size{}
	if sizes.Validation > 0 || sizes.Validate {
		validation = p.exactlyOrFifth(sizes.Validation)
	}
	if sizes.Train == 0 {
		// The validation rows are the last, so that all the others can train.
		p.spreadClasses()
		slices.Reverse(p.groups)
		p.classes = nil
		if parts.Validation, err = p.draw("validation", validation); err == nil {
			parts.Train, err = p.draw("train", size{rows: max(1, p.rows)})
		}
		return parts, err
	}
	if parts.Train, err = p.draw("train", size{rows: sizes.Train}); err != nil {
		return parts, err
	}
	if validation.groups > 0 {
		validation.rows = max(1, min(validation.rows, p.rows))
	}
	parts.Validation, err = p.draw("validation", validation)
	return parts, err
}

// A pool holds shuffled groups of equal rows, to be drawn without replacement.
type pool struct {
	groups  [][]int
	rows    int
	classes []string
}

func newPool(source Source) *pool {
	order, groups := make([]int, source.Rows), make([][]int, source.Rows)
	stream := source.Key.Stream()
	stream.Permute(order)
	for row := range source.Rows {
		first := row
		if source.First != nil {
			first = int(source.First[row])
		}
		groups[first] = append(groups[first], row)
	}
	p := &pool{rows: source.Rows, classes: source.Classes}
	for _, row := range order {
		if groups[row] != nil {
			p.groups = append(p.groups, groups[row])
		}
	}
	return p
}

// A size is an exact number of rows, or with groups a bound on both.
type size struct{ rows, groups int }

// exactlyOrFifth bounds a fifth in both ways, so that one much repeated row can neither fill
// the part nor be all that is left.
func (p *pool) exactlyOrFifth(rows int) size {
	if rows > 0 {
		return size{rows: rows}
	}
	return size{max(1, p.rows/5), max(1, len(p.groups)/5)}
}

// draw takes whole groups out as far as they fit, and returns their rows in the table's
// order. To reach an exact size it cuts one group, whose other rows go unused.
func (p *pool) draw(part string, n size) ([]int, error) {
	if n.rows > p.rows {
		return nil, &TooFewError{part, n.rows, p.rows}
	}
	if n.rows > 0 && n.rows < p.rows {
		p.spreadClasses()
	}
	drawn, taken := []int{}, 0
	p.groups = slices.DeleteFunc(p.groups, func(group []int) bool {
		fits := len(drawn)+len(group) <= n.rows && (n.groups == 0 || taken < n.groups)
		if fits {
			drawn, taken, p.rows = append(drawn, group...), taken+1, p.rows-len(group)
		}
		return fits
	})
	if short := n.rows - len(drawn); short > 0 && (n.groups == 0 || taken == 0) {
		drawn, p.rows, p.groups = append(drawn, p.groups[0][:short]...), p.rows-len(p.groups[0]), p.groups[1:]
	}
	slices.Sort(drawn)
	return drawn, nil
}

// spreadClasses spaces each class's groups evenly, so that the first few keep the classes' shares.
func (p *pool) spreadClasses() {
	if p.classes == nil {
		return
	}
	sizes, seen := map[string]float64{}, map[string]float64{}
	for _, group := range p.groups {
		sizes[p.classes[group[0]]]++
	}
	place := make([]float64, len(p.classes))
	for _, group := range p.groups {
		class := p.classes[group[0]]
		place[group[0]] = (seen[class] + 0.5) / sizes[class]
		seen[class]++
	}
	slices.SortStableFunc(p.groups, func(a, b []int) int { return cmp.Compare(place[a[0]], place[b[0]]) })
}
