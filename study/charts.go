package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// charts draws the study's measure against each sweep.
func (r *Results) charts() []Chart {
	var charts []Chart
	if len(r.groups()) > 1 {
		charts = append(charts, r.groupChart("sweep", r.Measure))
	}
	for _, sweep := range r.sweeps() {
		if len(sweep) > 1 {
			charts = append(charts, r.sweepChart(fmt.Sprint("sweep-", len(charts)+1), sweep))
		}
	}
	return charts
}

// groupChart has a line for each method across the study-wide sweep.
func (r *Results) groupChart(name string, m Measure) Chart {
	var labels []string
	winners := map[string][]*Variant{}
	for _, sweep := range r.sweeps() {
		label := sweep[0].Label
		labels = addNew(labels, label)
		winners[label] = append(winners[label], slices.MinFunc(sweep, byMean(r.validationMeasure())))
	}
	chart := Chart{Name: name, Title: "Mean " + r.title(m) + " of each method", YLabel: r.title(m)}
	x := chart.setAxis(winners[labels[0]], r.groupKeys)
	for _, label := range labels {
		chart.Lines = append(chart.Lines, lineOf(label, x, winners[label], m))
	}
	return chart
}

// sweepChart shows one method's sweep on the validation rows and on the test rows.
func (r *Results) sweepChart(name string, sweep []*Variant) Chart {
	first := sweep[0]
	chart := Chart{Name: name, Title: "The sweep of " + joinWords(first.Label, first.Group), YLabel: errorMetric(r.Metric)}
	if r.Metric == accuracy {
		chart.YLabel = accuracy
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(first.Swept)), func(key string) bool { return slices.Contains(r.groupKeys, key) })
	x := chart.setAxis(sweep, keys)
	chart.Lines = []Line{lineOf("validation rows", x, sweep, r.validationMeasure()), lineOf("test rows", x, sweep, r.Measure)}
	return chart
}

// setAxis places variants by their values of the swept keys: by size if that is one number.
func (c *Chart) setAxis(variants []*Variant, keys []string) []float64 {
	c.XLabel = list(keys)
	x := make([]float64, len(variants))
	numeric := len(keys) == 1
	for i, v := range variants {
		var err error
		x[i], err = strconv.ParseFloat(v.Swept[keys[0]], 64)
		numeric = numeric && err == nil
	}
	if numeric {
		return x
	}
	for i, v := range variants {
		var values []string
		for _, key := range keys {
			values = append(values, v.Swept[key])
		}
		x[i], c.Ticks = float64(i), append(c.Ticks, joinWords(values...))
	}
	return x
}

// lineOf joins the variants' means from left to right, with their confidence intervals.
func lineOf(name string, x []float64, variants []*Variant, m Measure) Line {
	order := make([]int, len(x))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(x[i], x[j]) })
	line := Line{Name: name}
	for _, i := range order {
		if s, ok := variants[i].Summaries[m]; ok {
			line.X, line.Y = append(line.X, x[i]), append(line.Y, s.Mean)
			line.Low, line.High = append(line.Low, s.Low), append(line.High, s.High)
		}
	}
	return line
}
