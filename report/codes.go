package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/report/internal/figure"
)

func (r *Model) codesSection() (section, error) {
	codeMap, err := r.codeMap()
	s := section{Title: "Codes", Pictures: []picture{codeMap}}
	if shape, ok := r.shape(); ok {
		s.Pictures = append(s.Pictures, r.filters(shape)...)
	}
	return s, err
}

func (r *Model) codeMap() (picture, error) {
	points := r.sample.items()
	codes := kernel.NewMatrix(len(points), r.about.Code)
	for i, point := range points {
		copy(codes.Row(i), point.code)
	}
	p := picture{Title: "Map of the codes"}
	x, y := figure.Axis{Label: "code 1"}, figure.Axis{Label: "code 2"}
	if codes.Cols > 2 {
		axes, err := pca.Fit(context.Background(), nil, codes, 2)
		if err != nil {
			return p, fmt.Errorf("mapping the codes: %w", err)
		}
		plane := kernel.NewMatrix(codes.Rows, 2)
		axes.Encode(nil, plane, codes)
		if axes.TotalVariance > 0 {
			p.Note = fmt.Sprintf("The plane holds %s of the variance of the %s numbers in a code. ",
				percent((axes.Variances[0]+axes.Variances[1])/axes.TotalVariance), cells.Thousands(codes.Cols))
		}
		codes, x.Label, y.Label = plane, "first principal component", "second principal component"
	} else if codes.Cols == 1 {
		y = figure.Axis{Names: []string{""}}
		p.Note = "The code is one number; the points are spread upwards only to part them. "
	}
	if column := cmp.Or(append([]string{r.options.Label}, r.model.Schema().Names(feature.Label)...)...); column != "" && labelled(points) {
		p.Note += fmt.Sprintf("Coloured by the column %q. ", clip(column))
	}
	if points[0].tip.JPEG != nil {
		p.Note += "Point at a dot to see its image. "
	}
	if len(points) < r.rows {
		p.Note += fmt.Sprintf("A random %s of the %s rows. ", cells.Thousands(len(points)), cells.Thousands(r.rows))
	}
	if points, codes = withoutFarPoints(points, codes); len(points) < len(r.sample.entries) {
		p.Note += fmt.Sprintf("Points too far out to draw: %d.", len(r.sample.entries)-len(points))
	}
	p.Figure = figure.Scatter(x, y, clouds(points, codes))
	return p, nil
}

// withoutFarPoints drops the few points that would squeeze the rest into a
// corner: those further from the middle 99% than that is wide.
func withoutFarPoints(points []mapPoint, plane kernel.Matrix) ([]mapPoint, kernel.Matrix) {
	far := make([]bool, plane.Rows)
	for axis := range plane.Cols {
		values := make([]float32, plane.Rows)
		for i := range values {
			values[i] = plane.At(i, axis)
		}
		sorted, tail := slices.Sorted(slices.Values(values)), plane.Rows/200
		low, high := sorted[tail], sorted[plane.Rows-1-tail]
		for i, value := range values {
			far[i] = far[i] || low < high && (value < 2*low-high || value > 2*high-low)
		}
	}
	var kept []mapPoint
	var values []float32
	for i, point := range points {
		if !far[i] {
			kept, values = append(kept, point), append(values, plane.Row(i)...)
		}
	}
	return kept, kernel.View(values, len(kept), plane.Cols)
}

func labelled(points []mapPoint) bool {
	return slices.ContainsFunc(points, func(p mapPoint) bool { return p.label != "" })
}

