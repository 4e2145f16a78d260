package rows

import (
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
)

// Obscured changes the light on each image of a Source and covers a patch of it
// (DeVries and Taylor 2017), so that a classifier cannot learn images by heart.
type Obscured struct {
	Source
	Image *feature.Image
}

// Gather implements [Source].
func (o Obscured) Gather(dst *Batch, rows []int, draw Draw) {
	// Contrast and brightness change by up to a share of themselves, and the patch has a share of each side.
	const obscureStream, light, patch = 3, 0.2, 0.3
	o.Source.Gather(dst, rows, draw)
	stream, im, ones := draw.Key.With(obscureStream).Stream(), o.Image, kernel.Resize(&dst.spare, dst.Input.Cols)
	kernel.Clamp(ones, 1, 1)
	factor := func() float32 { return float32(1 + light*(2*stream.Float64()-1)) }
	cover := func(length int) (from, to int) {
		size := int(patch * float64(length))
		from = stream.IntN(length) - size/2
		return max(from, 0), min(from+size, length)
	}
	for image := range slices.Chunk(dst.Input.Data, len(ones)) {
		mean, contrast := float32(kernel.Dot(image, ones))/float32(len(ones)), factor()
		level := mean * factor()
		kernel.Combine(image, contrast, image, level-contrast*mean, ones)
		top, bottom := cover(im.Height)
		left, right := cover(im.Width)
		for y := top; y < bottom && left < right; y++ {
			kernel.Clamp(image[(y*im.Width+left)*im.Channels:(y*im.Width+right)*im.Channels], level, level)
		}
	}
}
