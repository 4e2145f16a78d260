package terminal

import (
	"fmt"
	"image"
	"image/color"
	"io"
	"os"
	"runtime"
	"strings"

	"golang.org/x/image/draw"
)

const (
	// largestSide is the most pixels shown along a side of one picture.
	largestSide = 32
	pairGap     = "   "
	// shades runs from no ink to full ink, for where there is no colour.
	shades = " .:-=+*#%@"
)

// Pairs draws each left picture beside its right one, with as many pairs in a
// band as the width of w allows, in at most the given number of bands. All
// pictures have one size. A terminal gets colour; elsewhere they are text.
func Pairs(w io.Writer, left, right []image.Image, bands int) error {
	if len(left) == 0 {
		return nil
	}
	out, render := w, shader(left[0])
	if s := screen(w); s != nil && wantsColour() {
		out, render = s.file, colouredLines
	}
	side := min(largestSide, max(1, (Width(w)-1)/2))
	pairWidth := 2*shrink(left[0], side).Bounds().Dx() + 1
	perBand := max(1, (Width(w)+len(pairGap))/(pairWidth+len(pairGap)))

	var text strings.Builder
	for first := 0; first < min(len(left), bands*perBand); first += perBand {
		var band []string
		for i := first; i < min(first+perBand, len(left)); i++ {
			band = beside(band, pairGap, beside(render(shrink(left[i], side)), " ", render(shrink(right[i], side))))
		}
		text.WriteString("\n")
		for _, line := range band {
			text.WriteString(strings.TrimRight(line, " ") + "\n")
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// wantsColour leaves out the old Windows console, which would print the escape sequences.
func wantsColour() bool {
	return os.Getenv("NO_COLOR") == "" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
}

func beside(left []string, gap string, right []string) []string {
	if left == nil {
		return right
	}
	for i := range left {
		left[i] += gap + right[i]
	}
	return left
}

func shrink(picture image.Image, side int) image.Image {
	size := picture.Bounds().Size()
	longest := max(size.X, size.Y)
	if longest <= side {
		return picture
	}
	small := image.NewRGBA(image.Rect(0, 0, max(1, size.X*side/longest), max(1, size.Y*side/longest)))
	draw.BiLinear.Scale(small, small.Bounds(), picture, picture.Bounds(), draw.Src, nil)
	return small
}

// cellLines gives each character cell two pixels, one above the other, since a
// cell is about twice as tall as it is wide.
func cellLines(picture image.Image, end string, cell func(upper, lower color.Color) string) []string {
	bounds := picture.Bounds()
	var lines []string
	for y := bounds.Min.Y; y < bounds.Max.Y; y += 2 {
		var line strings.Builder
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			line.WriteString(cell(picture.At(x, y), picture.At(x, min(y+1, bounds.Max.Y-1))))
		}
		lines = append(lines, line.String()+end)
	}
	return lines
}

func colouredLines(picture image.Image) []string {
	return cellLines(picture, "\x1b[0m", func(upper, lower color.Color) string {
		return fmt.Sprintf("\x1b[38;5;%d;48;5;%dm▀", paletteIndex(upper), paletteIndex(lower))
	})
}

// shader draws in characters. The background, which a sample's corners show, stays blank if it is white or black.
func shader(sample image.Image) func(image.Image) []string {
	b := sample.Bounds()
	white := min(grey(sample.At(b.Min.X, b.Min.Y)), grey(sample.At(b.Max.X-1, b.Max.Y-1))) > 224
	return func(picture image.Image) []string {
		return cellLines(picture, "", func(upper, lower color.Color) string {
			level := (grey(upper) + grey(lower)) * len(shades) / 512
			if white {
				level = len(shades) - 1 - level
			}
			return shades[level : level+1]
		})
	}
}

func grey(c color.Color) int {
	return int(color.GrayModel.Convert(c).(color.Gray).Y)
}

// paletteIndex picks from the 256 colours that every common terminal has: a
// cube of six levels a channel from 16, and 24 greys from 232.
func paletteIndex(c color.Color) int {
	r, g, b, _ := c.RGBA()
	if max(r, g, b)-min(r, g, b) < 16<<8 {
		return 232 + grey(c)*24/256
	}
	level := func(channel uint32) int { return max(0, (int(channel>>8)-35)/40) }
	return 16 + 36*level(r) + 6*level(g) + level(b)
}
