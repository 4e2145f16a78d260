// Package figure draws the reports' charts and image grids as SVG or PNG.
// Every figure has one width, at which its text is still legible on a phone.
// Values that are not finite are left out, and labels are always plain text.
package figure

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"io"
	"regexp"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	width       vg.Length = 400
	chartHeight vg.Length = 260
	margin      vg.Length = 6
	pngDPI                = 216
)

// A Figure is a picture that is ready to be written.
type Figure struct {
	height vg.Length
	draw   func(draw.Canvas)
	tips   *tips // or nil
}

// WriteSVG writes the figure as an SVG document.
func (f Figure) WriteSVG(w io.Writer) error {
	canvas := vgsvg.New(width, f.height+2*margin)
	f.paint(canvas)
	var svg bytes.Buffer
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	if end := bytes.LastIndex(svg.Bytes(), []byte("</svg>")); f.tips != nil {
		svg.Truncate(end)
		f.tips.write(&svg, f.height+2*margin)
		svg.WriteString("</svg>\n")
	}
	// The plotting library calls its PNG images JPEG. Labels cannot match, as their quotes are escaped.
	text := bytes.ReplaceAll(svg.Bytes(), []byte(`href="data:image/jpg;`), []byte(`href="data:image/png;`))
	_, err := w.Write(svgLabel.ReplaceAllFunc(text, withAnyFont))
	return err
}

var svgLabel = regexp.MustCompile(`style="font-family:Liberation Sans([^>]*)>([^<]*)</text>`)

// withAnyFont gives a label the width that it was laid out with, since a viewer
// may have neither its font nor Arial, which has the same metrics.
func withAnyFont(label []byte) []byte {
	parts := svgLabel.FindSubmatch(label)
	return fmt.Appendf(nil, `textLength="%.1f" lengthAdjust="spacingAndGlyphs" style="font-family:Liberation Sans,Arial,sans-serif%s>%s</text>`,
		textWidth(html.UnescapeString(string(parts[2]))), parts[1], parts[2])
}

// WritePNG writes the figure as a PNG image that is fine enough to print.
func (f Figure) WritePNG(w io.Writer) error {
	canvas := vgimg.NewWith(vgimg.UseWH(width, f.height+2*margin), vgimg.UseDPI(pngDPI))
	f.paint(canvas)
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

func (f Figure) paint(target vg.CanvasSizer) {
	c := draw.New(target)
	c.SetColor(color.White)
	c.Fill(c.Path())
	f.draw(draw.Crop(c, margin, -margin, margin, -margin))
}
