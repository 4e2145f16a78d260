package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Series is a named set of points.
type Series struct {
	Name string
	// Style picks the colour, dashes and shape, so that a name can look the same in every figure.
	Style     int
	X, Y      []float64
	Low, High []float64 // a band around a line, if set
	// Tips, if set, has one for each point of a cloud.
	Tips []Tip
}

// Lines draws each series as a line. Short ones get a mark on every point.
func Lines(x, y Axis, series []Series) Figure {
	const mostMarks = 15
	var bands, lines []plot.Plotter
	var keys []key
	for _, s := range series {
		points := finitePoints(s.X, s.Y)
		if len(points) == 0 {
			continue
		}
		if low, high := finitePoints(s.X, s.Low), finitePoints(s.X, s.High); len(low) > 1 && len(high) > 1 {
			slices.Reverse(high)
			bands = append(bands, &plotter.Polygon{XYs: []plotter.XYs{append(low, high...)}, Color: faded(colorOf(s.Style), 0x30)})
		}
		line := &plotter.Line{XYs: points, LineStyle: lineOf(s.Style)}
		k := key{s.Name, []plot.Thumbnailer{line}}
		lines = append(lines, line)
		if len(points) <= mostMarks {
			marks := &plotter.Scatter{XYs: points, GlyphStyle: glyphOf(s.Style, 3)}
			lines, k.samples = append(lines, marks), append(k.samples, marks)
		}
		if s.Name != "" {
			keys = append(keys, k)
		}
	}
	return withLegend(newPlot(x, y, append(bands, lines...)...), chartHeight, keys)
}

// Scatter draws each series as a cloud of points.
func Scatter(x, y Axis, series []Series) Figure {
	total := 0
	for _, s := range series {
		total += len(s.X)
	}
	radius := vg.Length(min(3, max(1.4, 70/math.Sqrt(float64(total)))))
	var clouds []plot.Plotter
	var keys []key
	for _, s := range series {
		style := glyphOf(s.Style, radius)
		style.Color = faded(colorOf(s.Style), 0xc0)
		clouds = append(clouds, &plotter.Scatter{XYs: finitePoints(s.X, s.Y), GlyphStyle: style})
		if s.Name != "" {
			keys = append(keys, key{s.Name, []plot.Thumbnailer{&plotter.Scatter{GlyphStyle: glyphOf(s.Style, 4)}}})
		}
	}
	if len(series) > len(shapes) && !slices.ContainsFunc(series, func(s Series) bool { return textWidth(s.Name) > 1.5*fontSize }) {
		clouds = append(clouds, tags(series))
	}
	hover := &tips{series: series, radius: radius + 1}
	f := withLegend(newPlot(x, y, append(clouds, hover)...), 1.25*chartHeight, keys)
	f.tips = hover
	return f
}

// tags writes short names in the middle of their clouds, where there are too
// many to tell by shape.
type tags []Series

func (t tags) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	style := textStyle()
	style.XAlign, style.YAlign = text.XCenter, text.YCenter
	for _, s := range t {
		points, name := finitePoints(s.X, s.Y), fit(s.Name, width)
		if half := (vg.Point{X: textWidth(name)/2 + 2, Y: fontSize/2 + 1}); len(points) > 0 {
			middle := vg.Point{X: toX(median(plotter.XValues{XYer: points})), Y: toY(median(plotter.YValues{XYer: points}))}
			c.SetColor(color.NRGBA{0xff, 0xff, 0xff, 0xd8})
			c.Fill(vg.Rectangle{Min: middle.Sub(half), Max: middle.Add(half)}.Path())
			c.FillText(style, middle.Add(vg.Point{Y: 1}), name)
		}
	}
}

func median(finite plotter.Valuer) float64 {
	values, _ := plotter.CopyValues(finite) // it fails on none, or on values that are not finite
	slices.Sort(values)
	return values[len(values)/2]
}

// Boxes draws the X of each series as a box plot, with a dot for every value.
func Boxes(x Axis, series []Series) Figure {
	var layers []plot.Plotter
	names := make([]string, len(series))
	for i, s := range series {
		row := len(series) - 1 - i
		names[row] = s.Name
		dots := finitePoints(s.X, slices.Repeat([]float64{float64(row)}, len(s.X)))
		if box, err := plotter.NewBoxPlot(14, float64(row), plotter.XValues{XYer: dots}); err == nil {
			box.Horizontal, box.FillColor, box.GlyphStyle.Radius = true, faded(colorOf(s.Style), 0x50), 0
			box.BoxStyle.Width, box.MedianStyle.Width, box.WhiskerStyle.Dashes = 0.7, 1.6, nil
			layers = append(layers, box)
		}
		layers = append(layers, &plotter.Scatter{XYs: dots, GlyphStyle: draw.GlyphStyle{
			Color: colorOf(s.Style), Radius: 2, Shape: draw.CircleGlyph{},
		}})
	}
	return withLegend(newPlot(x, Axis{Names: names}, layers...), 44+24*vg.Length(len(series)), nil)
}

// Bars draws a horizontal bar for each name, the first on top.
func Bars(x Axis, names []string, values []float64) Figure {
	bars := &plotter.Polygon{Color: colorOf(0)}
	for i, value := range values {
		if row := float64(len(values) - 1 - i); finite(value) {
			bars.XYs = append(bars.XYs, rectangle(0, row-0.36, value, row+0.36))
		}
	}
	names = slices.Clone(names)
	slices.Reverse(names)
	return withLegend(newPlot(x, Axis{Names: names}, bars), 44+lineHeight*vg.Length(len(names)), nil)
}

func rectangle(x0, y0, x1, y1 float64) plotter.XYs {
	return plotter.XYs{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}}
}
