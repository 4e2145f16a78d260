package figure

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"

	xdraw "golang.org/x/image/draw"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Shape is the size of images whose values run by row, then column, then channel.
type Shape struct{ Width, Height, Channels int }

// largeSide is the width from which images are drawn larger, and fewer side by side.
const largeSide = 65

// Columns returns how many images suit a strip.
func (s Shape) Columns() int {
	switch {
	case s.Width < largeSide:
		return 8
	case s.Width > 3*s.Height:
		return 2
	}
	return 4
}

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
	if shape.Width >= largeSide || columns == 1 && len(strips) == 1 {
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
	const largest = 128
	if side := max(s.Width, s.Height); side <= largest {
		return s.scaled(picture, side*(largest/side), xdraw.NearestNeighbor)
	}
	return s.scaled(picture, largest*4/s.Columns(), xdraw.BiLinear)
}

// scaled gives a picture's longer side a length.
func (s Shape) scaled(picture image.Image, length int, scaler xdraw.Scaler) image.Image {
	side := max(s.Width, s.Height)
	resized := image.NewRGBA(image.Rect(0, 0, max(1, s.Width*length/side), max(1, s.Height*length/side)))
	scaler.Scale(resized, resized.Rect, picture, picture.Bounds(), xdraw.Src, nil)
	return resized
}

// Thumbnail returns an image as a JPEG file of a kilobyte or two.
func (s Shape) Thumbnail(values []float32) []byte {
	const largest = 56
	picture, file := s.image(values), new(bytes.Buffer)
	if max(s.Width, s.Height) > largest {
		picture = s.scaled(picture, largest, xdraw.BiLinear)
	}
	_ = jpeg.Encode(file, picture, &jpeg.Options{Quality: 85}) // A buffer takes any write.
	return file.Bytes()
}
