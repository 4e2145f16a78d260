package model

import (
	"errors"
	"slices"
)

func init() {
	partKinds.register(&Reconstruction{}, &Range{}, &Relations{}, &Clusters{}, &Classifier{})
}

// The floors keep differences that mean nothing out of the parts' logarithms.
const (
	ReconstructionFloor = 0.01
	RelationsFloor      = 0.5
	ClustersFloor       = 1e-4
)

// Reconstruction has the value log(s + ReconstructionFloor), where s is the sum of
// the [Calibration]'s terms, with its column's Typical term for a gap.
type Reconstruction struct{}

// Kind implements [Part].
func (*Reconstruction) Kind() string { return "reconstruction" }

func (*Reconstruction) vectors(_, _ int) []vector { return nil }
func (*Reconstruction) check(int) error           { return nil }

// Range finds values beyond all that training saw. A feature that lies e outside
// [Low, High] has e/(e + Span), and the part's value is the largest of these. So
// any change in a constant gives about 1.
type Range struct {
	Low, High, Span []float32 `json:"-"`
}

// Kind implements [Part].
func (*Range) Kind() string { return "range" }

func (r *Range) vectors(width, _ int) []vector {
	return []vector{{"low", &r.Low, []int{width}}, {"high", &r.High, []int{width}}, {"span", &r.Span, []int{width}}}
}

func (r *Range) check(int) error {
	if slices.Min(r.Span) <= 0 {
		return errors.New("its spans must be positive")
	}
	return nil
}

// Relations finds broken linear relations. It predicts the units u as
// u·Weights + Bias, each feature from the others, or as y·Weights + Bias if
// Projected. Its value is the logarithm of the largest |u − prediction|·Gain, or of RelationsFloor.
type Relations struct {
	Projected           bool      `json:"projected,omitempty"`
	Weights, Bias, Gain []float32 `json:"-"`
}

// Kind implements [Part].
func (*Relations) Kind() string { return "relations" }

func (r *Relations) vectors(width, size int) []vector {
	if !r.Projected {
		size = width
	}
	return []vector{{"weights", &r.Weights, []int{size, width}}, {"bias", &r.Bias, []int{width}}, {"gain", &r.Gain, []int{width}}}
}

func (*Relations) check(int) error { return nil }

// Clusters finds rows that lie far from all others. Centres are grouped in
// regions, each with a matrix T that measures distances as the rows vary there.
// Its value is log(ClustersFloor + the least |(y − centre)·T|² + RestWeight·rest).
type Clusters struct {
	// Regions has the number of centres in each.
	Regions    []int   `json:"regions"`
	RestWeight float32 `json:"rest_weight"`
	// Centres has a row for each centre, and Transforms a square matrix for each region.
	Centres, Transforms []float32 `json:"-"`
}

// Kind implements [Part].
func (*Clusters) Kind() string { return "clusters" }

func (c *Clusters) vectors(_, size int) []vector {
	centres := 0
	for _, count := range c.Regions {
		centres += count
	}
	return []vector{{"centres", &c.Centres, []int{centres, size}}, {"transforms", &c.Transforms, []int{len(c.Regions), size, size}}}
}

func (c *Clusters) check(int) error {
	if len(c.Regions) == 0 || slices.Min(c.Regions) < 1 || slices.Max(c.Regions) > len(c.Centres) || !(c.RestWeight >= 0) {
		return errors.New("its regions do not fit its centres")
	}
	return nil
}

// Classifier finds rows like the known anomalies. Its inputs are u and
// y·Whitening side by side, with each v compressed to sign(v)·(√(1 + 2|v|) − 1).
// Its value is relu(inputs·Weights + Bias)·Output, the log odds less a constant.
type Classifier struct {
	Units                            int       `json:"units"`
	Whitening, Weights, Bias, Output []float32 `json:"-"`
}

// Kind implements [Part].
func (*Classifier) Kind() string { return "classifier" }

func (c *Classifier) vectors(width, size int) []vector {
	return []vector{
		{"whitening", &c.Whitening, []int{size, size}}, {"weights", &c.Weights, []int{width + size, c.Units}},
		{"bias", &c.Bias, []int{c.Units}}, {"output", &c.Output, []int{c.Units}},
	}
}

func (c *Classifier) check(int) error {
	if c.Units < 1 {
		return errors.New("its classifier has no units")
	}
	return nil
}
