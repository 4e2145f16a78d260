package figure

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
)

// Histograms draws the counts Y of each series between edges, one over the other, on a
// logarithmic scale so that a single row shows, with a named vertical line at mark.
func Histograms(x Axis, edges []float64, series []Series, markName string, mark float64) Figure {
	const floor = 0.5
	var layers []plot.Plotter
	var keys []key
	top := 5.0
	for _, s := range series {
		bars := &plotter.Polygon{Color: colorOf(s.Style)}
		for i, count := range s.Y {
			if count > 0 {
				bars.XYs, top = append(bars.XYs, rectangle(edges[i], floor, edges[i+1], count)), max(top, count)
			}
		}
		if layers = append(layers, bars); len(series) > 1 {
			bars.Color = faded(colorOf(s.Style), 0x98)
			keys = append(keys, key{s.Name, []plot.Thumbnailer{bars}})
		}
	}
	if finite(mark) {
		line := &plotter.Line{XYs: plotter.XYs{{X: mark, Y: floor}, {X: mark, Y: top}}, LineStyle: lineOf(1)}
		line.Color = ink
		layers, keys = append(layers, line), append(keys, key{markName, []plot.Thumbnailer{line}})
	}
	p := newPlot(x, Axis{Label: "rows", LogFrom: 5}, layers...)
	p.Y.Min = 0.6 // hides the floor, which is no count
	return withLegend(p, chartHeight, keys)
}
