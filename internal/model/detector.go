package model

import (
	"errors"
	"fmt"
	"slices"
)

// A Detector scores a row in several ways, its Parts, and combines them in its Checks.
//
// The score is the largest of the checks' surprises, plus the calibration's Missing
// or Unseen for each gap. So what one check finds, no other can hide.
type Detector struct {
	Space  Space   `json:"space"`
	Parts  Parts   `json:"parts"`
	Checks []Check `json:"checks"`
}

// A Check is a weighted sum of the parts' values, and how rare each sum is. With s
// for minus the logarithm of its tail probability, its surprise is
//
//	s − Handicap − max(0, Onset − s)
//
// So a check with an Onset leaves the order of common rows to the others.
type Check struct {
	Name     string    `json:"name"`
	Weights  []float32 `json:"weights"`
	Handicap float64   `json:"handicap"`
	Onset    float64   `json:"onset"`
	Tail     Tail      `json:"tail"`
}

// MaxUnits bounds the values of a [Space], so that their squares stay finite.
const MaxUnits = 1e6

// Space is where the parts measure a scaled row x. Its units are
// u = (x − Centre)·Gain, within ±MaxUnits. Its coordinates are y = u·Basis, and
// its rest is |u|² − |y|². With a Rank of zero there is no basis, and y is u.
type Space struct {
	Rank         int       `json:"rank,omitempty"`
	Centre, Gain []float32 `json:"-"`
	Basis        []float32 `json:"-"`
}

// Size returns the number of coordinates.
func (s *Space) Size() int {
	if s.Rank > 0 {
		return s.Rank
	}
	return len(s.Centre)
}

func (d *Detector) vectors(width int) []vector {
	s, size := &d.Space, width
	list := []vector{{"space.centre", &s.Centre, []int{width}}, {"space.gain", &s.Gain, []int{width}}}
	if s.Rank > 0 {
		list, size = append(list, vector{"space.basis", &s.Basis, []int{width, s.Rank}}), s.Rank
	}
	for i, part := range d.Parts {
		list = append(list, prefixed(fmt.Sprint("part.", i), part.vectors(width, size))...)
	}
	return list
}

func (d *Detector) check() error {
	if len(d.Checks) == 0 || d.Space.Rank < 0 || slices.Contains(d.Space.Gain, 0) {
		return errors.New("its detector has no checks, or no proper space")
	}
	var errs []error
	for _, part := range d.Parts {
		errs = append(errs, part.check(len(d.Space.Gain)))
	}
	for _, c := range d.Checks {
		if errs = append(errs, c.Tail.check()); len(c.Weights) != len(d.Parts) || min(c.Handicap, c.Onset) < 0 {
			return fmt.Errorf("the check %q needs a weight for each part, and no negative handicap or onset", c.Name)
		}
	}
	return errors.Join(errs...)
}

// A Part gives each row a value that is higher for more unusual ones. Its
// settings are stored as JSON, and its vectors as tensors. Its own file registers it in partKinds.
type Part interface {
	// Kind is its name in a file.
	Kind() string
	// vectors lists its tensors, for rows of width features and a space of size coordinates.
	vectors(width, size int) []vector
	// check is called once the vectors have their shapes.
	check(width int) error
}

// Parts is stored as a list of objects, each with a kind and its settings.
type Parts []Part

var partKinds = kinds[Part]{}

// MarshalJSON implements [json.Marshaler].
func (p Parts) MarshalJSON() ([]byte, error) { return partKinds.marshal(p) }

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Parts) UnmarshalJSON(text []byte) (err error) {
	*p, err = partKinds.unmarshal(text)
	return err
}
