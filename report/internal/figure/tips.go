package figure

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Tip is what a point shows while the pointer rests on it.
type Tip struct {
	Text string
	// JPEG is nil, or a [Shape.Thumbnail].
	JPEG []byte
}

// tips draws nothing, but notes where the named points of some clouds lie.
type tips struct {
	series []Series
	radius vg.Length
	places []vg.Point
	shown  []Tip
}

func (t *tips) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	t.places, t.shown = nil, nil
	for _, s := range t.series {
		for i, tip := range s.Tips {
			if finite(s.X[i], s.Y[i]) {
				t.places, t.shown = append(t.places, vg.Point{X: toX(s.X[i]), Y: toY(s.Y[i])}), append(t.shown, tip)
			}
		}
	}
}

// write adds a clear disc with a title over each point, and its picture above or below. Browsers show both without a script.
func (t *tips) write(svg *bytes.Buffer, height vg.Length) {
	const side, gap = 80, 6
	svg.WriteString(`<style>.tips image { display: none; pointer-events: none } .tips circle:hover + image { display: inline }</style>`)
	svg.WriteString(`<g class="tips" fill="none" pointer-events="all">`)
	for i, at := range t.places {
		y := height - at.Y
		fmt.Fprintf(svg, `<circle cx="%.1f" cy="%.1f" r="%.1f"><title>%s</title></circle>`, at.X, y, t.radius, html.EscapeString(t.shown[i].Text))
		if picture := t.shown[i].JPEG; picture != nil {
			left, top := min(max(at.X-side/2, 0), width-side), y-gap-side
			if top < 0 { // The title lies to the right of and below the pointer.
				left, top = max(at.X-gap-side, 0), y+gap
			}
			fmt.Fprintf(svg, `<image x="%.0f" y="%.0f" width="%d" height="%[3]d" href="data:image/jpeg;base64,%s"/>`, left, top, side, base64.StdEncoding.EncodeToString(picture))
		}
	}
	svg.WriteString("</g>\n")
}
