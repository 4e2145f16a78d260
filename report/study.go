package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/report/internal/figure"
	"github.com/evoae/evoae/study"
)

// WriteStudy writes dir/report.html. Each of its figures also goes to
// dir/figures as SVG and PNG, and each table to dir/tables as CSV, Markdown and LaTeX.
// It replaces only the files of an earlier report.
func WriteStudy(dir string, r *study.Results) error {
	return studyPage(r).writeFolder(dir)
}

// mostGroups bounds the report of a wide sweep, whose charts show it better.
const mostGroups = 12

func studyPage(r *study.Results) *page {
	p := &page{Title: cmp.Or(r.Title, "Study of "+r.Data.Name), Facts: studyFacts(r), Findings: r.Findings, Links: true}
	if p.Footer = "evoae " + r.Version + "."; r.DataSets == nil && r.Splits == 0 {
		p.Footer += " SHA-256 of the rows: " + r.Data.Checksum
	}
	results := section{Title: "Results"}
	figures := section{Title: "Figures"}
	curves := section{Title: "Learning curves", Note: curvesNote}
	pictures := section{Title: "Reconstructions"}
	details := section{Title: "Details"}

	styles := styles{}
	groups := groupVariants(r)
	if len(groups) > mostGroups {
		figures.Note = fmt.Sprintf("Box plots and curves show the first %d of %d comparisons; the tables show all.", mostGroups, len(groups))
		groups = groups[:mostGroups]
	}
	var boxes []picture
	for _, group := range groups {
		boxes = append(boxes, boxPlot(r, group, styles)...)
		curves.Pictures = append(curves.Pictures, curvePictures(group, r.ErrorMetric(), styles)...)
	}
	for _, chart := range r.Charts {
		figures.Pictures = append(figures.Pictures, chartPicture(chart, styles))
	}
	figures.Pictures = append(figures.Pictures, boxes...)
	for _, sheet := range r.Sheets {
		pictures.Pictures = append(pictures.Pictures, sheetPicture(sheet))
	}
	for i, t := range r.Tables {
		if i == 0 {
			results.Tables = append(results.Tables, table(t))
		} else {
			details.Tables = append(details.Tables, table(t))
		}
	}
	for _, s := range []section{results, figures, curves, pictures, details} {
		p.add(s)
	}
	return p
}

func studyFacts(r *study.Results) []fact {
	runs := 0
	for _, v := range r.Variants {
		if !v.Tuned {
			runs += len(v.Runs)
		}
	}
	runsText := cells.Thousands(runs)
	if r.Splits > 1 {
		runsText += fmt.Sprintf(" on %d splits", r.Splits)
	}
	if failed := r.Failures(); failed > 0 {
		runsText += fmt.Sprintf(", of which %s failed", cells.Thousands(failed))
	}
	facts := []fact{{"Metric", r.Metric}, {"Runs", runsText}}
	if r.DataSets != nil {
		return append([]fact{{"Data sets", cells.Thousands(len(r.DataSets))}}, facts...)
	}
	rows := fmt.Sprintf("%s training, ", cells.Thousands(r.Data.TrainRows))
	if r.Data.ValidationRows > 0 {
		rows += fmt.Sprintf("%s validation, ", cells.Thousands(r.Data.ValidationRows))
	}
	return append([]fact{{"Data", r.Data.Name}, {"Inputs", cells.Thousands(r.Data.Inputs)}, {"Rows", rows + cells.Thousands(r.Data.TestRows) + " test"}}, facts...)
}

// styles gives each name one look throughout a report.
type styles map[string]int

func (s styles) of(name string) int {
	key := strings.ToLower(name)
	if _, ok := s[key]; !ok {
		s[key] = len(s)
	}
	return s[key]
}

// groupVariants gathers the variants that are compared with one another, baselines
// included, under names that leave out what a figure's title says.
func groupVariants(r *study.Results) (groups [][]study.Variant) {
	for _, group := range r.Groups() {
		var members []study.Variant
		for _, v := range r.Members(group) {
			member := *v
			member.Name, member.Group = r.NameIn(group, v), group
			members = append(members, member)
		}
		groups = append(groups, members)
	}
	return groups
}

// groupBy keeps the order in which keys first appear.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		i, ok := index[key(item)]
		if !ok {
			i, index[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func inGroup(title, group string) string {
	if group == "" {
		return title
	}
	return title + ", " + group
}

func boxPlot(r *study.Results, group []study.Variant, styles styles) []picture {
	var series []figure.Series
	for _, v := range group {
		if values := v.Values(r.Measure); v.Compared && len(values) > 0 {
			series = append(series, figure.Series{Name: v.Name, Style: styles.of(v.Name), X: values})
		}
	}
	if len(series) == 0 {
		return nil
	}
	measure := r.Describe(r.Measure)
	axis := figure.Axis{Label: measure + ", higher is better"}
	if !r.HigherIsBetter {
		axis = figure.Axis{Label: measure + ", lower is better", LogFrom: 8}
	}
	title := inGroup("Each run's "+measure, group[0].Group)
	return []picture{{
		Name: inGroup("boxes", group[0].Group), Title: title, Figure: figure.Boxes(axis, series),
		Note: "A dot is a run. A box spans the middle half of the runs, with a line at the median.",
	}}
}

func chartPicture(chart study.Chart, styles styles) picture {
	series := make([]figure.Series, len(chart.Lines))
	for i, line := range chart.Lines {
		series[i] = figure.Series{Name: line.Name, Style: styles.of(line.Name), X: line.X, Y: line.Y, Low: line.Low, High: line.High}
	}
	x := figure.Axis{Label: chart.XLabel, Names: chart.Ticks}
	if len(series) > 0 && len(series[0].X) < 20 { // a sweep, whose values often grow by factors
		x.LogFrom = 30
	}
	return picture{Name: chart.Name, Title: chart.Title, Figure: figure.Lines(x, figure.Axis{Label: chart.YLabel, LogFrom: 50}, series)}
}

func sheetPicture(sheet study.Sheet) picture {
	strips := make([]figure.Strip, len(sheet.Rows))
	for i, row := range sheet.Rows {
		strips[i] = figure.Strip(row)
	}
	shape := figure.Shape{Width: sheet.Width, Height: sheet.Height, Channels: sheet.Channels}
	return picture{Name: sheet.Name, Title: sheet.Title, Figure: figure.Grid(shape, strips)}
}
