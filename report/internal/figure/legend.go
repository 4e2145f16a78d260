package figure

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A key explains one series.
type key struct {
	name    string
	samples []plot.Thumbnailer
}

// withLegend lays keys out in rows below the plot, where they cover no data.
func withLegend(p *plot.Plot, height vg.Length, keys []key) Figure {
	const gap, room = 4, width - 2*margin
	sampleWidth := vg.Length(10)
	if len(keys) > 0 {
		if _, line := keys[0].samples[0].(*plotter.Line); line {
			sampleWidth = 24 // room for its dashes
		}
	}
	corners := make([]vg.Point, len(keys)) // from the legend's top left
	var x, legendHeight vg.Length = room, 0
	for i := range keys {
		keys[i].name = fit(keys[i].name, room-sampleWidth-gap)
		keyWidth := sampleWidth + gap + textWidth(keys[i].name)
		if x+keyWidth > room {
			x, legendHeight = 0, legendHeight+lineHeight
		}
		corners[i] = vg.Point{X: x, Y: -legendHeight}
		x += keyWidth + 3*gap
	}
	style := textStyle()
	style.YAlign = text.YCenter
	return Figure{height: height + legendHeight, draw: func(c draw.Canvas) {
		p.Draw(draw.Crop(c, 0, 0, legendHeight+gap, 0))
		for i, k := range keys {
			corner := c.Min.Add(corners[i]).Add(vg.Point{Y: legendHeight})
			box := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{
				Min: corner.Add(vg.Point{Y: 3}), Max: corner.Add(vg.Point{X: sampleWidth, Y: lineHeight - 3}),
			}}
			for _, sample := range k.samples {
				sample.Thumbnail(&box)
			}
			c.FillText(style, vg.Point{X: box.Max.X + gap, Y: box.Center().Y + 1}, k.name)
		}
	}}
}
