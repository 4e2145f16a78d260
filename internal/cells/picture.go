package cells

import (
	"image"
	"math"
	"slices"
)

// Size returns the number of values in one image.
func (im Image) Size() int { return im.Height * im.Width * im.Channels }

// RowImage draws one row of a grid that has a Picture. Values run from black at
// zero to white at the picture's Max or, without one, at the row's largest.
func (g *Grid) RowImage(row int) *image.RGBA {
	b, r := g.Locate(row)
	shape := g.Picture
	values := b.Row(r, make([]float64, len(g.Header)))[:shape.Size()]
	full := shape.Max
	if full <= 0 {
		full = max(slices.Max(values), 1)
	}
	im := image.NewRGBA(image.Rect(0, 0, shape.Width, shape.Height))
	for pixel := range shape.Width * shape.Height {
		for channel := range 3 {
			from := pixel * shape.Channels
			if shape.Channels >= 3 {
				from += channel
			}
			if v := values[from] / full; v > 0 {
				im.Pix[4*pixel+channel] = uint8(math.Round(255 * min(v, 1)))
			}
		}
		im.Pix[4*pixel+3] = 255
	}
	return im
}
