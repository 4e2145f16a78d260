package report

import (
	"math"
	"slices"
	"strconv"

	"github.com/evoae/evoae/report/internal/figure"
)

func (r *Model) anomalySection() section {
	s := section{Title: "Unusual rows"}
	if r.about.Calibration == nil {
		return s
	}
	s.Pictures = []picture{r.scoreHistogram()}
	shape, images := r.shape()
	if images {
		s.Pictures = append(s.Pictures, picture{
			Title: "The most unusual images", Note: "In the order of the table.", Figure: r.comparison(shape, r.unusual.items()),
		})
	}
	s.Tables = []table{r.unusualTable(!images)}
	return s
}

func (r *Model) scoreHistogram() picture {
	const bins, logFrom = 60, 30
	low, high := min(float64(slices.Min(r.scores)), r.threshold), max(float64(slices.Max(r.scores)), r.threshold)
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
	edges, counts := make([]float64, bins+1), make([]float64, bins)
	for i := range edges {
		edges[i] = back(start + float64(i)*step)
	}
	for _, score := range r.scores {
		bin, _ := slices.BinarySearch(edges[1:bins], float64(score))
		counts[bin]++
	}
	return picture{
		Title: "Anomaly scores", Note: "Rows from the threshold up are flagged.",
		Figure: figure.Histogram(axis, edges, counts, "threshold, "+number(r.threshold), r.threshold),
	}
}

func (r *Model) unusualTable(explained bool) table {
	rows := r.unusual.items()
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
