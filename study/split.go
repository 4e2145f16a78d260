package study

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/random"
)

// A split lists rows, counted from 0. With a test file, Test counts in that file.
type split struct {
	Format     int   `json:"format"`
	Train      []int `json:"train"`
	Validation []int `json:"validation"`
	Test       []int `json:"test"`
}

// heldOutShare of the rows is tested on by default, and the same share of the rest validates.
const heldOutShare = 5

// split draws the parts from the data's urn, and the test rows from their own if they have one.
func (s *Study) split(data, test *urn) (parts split, err error) {
	testRows := s.TestRows
	if test == nil {
		test, testRows = data, cmp.Or(testRows, data.share())
	}
	parts.Format = FormatVersion
	if parts.Test, err = test.draw(cmp.Or(testRows, len(test.rows)), "to test on"); err != nil {
		return parts, s.errorAt("test_rows", "%w", err)
	}
	validationRows := s.ValidationRows
	if validationRows == 0 && slices.ContainsFunc(s.Methods, func(m Method) bool { return m.Sweep.size() > 1 }) {
		validationRows = max(1, min(data.share(), len(data.rows)-s.TrainRows))
	}
	if parts.Train, err = data.draw(cmp.Or(s.TrainRows, max(1, len(data.rows)-validationRows)), "to train on"); err != nil {
		return parts, s.errorAt("train_rows", "%w", err)
	}
	if parts.Validation, err = data.draw(validationRows, "to validate on"); err != nil {
		return parts, s.errorAt("validation_rows", "%w: lower train_rows", err)
	}
	return parts, nil
}

// An urn holds shuffled rows, to be drawn without replacement.
type urn struct {
	rows    []int
	classes []string // of each row of the table, or nil
}

func newUrn(rows int, classes []string, key random.Key) *urn {
	u := &urn{make([]int, rows), classes}
	stream := key.Stream()
	stream.Permute(u.rows)
	return u
}

func (u *urn) share() int { return max(1, len(u.rows)/heldOutShare) }

// draw takes n rows out, and returns them in the table's order.
func (u *urn) draw(n int, purpose string) ([]int, error) {
	if n > len(u.rows) {
		return nil, fmt.Errorf("too few rows: the study needs %d %s, and %d are left", n, purpose, len(u.rows))
	}
	if u.classes != nil && n > 0 && n < len(u.rows) {
		u.spreadClasses()
	}
	drawn := u.rows[:n:n]
	u.rows = u.rows[n:]
	slices.Sort(drawn)
	return drawn, nil
}

// spreadClasses spaces each class's rows evenly, so that the first n keep the classes' shares.
func (u *urn) spreadClasses() {
	sizes, seen := map[string]float64{}, map[string]float64{}
	for _, row := range u.rows {
		sizes[u.classes[row]]++
	}
	place := make([]float64, len(u.classes))
	for _, row := range u.rows {
		class := u.classes[row]
		place[row] = (seen[class] + 0.5) / sizes[class]
		seen[class]++
	}
	slices.SortStableFunc(u.rows, func(a, b int) int { return cmp.Compare(place[a], place[b]) })
}
