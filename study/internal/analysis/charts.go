package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/evoae/evoae/study/results"
)

// charts draws the study's measure against each sweep.
func charts(r *results.Results) (charts []results.Chart) {
	for _, d := range dataSets(r) {
		if chart := GroupChart(r, d, r.Measure); len(chart.Lines) > 0 && len(r.Groups()) > len(dataSets(r)) {
			charts = append(charts, chart)
		}
	}
	for _, sweep := range Sweeps(r) {
		if len(sweep) > 1 {
			charts = append(charts, sweepChart(r, fmt.Sprint("sweep-", len(charts)+1), sweep))
		}
	}
	return charts
}

// A series is a method or a baseline across the study-wide sweep.
type series struct {
	name     string
	variants []*results.Variant
	groups   []string // of each variant
}

// acrossGroups follows each method and baseline through the groups of one data set.
func acrossGroups(r *results.Results, d results.Data) (all []series) {
	for _, group := range r.Groups() {
		for _, v := range Compared(r, group) {
			if v.Data != "" && v.Data != d.Name {
				break
			}
			name := v.Label
			if v.Baseline {
				name = r.NameIn(group, v)
			}
			i := slices.IndexFunc(all, func(s series) bool { return s.name == name })
			if i < 0 {
				i, all = len(all), append(all, series{name: name})
			}
			all[i].variants, all[i].groups = append(all[i].variants, v), append(all[i].groups, group)
		}
	}
	return all
}

// GroupChart has a line for each method and baseline across the study-wide sweep of one data set.
func GroupChart(r *results.Results, d results.Data, m results.Measure) results.Chart {
	chart := results.Chart{Name: "sweep", Title: "Mean " + r.Describe(m) + " of each method", YLabel: r.Describe(m)}
	if r.DataSets != nil {
		chart.Name, chart.Title = chart.Name+" "+d.Name, chart.Title+" on "+d.Name
	}
	var groups []string
	var examples []*results.Variant
	for _, sweep := range Sweeps(r) {
		if v := sweep[0]; (v.Data == "" || v.Data == d.Name) && !slices.Contains(groups, v.Group) {
			groups, examples = append(groups, v.Group), append(examples, v)
		}
	}
	places := setAxis(&chart, examples, r.SweptKeys)
	for _, s := range acrossGroups(r, d) {
		var x []float64
		for _, group := range s.groups {
			x = append(x, places[slices.Index(groups, group)])
		}
		chart.Lines = append(chart.Lines, lineOf(s.name, x, s.variants, m))
	}
	return chart
}

// sweepChart shows one method's sweep on the validation rows and on the test rows, beside
// each variant's baselines on the test rows.
func sweepChart(r *results.Results, name string, sweep []*results.Variant) results.Chart {
	first := sweep[0]
	chart := results.Chart{Name: name, Title: "The sweep of " + JoinWords(first.Label, first.Group), YLabel: strings.TrimPrefix(r.Describe(r.Measure), "test ")}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(first.Swept)), func(key string) bool { return slices.Contains(r.SweptKeys, key) })
	x := setAxis(&chart, sweep, keys)
	chart.Lines = []results.Line{lineOf("validation rows", x, sweep, r.Measure.On("validation")), lineOf("test rows", x, sweep, r.Measure)}
	var labels []string
	baselines := map[string][]*results.Variant{}
	for i := range r.Variants {
		for k, v := range sweep {
			if b := &r.Variants[i]; slices.Contains(b.BaselineOf, v.Name) {
				if baselines[b.Label] == nil {
					labels, baselines[b.Label] = append(labels, b.Label), slices.Repeat([]*results.Variant{{}}, len(sweep))
				}
				baselines[b.Label][k] = b
			}
		}
	}
	for _, label := range labels {
		chart.Lines = append(chart.Lines, lineOf(label, x, baselines[label], r.Measure))
	}
	return chart
}

// setAxis places variants by their values of the swept keys: by size if that is one number.
func setAxis(c *results.Chart, variants []*results.Variant, keys []string) []float64 {
	c.XLabel = List(keys)
	x, ticks := make([]float64, len(variants)), make([]string, len(variants))
	numeric := true
	for i, v := range variants {
		for _, key := range keys {
			ticks[i] = JoinWords(ticks[i], v.Swept[key])
		}
		var err error
		x[i], err = strconv.ParseFloat(ticks[i], 64)
		numeric = numeric && err == nil
	}
	for i := 0; i < len(x) && !numeric; i++ {
		x[i], c.Ticks = float64(i), ticks
	}
	return x
}

// lineOf joins the variants' means from left to right, with their confidence intervals.
func lineOf(name string, x []float64, variants []*results.Variant, m results.Measure) results.Line {
	line := results.Line{Name: name}
	for _, i := range sortedPlaces(x) {
		if s, ok := variants[i].Summaries[m]; ok {
			line.X, line.Y = append(line.X, x[i]), append(line.Y, s.Mean)
			line.Low, line.High = append(line.Low, s.Low), append(line.High, s.High)
		}
	}
	return line
}
