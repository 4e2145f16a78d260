package papers

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/study/internal/analysis"
	"github.com/evoae/evoae/study/results"
)

// published holds Okada's Tables I and II: the best, worst and mean error in percent.
var published = map[string]map[results.Measure]results.Summary{
	"pso": {results.TrainError: {Best: 7.87, Worst: 9.31, Mean: 8.69}, results.TestError: {Best: 10.55, Worst: 11.65, Mean: 11.18}},
	"es":  {results.TrainError: {Best: 8.26, Worst: 10.50, Mean: 9.07}, results.TestError: {Best: 10.43, Worst: 12.50, Mean: 11.23}},
	"ga":  {results.TrainError: {Best: 8.42, Worst: 11.34, Mean: 9.67}, results.TestError: {Best: 11.54, Worst: 13.93, Mean: 12.63}},
}

// publishedP holds Okada's p-values of PSO against the other two.
var publishedP = map[string]map[results.Measure]float64{
	"es": {results.TrainError: 0.2406, results.TestError: 0.602},
	"ga": {results.TrainError: 0.001045, results.TestError: 2.165e-5},
}

const (
	// earlyShare of the budget is taken as the "early stage", which the paper does not delimit.
	earlyShare                 = 0.1
	earlyError results.Measure = "early_error"

	matchedSettings = "The paper gives no settings for ES and GA: ours were chosen to match its errors, not to be their best."
)

func okada(r *results.Results, m Materials) ([]results.Claim, error) {
	pso, es, ga := find(r, "pso", ""), find(r, "es", ""), find(r, "ga", "")
	r.Tables = slices.Insert(r.Tables, 0,
		okadaTable(r, "table-1", "Table I: errors of PSO (mean absolute error, %)", "pso"),
		okadaTable(r, "table-2", "Table II: errors of ES and GA, and of methods that the paper lacks (mean absolute error, %)", "es", "ga", "node-es", "pca", "adam", "mean"),
		okadaTests(r, pso))
	claims := []results.Claim{
		better(r, "PSO's training error is significantly below GA's.", results.TrainError, pair{pso, ga}),
		better(r, "PSO's test error is significantly below GA's.", results.TestError, pair{pso, ga}),
		alike(r, "PSO's training error does not differ significantly from ES's.", results.TrainError, pair{pso, es}),
		alike(r, "PSO's test error does not differ significantly from ES's.", results.TestError, pair{pso, es}),
		better(r, "PSO leads ES early on (training error after a tenth of the budget).", earlyError, pair{early(r, pso), early(r, es)}),
		better(r, "PSO leads GA early on (training error after a tenth of the budget).", earlyError, pair{early(r, pso), early(r, ga)}),
	}
	for i := range claims {
		claims[i].Notes = []string{matchedSettings}
	}
	r.Charts = append(r.Charts, bestCurves(pso, es, ga))
	if pso == nil {
		return claims, nil
	}
	sheets, err := digitSheets(pso, m)
	r.Sheets = append(sheets, r.Sheets...)
	return claims, err
}

func okadaTable(r *results.Results, name, title string, methods ...string) results.Table {
	t := results.Table{Name: name, Title: title, Header: []string{"method", "source", "train best", "train worst", "train mean", "test best", "test worst", "test mean"}}
	add := func(method, source string, summaries map[results.Measure]results.Summary, factor float64) {
		row := []string{method, source}
		for _, s := range []results.Summary{summaries[results.TrainError], summaries[results.TestError]} {
			row = append(row, fmt.Sprintf("%.2f", factor*s.Best), fmt.Sprintf("%.2f", factor*s.Worst), fmt.Sprintf("%.2f", factor*s.Mean))
		}
		t.Rows = append(t.Rows, row)
	}
	for _, method := range methods {
		if v := find(r, method, ""); v != nil {
			add(method, "measured", v.Summaries, 100)
		}
		if paper, ok := published[method]; ok {
			add(method, "paper", paper, 1)
		}
	}
	if slices.Contains(methods, "es") {
		t.Note = matchedSettings
		if v := find(r, "node-es", ""); v != nil {
			t.Note += fmt.Sprintf(" node-es had %s evaluations. %s", analysis.Mean(v, results.Evaluations), v.Caveat)
		}
	}
	return t
}

