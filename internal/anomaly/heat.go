package anomaly

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// An imagePart may look at the places of an image one by one.
type imagePart interface {
	// local reports whether it does.
	local() bool
	// places returns, after score, the value that it has at each pixel of a row.
	places(row int) []float32
}

// HeatMap returns how far each pixel of a row stands out, which is 0 where it is
// as usual. The rows must be images. The result lasts until the next call.
func (b *Batch) HeatMap(row int) []float32 {
	im, d := b.scorer.model.Schema.Image, b.scorer.model.Calibration.Detector
	heat := kernel.Resize(&b.patchRoom.heat, im.Height*im.Width)
	if clear(heat); !b.scorer.model.HasPatches() {
		for i, excess := range b.Excesses(row) {
			heat[i/im.Channels] += max(excess, 0)
		}
		return heat
	}
	if _, local := b.Finding(row); !local {
		even := heatOf(float64(b.Scores[row]))
		kernel.Clamp(heat, even, even)
	}
	for i := range d.Checks {
		c := &d.Checks[i]
		if p, weight := b.localPart(c); p != nil && surprise(c, b.values, row) > 0 {
			for pixel, value := range p.places(row) {
				if weight*value > c.Tail.Scores[0] {
					heat[pixel] += heatOf(surpriseAt(c, weight*value))
				}
			}
		}
	}
	return heat
}

// heatOf grows slowly, so that a check that knows the very pixels decides the peak within the blur of the windows.
func heatOf(surprise float64) float32 { return float32(4 * math.Log1p(max(surprise, 0))) }

// Finding names the check that sets an image's score, and says whether it looks at places.
func (b *Batch) Finding(row int) (name string, local bool) {
	if !b.scorer.model.HasPatches() { // The checks of a table mean nothing to the eye.
		return "unusual pixels", true
	}
	c := slices.MaxFunc(b.scorer.model.Calibration.Detector.Checks, func(x, y model.Check) int {
		return cmp.Compare(surprise(&x, b.values, row), surprise(&y, b.values, row))
	})
	p, _ := b.localPart(&c)
	return c.Name, p != nil
}

// localPart returns a check's first part with its weight, if that looks at places, or nil.
func (b *Batch) localPart(c *model.Check) (imagePart, float32) {
	first := max(slices.IndexFunc(c.Weights, func(w float32) bool { return w != 0 }), 0)
	if p, ok := b.parts[first].(imagePart); ok && p.local() {
		return p, c.Weights[first]
	}
	return nil, 0
}
