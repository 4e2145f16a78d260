package model

import (
	"errors"
	"slices"

	"github.com/evoae/evoae/feature"
)

func init() { partKinds.register(&Patches{}) }

// What a [Patches] measures at each pixel, as a mean over its channels.
const (
	// Error is the squared error of the last member's reconstruction.
	Error = "error"
	// Contrast is the sum of the squared steps to the pixels on the right and below.
	// The last line and column have none.
	Contrast   = "contrast"
	Brightness = "brightness"
)

// PatchesFloor is about the squared rounding error of a byte.
const PatchesFloor = 1e-6

// Patches finds the place of an image that stands out most. The level of an area
// is the mean of its Measure, and for squares the logarithm of PatchesFloor plus
// that. The part's value is the highest level of any Side × Side window less that
// of the whole image or, with a Side of zero, the whole image's level. Low turns each level's sign.
type Patches struct {
	Measure string `json:"measure"`
	Side    int    `json:"side"`
	Low     bool   `json:"low,omitempty"`
}

// Kind implements [Part].
func (*Patches) Kind() string { return "patches" }

func (*Patches) vectors(_, _ int) []vector { return nil }

func (p *Patches) check(int) error {
	if !slices.Contains([]string{Error, Contrast, Brightness}, p.Measure) || p.Side < 0 {
		return errors.New("its patches have an unknown measure or a negative side")
	}
	return nil
}

func (p *Patches) checkImage(image *feature.Image, all Parts) error {
	if _, first := all[0].(*Reconstruction); !first || max(p.Side, 1) >= min(image.Height, image.Width) {
		return errors.New("its patches need larger images, and a reconstruction as the first part")
	}
	return nil
}

// An imagePart is a [Part] that has to fit the model's images, and its other parts.
type imagePart interface {
	checkImage(image *feature.Image, all Parts) error
}

func (m *Model) checkImageParts() (err error) {
	if m.Calibration == nil || m.Calibration.Detector == nil {
		return nil
	}
	parts := m.Calibration.Detector.Parts
	for _, part := range parts {
		if p, ok := part.(imagePart); ok && m.Schema.Image == nil {
			return errors.New("its detector needs images")
		} else if ok {
			err = errors.Join(err, p.checkImage(m.Schema.Image, parts))
		}
	}
	return err
}

// HasPatches reports whether the model looks for anomalies at the places of an image.
func (m *Model) HasPatches() bool {
	return m.Calibration != nil && m.Calibration.Detector != nil &&
		slices.ContainsFunc(m.Calibration.Detector.Parts, func(p Part) bool { _, ok := p.(*Patches); return ok })
}

// ChecksImages reports whether the model has a detector of images, which explains them by heat maps and not by columns.
func (m *Model) ChecksImages() bool {
	return m.Schema.Image != nil && m.Calibration != nil && m.Calibration.Detector != nil
}
