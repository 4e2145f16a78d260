package figure

import (
	"bytes"
	"fmt"
	"html"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// tips draws nothing, but notes where the named points of some clouds lie.
type tips struct {
	series []Series
	radius vg.Length
	places []vg.Point
	texts  []string
}

func (t *tips) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	t.places, t.texts = nil, nil
	for _, s := range t.series {
		for i, text := range s.Tips {
			if finite(s.X[i], s.Y[i]) {
				t.places, t.texts = append(t.places, vg.Point{X: toX(s.X[i]), Y: toY(s.Y[i])}), append(t.texts, text)
			}
		}
	}
}

// write adds a clear disc with a title over each point. Browsers show it without a script.
func (t *tips) write(svg *bytes.Buffer, height vg.Length) {
	svg.WriteString(`<g fill="none" pointer-events="all">`)
	for i, at := range t.places {
		fmt.Fprintf(svg, `<circle cx="%.1f" cy="%.1f" r="%.1f"><title>%s</title></circle>`, at.X, height-at.Y, t.radius, html.EscapeString(t.texts[i]))
	}
	svg.WriteString("</g>\n")
}
