package feature

import (
	"fmt"
	"math"
	"slices"
)

// A pixelRange is what some images show of their range.
type pixelRange struct {
	full       float64 // the model's full intensity
	brightest  float64
	fractional bool
}

// rangeRatio is how far two ranges must lie apart to be told from dark or bright images.
const rangeRatio = 16

// addImage reports whether an image shows that the range is the model's.
func addImage[T uint8 | float32 | float64](r *pixelRange, pixels []T) bool {
	var brightest T
	for _, v := range pixels {
		if v > brightest {
			brightest = v
		}
	}
	r.brightest = max(r.brightest, float64(brightest))
	if brightest > 0 && !r.tooDim(float64(brightest)) && !r.tooBright(float64(brightest)) {
		return true
	}
	r.fractional = r.fractional || slices.ContainsFunc(pixels, func(v T) bool { return isFractional(float64(v)) })
	return false
}

func (r *pixelRange) tooDim(v float64) bool { return r.full >= rangeRatio && v <= 1 }

// tooBright holds only for the usual ranges. Others are measurements, which may well have outliers.
func (r *pixelRange) tooBright(v float64) bool {
	return (r.full == 1 || r.full == math.MaxUint8) && v > rangeRatio*r.full
}

// check refuses images of which none fitted, unless they may be merely dark: all 0 or 1.
func (r *pixelRange) check(source string) error {
	switch {
	case r.tooDim(r.brightest) && r.fractional:
		return r.mismatch(source, 1)
	case r.tooBright(r.brightest) && !r.fractional:
		return r.mismatch(source, r.brightest)
	}
	return nil
}

func (r *pixelRange) mismatch(source string, full float64) error {
	return fmt.Errorf("%s has pixels from 0 to %.6g, but the model takes pixels from 0 to %.6g; rescale them, or train on images like these", source, full, r.full)
}

// CheckPixels refuses a table whose pixels have another range than an image
// model's, such as 0 to 1 for 0 to 255. Transform does so too.
func (s *Schema) CheckPixels(t *Table) error {
	at, err := s.bindInputs(t)
	if err != nil {
		return err
	}
	return s.checkBoundPixels(t, at)
}

func (s *Schema) checkBoundPixels(t *Table, at []int) error {
	if s.Image == nil {
		return nil
	}
	g, r := t.grid(), pixelRange{full: s.Image.Max}
	if g.Picture != nil && g.Picture.Max == math.MaxUint8 && r.full == math.MaxUint16 {
		return r.mismatch(g.Source(), g.Picture.Max)
	}
	var pixels []float64
	for row := range t.Len() {
		var fits bool
		switch b, first := g.Locate(row); {
		case len(at) == len(g.Header) && b.Singles != nil:
			fits = addImage(&r, b.Singles[first*len(at):][:len(at)])
		case len(at) == len(g.Header) && b.Bytes != nil:
			fits = addImage(&r, b.Bytes[first*len(at):][:len(at)])
		default:
			pixels = slices.Grow(pixels[:0], len(at))
			for _, column := range at {
				pixels = append(pixels, b.Cell(first*len(g.Header)+column))
			}
			fits = addImage(&r, pixels)
		}
		if fits {
			return nil
		}
	}
	return r.check(g.Source())
}

// CheckPixelRows is CheckPixels for raw rows that lie one after another.
func (s *Schema) CheckPixelRows(rows []float32) error {
	if s.Image == nil {
		return nil
	}
	r := pixelRange{full: s.Image.Max}
	for pixels := range slices.Chunk(rows, s.width) {
		if addImage(&r, pixels) {
			return nil
		}
	}
	return r.check("the input")
}
