package figure

import (
	"image/color"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	fontSize   vg.Length = 12
	lineHeight vg.Length = 17
)

var (
	ink  = color.NRGBA{0x22, 0x22, 0x22, 0xff}
	rule = color.NRGBA{0xe4, 0xe4, 0xe4, 0xff}

	// palette is Okabe and Ito's, which stays distinct under colour blindness,
	// with grey for the yellow that is too faint on white. Three of Tol's muted
	// colours follow, so that ten classes each get their own.
	palette = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
		{0x00, 0x00, 0x00, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x99, 0x99, 0x99, 0xff},
		{0x88, 0x22, 0x55, 0xff}, {0xdd, 0xcc, 0x77, 0xff}, {0x33, 0x22, 0x88, 0xff},
	}

	// Series differ in dashes or shape too, so that none depends on colour alone.
	dashes = [][]vg.Length{nil, {7, 3}, {2, 2}, {7, 2, 2, 2}, {12, 3}}
	shapes = []draw.GlyphDrawer{
		draw.CircleGlyph{},
		polygonGlyph{{Y: 1.3}, {X: 1.2, Y: -0.9}, {X: -1.2, Y: -0.9}},
		draw.BoxGlyph{},
		polygonGlyph{{Y: 1.3}, {X: 1.1}, {Y: -1.3}, {X: -1.1}},
		polygonGlyph{{Y: -1.3}, {X: 1.2, Y: 0.9}, {X: -1.2, Y: 0.9}},
	}
)

// A polygonGlyph is a filled shape, with corners in radii from its centre.
type polygonGlyph []vg.Point

func (g polygonGlyph) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, centre vg.Point) {
	corners := make([]vg.Point, len(g))
	for i, corner := range g {
		corners[i] = centre.Add(corner.Scale(style.Radius))
	}
	c.FillPolygon(style.Color, corners)
}

func colorOf(series int) color.NRGBA { return palette[series%len(palette)] }

func faded(c color.NRGBA, alpha uint8) color.NRGBA {
	c.A = alpha
	return c
}

func lineOf(series int) draw.LineStyle {
	return draw.LineStyle{Color: colorOf(series), Width: 1.6, Dashes: dashes[series%len(dashes)]}
}

func glyphOf(series int, radius vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: colorOf(series), Radius: radius, Shape: shapes[series%len(shapes)]}
}

func textStyle() text.Style {
	return text.Style{
		Color:   ink,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: fontSize},
		Handler: plot.DefaultTextHandler,
	}
}

// fit makes label one printable line no wider than limit. It cuts the middle,
// since similar names tend to differ at one end.
func fit(label string, limit vg.Length) string {
	runes := []rune(strings.Map(Printable, label))
	if textWidth(string(runes[:min(len(runes), maxLabelRunes)])) <= limit && len(runes) <= maxLabelRunes {
		return string(runes)
	}
	for keep := min(len(runes), maxLabelRunes) - 1; keep > 0; keep-- {
		cut := string(runes[:keep-keep/2]) + "…" + string(runes[len(runes)-keep/2:])
		if textWidth(cut) <= limit {
			return cut
		}
	}
	return "…"
}

const maxLabelRunes = 100

// Printable returns a space for what XML forbids, or would break or reorder a line.
func Printable(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return ' '
}

func textWidth(line string) vg.Length { return textStyle().Width(line) }
