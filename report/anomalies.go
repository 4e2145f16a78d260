package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/report/internal/figure"
)

// scoreGroups holds the scores by label, or all under "" once there are too many labels to draw.
type scoreGroups struct {
	byName map[string][]float32
	merged bool
}

func (g *scoreGroups) add(name string, score float32) {
	const mostGroups = 4
	if g.byName == nil {
		g.byName = map[string][]float32{}
	}
	if g.merged {
		name = ""
	}
	if g.byName[name] = append(g.byName[name], score); len(g.byName) > mostGroups {
		g.byName, g.merged = map[string][]float32{"": slices.Concat(slices.Collect(maps.Values(g.byName))...)}, true
	}
}

func (r *Model) anomalySection() section {
	s := section{Title: "Unusual rows"}
	if r.about.Calibration == nil {
		return s
	}
	s.Pictures = r.scorePictures()
	if shape, images := r.shape(); images {
		s.Pictures = append(s.Pictures, picture{
			Title: "The most unusual images", Note: "In the order of the table. A heat map is brighter where its image stands out.",
			Figure: r.comparison(shape, r.unusual.items(), version{"heat map", func(row shownRow) []float32 { return heatImage(row.score.HeatMap, shape.Channels) }}),
		})
	}
	s.Tables = []table{r.unusualTable()}
	return s
}

func (r *Model) scorePictures() []picture {
	pictures := []picture{r.scoreHistogram()}
	if r.evaluator != nil {
		if e, err := r.evaluator.Result(); err == nil && e.Detection != nil {
			pictures = append(pictures, rateCurve(e.Rates))
		}
	}
	return pictures
}

func (r *Model) scoreHistogram() picture {
	const bins, logFrom = 60, 30
	groups, low, high := r.scores.byName, r.threshold, r.threshold
	for _, scores := range groups {
		low, high = min(low, float64(slices.Min(scores))), max(high, float64(slices.Max(scores)))
	}
	axis := figure.Axis{Label: "score"}
	forth, back := func(x float64) float64 { return x }, func(x float64) float64 { return x }
	if r.threshold > 0 && high > 10*r.threshold { // a few far scores would crowd the rest into one bar
		low = min(max(low, r.threshold/1000), high/logFrom)
		axis.LogFrom, forth, back = 10, math.Log, math.Exp
	}
	if high <= low {
		high = low + 1
	}
	start, step := forth(low), (forth(high)-forth(low))/bins
	edges := make([]float64, bins+1)
	for i := range edges {
		edges[i] = back(start + float64(i)*step)
	}
	var series []figure.Series
	// The largest group comes first, so that it hides none.
	for i, name := range slices.SortedFunc(maps.Keys(groups), func(a, b string) int { return cmp.Or(len(groups[b])-len(groups[a]), cmp.Compare(a, b)) }) {
		counts := make([]float64, bins)
		for _, score := range groups[name] {
			bin, _ := slices.BinarySearch(edges[1:bins], float64(score))
			counts[bin]++
		}
		series = append(series, figure.Series{Name: cmp.Or(clip(name), "no label"), Style: i, Y: counts})
	}
	return picture{
		Title: "Anomaly scores", Note: "Rows from the threshold up are flagged.",
		Figure: figure.Histograms(axis, edges, series, "threshold, "+number(r.threshold), r.threshold),
	}
}

func rateCurve(points []evoae.OperatingPoint) picture {
	series := []figure.Series{{Name: "recall"}, {Name: "precision", Style: 1}, {Name: "normal rows flagged", Style: 2}}
	for _, p := range points {
		for i, share := range []float64{p.Recall, p.Precision, p.FalseAlarms} {
			if i != 1 || p.Recall+p.FalseAlarms > 0 { // Without a flagged row there is no precision.
				series[i].X, series[i].Y = append(series[i].X, 100*p.FalseAlarmRate), append(series[i].Y, 100*share)
			}
		}
	}
	return picture{
		Title: "Precision and recall", Note: "Recall is the share of anomalies that are flagged, and precision the share of flags that are right.",
		Figure: figure.Lines(figure.Axis{Label: "false-alarm rate, %", LogFrom: 5}, figure.Axis{Label: "%"}, series),
	}
}

// explains reports whether unusual rows get reasons in words. Single pixels make none.
func (r *Model) explains() bool {
	_, images := r.shape()
	return !images || r.runner().Model().ChecksImages()
}

func (r *Model) unusualTable() table {
	rows, explained := r.unusual.items(), r.explains()
	labelled := slices.ContainsFunc(rows, func(row shownRow) bool { return row.label != "" })
	t := table{
		Title: "The most unusual rows", Header: []string{"row", "score", "tail probability", "flagged"},
		Note: "The tail probability is the share of normal rows that score as much or more.",
	}
	if labelled {
		t.Header = append(t.Header, "label")
	}
	if explained {
		t.Header = append(t.Header, "why")
	}
	for _, row := range rows {
		cells := []string{row.where, number(row.score.Value), strconv.FormatFloat(row.score.TailProbability, 'g', 2, 64), "no"}
		if row.score.Extrapolated {
			cells[2] = "below " + strconv.FormatFloat(1/float64(r.about.Calibration.Rows+1), 'g', 2, 64)
		}
		if row.score.Anomaly {
			cells[3] = "yes"
		}
		if labelled {
			cells = append(cells, row.label)
		}
		if explained {
			cells = append(cells, clip(row.score.Explanation()))
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}
