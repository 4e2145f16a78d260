package report

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/evoae/evoae/report/internal/figure"
	"github.com/evoae/evoae/study"
)

const curvesNote = "A line is the median run, and its band spans the best and the worst. The mean row and PCA are levels. " +
	"An evaluation is one pass over the training rows, or over a batch of them; a pass that also finds a gradient costs more, which the time shows."

// curvePictures draws a group's training loss against evaluations and against
// time. Different losses cannot share an axis, so each gets its own pair.
func curvePictures(group []study.Variant, errorMetric string, styles styles) []picture {
	const mostLines = 8 // beyond it, variants that lost their sweep are left out
	variants := slices.DeleteFunc(slices.Clone(group), func(v study.Variant) bool { return len(curvesOf(v)) == 0 })
	if len(variants) > mostLines {
		variants = slices.DeleteFunc(variants, func(v study.Variant) bool { return !v.Compared })
	}
	var pictures []picture
	for _, alike := range groupBy(variants, func(v study.Variant) string { return v.Loss }) {
		// The training error of a baseline without a curve fits the axis only of the same loss.
		levels := slices.DeleteFunc(slices.Clone(group), func(v study.Variant) bool {
			return !v.Deterministic || len(v.Finished()) == 0 || alike[0].Loss != errorMetric
		})
		pictures = append(pictures,
			curvePicture(alike, levels, "evaluations", func(p study.Point) float64 { return p.Evaluations }, styles),
			curvePicture(alike, levels, "seconds", func(p study.Point) float64 { return p.Seconds }, styles))
	}
	return pictures
}

func curvesOf(v study.Variant) (curves [][]study.Point) {
	for _, run := range v.Runs {
		if len(run.Curve) > 0 {
			curves = append(curves, run.Curve)
		}
	}
	return curves
}

func curvePicture(variants, levels []study.Variant, unit string, position func(study.Point) float64, styles styles) picture {
	var series []figure.Series
	var ends []float64
	note := ""
	for _, v := range variants {
		curves := curvesOf(v)
		s := band(curves, position)
		s.Name, s.Style = v.Name, styles.of(v.Name)
		series, ends = append(series, s), append(ends, s.X[len(s.X)-1])
		if curves[0][len(curves[0])-1].Layer > 0 {
			note = "In a layer-wise run the loss is that of the layer in training, so it jumps where the next begins."
		}
	}
	span := []float64{slices.MinFunc(series, func(a, b figure.Series) int { return cmp.Compare(a.X[0], b.X[0]) }).X[0], slices.Max(ends)}
	for _, v := range levels {
		if level := v.Summaries[study.TrainError].Mean; note == "" {
			series = append(series, figure.Series{Name: v.Name, Style: styles.of(v.Name), X: span, Y: []float64{level, level}})
		}
	}
	x := figure.Axis{Label: unit}
	if slices.Max(ends) > 10*slices.Min(ends) { // a linear axis would hide the short runs
		x.LogFrom = 10
	}
	loss := cmp.Or(variants[0].Loss, "loss")
	return picture{
		Name:   inGroup("curves "+loss+" "+unit, variants[0].Group),
		Title:  inGroup("Training "+loss+" against "+unit, variants[0].Group),
		Note:   note,
		Figure: figure.Lines(x, figure.Axis{Label: "training " + loss, LogFrom: 8}, series),
	}
}

// band returns the median, best and worst of curves, from where all have begun
// to where the last ends. A run that has ended keeps its last loss.
func band(curves [][]study.Point, position func(study.Point) float64) figure.Series {
	var first, last float64
	for _, curve := range curves {
		begun := min(len(curve)-1, sort.Search(len(curve), func(i int) bool { return position(curve[i]) > 0 }))
		first, last = max(first, position(curve[begun])), max(last, position(curve[len(curve)-1]))
	}
	s := figure.Series{X: positions(first, last)}
	losses := make([]float64, len(curves))
	for _, x := range s.X {
		for i, curve := range curves {
			losses[i] = lossAt(curve, position, x)
		}
		slices.Sort(losses)
		n := len(losses)
		s.Y, s.Low, s.High = append(s.Y, (losses[(n-1)/2]+losses[n/2])/2), append(s.Low, losses[0]), append(s.High, losses[n-1])
	}
	return s
}

// positions are dense enough for a linear axis and for a logarithmic one.
func positions(first, last float64) []float64 {
	const steps = 80
	xs := []float64{first, last}
	for i := 1.0; i < steps && 0 < first && first < last; i++ {
		xs = append(xs, first+(last-first)*i/steps, first*math.Pow(last/first, i/steps))
	}
	slices.Sort(xs)
	return slices.Compact(xs)
}

// lossAt interpolates between the points of a curve.
func lossAt(curve []study.Point, position func(study.Point) float64, x float64) float64 {
	i := sort.Search(len(curve), func(i int) bool { return position(curve[i]) > x })
	if i == 0 || i == len(curve) || curve[i].Layer != curve[i-1].Layer {
		return curve[max(i-1, 0)].Loss
	}
	before, after := curve[i-1], curve[i]
	return before.Loss + (after.Loss-before.Loss)*(x-position(before))/(position(after)-position(before))
}
