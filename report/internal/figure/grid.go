package figure

import (
	"image"
	"image/color"

	xdraw "golang.org/x/image/draw"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Shape is the size of images whose values run by row, then column, then channel.
type Shape struct{ Width, Height, Channels int }

// A Strip is a labelled row of images, with values from 0 (black) to 1 (white).
type Strip struct {
	Label  string
	Images [][]float32
}

// Grid draws strips below one another.
func Grid(shape Shape, strips []Strip) Figure {
	const gap, largestCell = 4, 72
	columns, labelWidth := 1, vg.Length(0)
	labels := make([]string, len(strips))
	for i, strip := range strips {
		columns, labels[i] = max(columns, len(strip.Images)), fit(strip.Label, 0.3*width)
		if labels[i] != "" {
			labelWidth = max(labelWidth, textWidth(labels[i])+2*gap)
		}
	}
	largest := vg.Length(largestCell)
	if columns == 1 && len(strips) == 1 {
		largest *= 2
	}
	cellWidth := min((width-2*margin-labelWidth)/vg.Length(columns)-gap, largest)
	cell := vg.Point{X: cellWidth, Y: cellWidth * vg.Length(shape.Height) / vg.Length(shape.Width)}
	if cell.Y > 2*largest {
		cell = cell.Scale(2 * largest / cell.Y)
	}
	pitch := max(cell.Y+gap, lineHeight)
	style := textStyle()
	style.YAlign = text.YCenter

	return Figure{height: pitch * vg.Length(len(strips)), draw: func(c draw.Canvas) {
		for i, strip := range strips {
			middle := c.Max.Y - (vg.Length(i)+0.5)*pitch
			c.FillText(style, vg.Point{X: c.Min.X, Y: middle}, labels[i])
			// White gaps would run into the images' bright parts.
			frame := vg.Rectangle{Min: vg.Point{X: c.Min.X + labelWidth - gap/2, Y: middle - (cell.Y+gap)/2}}
			frame.Max = frame.Min.Add(vg.Point{X: vg.Length(len(strip.Images)) * (cell.X + gap), Y: cell.Y + gap + 0.5}) // overlaps the last, or a seam shows
			c.SetColor(ink)
			c.Fill(frame.Path())
			for j, values := range strip.Images {
				corner := vg.Point{X: c.Min.X + labelWidth + vg.Length(j)*(cell.X+gap), Y: middle - cell.Y/2}
				c.DrawImage(vg.Rectangle{Min: corner, Max: corner.Add(cell)}, shape.resized(shape.image(values)))
			}
		}
	}}
}

func (s Shape) image(values []float32) image.Image {
	picture := image.NewRGBA(image.Rect(0, 0, s.Width, s.Height))
	for i := range min(s.Width*s.Height, len(values)/s.Channels) {
		pixel := values[i*s.Channels:]
		shade := color.RGBA{level(pixel[0]), level(pixel[0]), level(pixel[0]), 0xff}
		if s.Channels >= 3 {
			shade.G, shade.B = level(pixel[1]), level(pixel[2])
		}
		picture.SetRGBA(i%s.Width, i/s.Width, shade)
	}
	return picture
}

func level(value float32) uint8 {
	if !(value > 0) { // also NaN
		return 0
	}
	return uint8(min(value, 1)*255 + 0.5)
}

// resized enlarges a small image, so that viewers do not blur its pixels, and
// shrinks a large one, so that photographs do not swell the page.
func (s Shape) resized(picture image.Image) image.Image {
	const sharp, largest = 128, 64
	side := max(s.Width, s.Height)
	size, scaler := image.Pt(s.Width, s.Height).Mul(sharp/side), xdraw.Scaler(xdraw.NearestNeighbor)
	if side > largest {
		size, scaler = image.Pt(max(1, s.Width*largest/side), max(1, s.Height*largest/side)), xdraw.BiLinear
	}
	resized := image.NewRGBA(image.Rectangle{Max: size})
	scaler.Scale(resized, resized.Rect, picture, picture.Bounds(), xdraw.Src, nil)
	return resized
}