// clouds parts the points by label, or without labels by whether they are flagged.
func clouds(points []mapPoint, plane kernel.Matrix) []figure.Series {
	const mostClouds = 11
	byLabel, index := labelled(points), map[string]int{}
	var series []figure.Series
	for i, point := range points {
		name := cmp.Or(point.label, "no label")
		if !byLabel {
			name = map[bool]string{false: "usual", true: "flagged"}[point.flagged]
		}
		if _, ok := index[name]; !ok {
			index[name], series = len(series), append(series, figure.Series{Name: name})
		}
		s, y := &series[index[name]], 0.8*(float64(i)/float64(len(points))-0.5)
		if plane.Cols > 1 {
			y = float64(plane.At(i, 1))
		}
		s.X, s.Y, s.Tips = append(s.X, float64(plane.At(i, 0))), append(s.Y, y), append(s.Tips, point.tip)
	}
	// Small clouds come last, and so lie on top.
	slices.SortStableFunc(series, func(a, b figure.Series) int { return len(b.X) - len(a.X) })
	if len(series) > mostClouds {
		rest := figure.Series{Name: fmt.Sprintf("%s other labels", cells.Thousands(len(series)-mostClouds+1))}
		for _, s := range series[mostClouds-1:] {
			rest.X, rest.Y, rest.Tips = append(rest.X, s.X...), append(rest.Y, s.Y...), append(rest.Tips, s.Tips...)
		}
		series = append([]figure.Series{rest}, series[:mostClouds-1]...)
	} else if len(series) > 2 {
		slices.SortFunc(series, func(a, b figure.Series) int { return cmp.Compare(a.Name, b.Name) })
	}
	for i := range series {
		series[i].Style = i
	}
	return series
}

// filters draws the weights of the first layer's strongest units, or the components of PCA. It leaves out those that look like noise.
func (r *Model) filters(shape figure.Shape) []picture {
	const mostStrips = 5
	net := r.runner().Networks()[0]
	param, what := net.Layers[0].Param(network.Weight), "the first layer's %s units"
	if code := &net.Layers[net.CodeLayer]; r.isLinear() {
		param, what = cmp.Or(code.Param(network.Bypass), code.Param(network.Weight)), "the code's %s values"
	} else if c, ok := net.Layers[0].Operation.(network.Convolution); ok {
		shape.Width, shape.Height = c.Size, c.Size
	}
	if param == nil || param.Shape[0] != shape.Width*shape.Height*shape.Channels {
		return nil
	}
	weights := param.Matrix(r.runner().Model().Members[0].Parameters)
	units := kernel.NewMatrix(weights.Cols, weights.Rows)
	kernel.Copy(units, weights.T())
	strongest := shortlist[[]float32]{size: mostStrips * shape.Columns()}
	for i := range units.Rows {
		if hasPattern(units.Row(i), shape) {
			strongest.entries = append(strongest.entries, entry[[]float32]{kernel.Dot(units.Row(i), units.Row(i)), units.Row(i)})
		}
	}
	if len(strongest.entries) <= units.Rows/20 { // So few may be chance.
		return nil
	}
	strongest.trim()
	var strips []figure.Strip
	for images := range slices.Chunk(strongest.items(), shape.Columns()) {
		for _, unit := range images {
			reach := max(slices.Max(unit), -slices.Min(unit), 1e-30)
			for i, w := range unit {
				unit[i] = 0.5 + 0.5*w/reach
			}
		}
		strips = append(strips, figure.Strip{Images: images})
	}
	return []picture{{
		Title: "Learnt filters", Figure: figure.Grid(shape, strips),
		Note: fmt.Sprintf("The weights of the strongest %d that show a pattern, of "+what+". Grey is zero, and lighter is positive.",
			len(strongest.entries), cells.Thousands(units.Rows)),
	}}
}

// hasPattern reports whether neighbouring weights are alike, across or down, by more than chance.
func hasPattern(weights []float32, shape figure.Shape) bool {
	likeness := func(step int) float64 { return kernel.Dot(weights[step:], weights[:len(weights)-step]) }
	least := max(0.3, 2.4/float64(max(shape.Width, shape.Height))) // A few pixels must be much alike before the eye sees it.
	return max(likeness(shape.Channels), likeness(shape.Width*shape.Channels)) > least*kernel.Dot(weights, weights)
}