func okadaTests(r *results.Results, pso *results.Variant) results.Table {
	t := results.Table{Name: "p-values", Title: "Rank-sum p-values, two-sided and uncorrected as in the paper", Header: []string{"pso against", "source", "train", "test"}}
	for _, method := range []string{"es", "ga"} {
		if rival := find(r, method, ""); pso != nil && rival != nil {
			t.Rows = append(t.Rows, []string{method, "measured", analysis.Number(analysis.Compare(r, pso, rival, results.TrainError).P), analysis.Number(analysis.Compare(r, pso, rival, results.TestError).P)})
		}
		t.Rows = append(t.Rows, []string{method, "paper", analysis.Number(publishedP[method][results.TrainError]), analysis.Number(publishedP[method][results.TestError])})
	}
	return t
}

// early returns a variant whose only measure is each run's loss at the end of the early stage.
func early(r *results.Results, v *results.Variant) *results.Variant {
	if v == nil {
		return nil
	}
	stage := &results.Variant{Name: v.Name, Method: v.Method}
	for _, run := range v.Runs {
		if loss, ok := lossAt(run.Curve, earlyShare*run.Measures[results.Evaluations]); ok {
			stage.Runs = append(stage.Runs, results.Outcome{Run: run.Run, Split: run.Split, Measures: map[results.Measure]float64{earlyError: loss}})
		}
	}
	analysis.Summarize(r, stage)
	return stage
}

// lossAt returns the loss at the first point of a curve with that many evaluations.
func lossAt(curve []results.Point, evaluations float64) (float64, bool) {
	i, _ := slices.BinarySearchFunc(curve, evaluations, func(p results.Point, x float64) int { return cmp.Compare(p.Evaluations, x) })
	if i == len(curve) {
		return 0, false
	}
	return curve[i].Loss, true
}

func bestCurves(variants ...*results.Variant) results.Chart {
	chart := results.Chart{Name: "figure-6", Title: "Figure 6: training error in each method's best run", XLabel: "evaluations", YLabel: "mean absolute error (%)"}
	for _, v := range variants {
		if v == nil {
			continue
		}
		line := results.Line{Name: v.Name}
		best, _ := v.BestRun()
		for _, point := range best.Curve {
			line.X, line.Y = append(line.X, point.Evaluations), append(line.Y, 100*point.Loss)
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart
}

// digitSheets draws Figures 2 to 5: the training and test digits, and PSO's best run on each.
func digitSheets(pso *results.Variant, m Materials) ([]results.Sheet, error) {
	shape := feature.Image{Height: 8, Width: 8, Channels: 1, Max: 16}
	best, found := pso.BestRun()
	if !found {
		return nil, nil
	}
	model, err := m.Model(best)
	if err != nil || model.Schema().Width() != shape.Size() {
		return nil, err
	}
	sheets := make([]results.Sheet, 4)
	for i, t := range []*feature.Table{m.Train, m.Test} {
		classes, classErr := t.Labels(feature.Options{Label: m.Class})
		originals, inputErr := analysis.Inputs(model.Schema(), t)
		rebuilt, err := model.Reconstruct(t)
		if err = cmp.Or(classErr, inputErr, err); err != nil {
			return nil, err
		}
		for k, digits := range []*feature.Table{originals, rebuilt} {
			figure := 2*k + i
			title := fmt.Sprintf("Figure %d: the %s digits%s", 2+figure, []string{"training", "test"}[i], []string{"", ", reconstructed by PSO's best run"}[k])
			sheets[figure] = analysis.SheetOf(fmt.Sprint("figure-", 2+figure), title, shape, byClass(digits, classes))
		}
	}
	return sheets, nil
}

// byClass sorts rows into one sample for each class.
func byClass(t *feature.Table, classes []string) (samples []analysis.Sample) {
	rows := map[string][]int{}
	for row, class := range classes {
		rows[class] = append(rows[class], row)
	}
	for _, class := range slices.Sorted(maps.Keys(rows)) {
		samples = append(samples, analysis.Sample{Name: class, Rows: t.Select(rows[class])})
	}
	return samples
}
