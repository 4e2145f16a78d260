package rows

import (
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
)

// Cropped cuts a window out of each image of a Source whose input is its target,
// at a random place. Beyond its edges an image continues as in a mirror.
type Cropped struct {
	Source
	Image *feature.Image
	// Height and Width are the window's, and at most the image's.
	Height, Width int
	// Reach is how far a window may stick out.
	Reach int
	// Flip turns half of the windows from left to right.
	Flip bool
	// Each, if above 1, is the number of windows for each image. They have no labels or weights.
	Each int
}

// Shape returns that of a window.
func (c Cropped) Shape() *feature.Image {
	return &feature.Image{Height: c.Height, Width: c.Width, Channels: c.Image.Channels, Max: c.Image.Max}
}

// Gather implements [Source].
func (c Cropped) Gather(dst *Batch, rows []int, draw Draw) {
	const cropStream = 1
	c.Source.Gather(dst, rows, draw)
	each, size, stream := max(c.Each, 1), c.Height*c.Width*c.Image.Channels, draw.Key.With(cropStream).Stream()
	images, known := dst.Target, dst.Known
	dst.Target = kernel.Reshape(&dst.cropped, each*len(rows), size)
	if dst.Input = dst.Target; len(known) > 0 {
		known = append(dst.spare[:0], known...)
		dst.spare = known
		kernel.Resize(&dst.Known, len(dst.cropped))
	}
	if each > 1 {
		dst.Labels, dst.Weights = dst.Labels[:0], dst.Weights[:0]
	}
	for i := range dst.Target.Rows {
		top, left := stream.IntN(c.Image.Height-c.Height+2*c.Reach+1)-c.Reach, stream.IntN(c.Image.Width-c.Width+2*c.Reach+1)-c.Reach
		flip := c.Flip && stream.IntN(2) == 1
		if c.cut(dst.Target.Row(i), images.Row(i/each), top, left, flip); len(known) > 0 {
			c.cut(dst.Known[i*size:], known[i/each*images.Cols:], top, left, flip)
		}
	}
}

func (c Cropped) cut(dst, image []float32, top, left int, flip bool) {
	channels, width := c.Image.Channels, c.Image.Width
	for y := range c.Height {
		to, from := dst[y*c.Width*channels:], image[mirrored(top+y, c.Image.Height)*width*channels:]
		for x := 0; x < c.Width; x++ {
			at := left + x
			if flip {
				at = left + c.Width - 1 - x
			} else if run := min(c.Width-x, width-at); at >= 0 && run > 0 {
				copy(to[x*channels:], from[at*channels:][:run*channels])
				x += run - 1
				continue
			}
			for k, v := range from[mirrored(at, width)*channels:][:channels] {
				to[x*channels+k] = v
			}
		}
	}
}

// mirrored folds a position into [0, length).
func mirrored(at, length int) int {
	return max(min(max(at, -1-at), 2*length-1-at, length-1), 0)
}
