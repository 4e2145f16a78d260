package study

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evoae/evoae/feature"
)

// published holds Okada's Tables I and II: the best, worst and mean error in percent.
var published = map[string]map[Measure]Summary{
	"pso": {TrainError: {Best: 7.87, Worst: 9.31, Mean: 8.69}, TestError: {Best: 10.55, Worst: 11.65, Mean: 11.18}},
	"es":  {TrainError: {Best: 8.26, Worst: 10.50, Mean: 9.07}, TestError: {Best: 10.43, Worst: 12.50, Mean: 11.23}},
	"ga":  {TrainError: {Best: 8.42, Worst: 11.34, Mean: 9.67}, TestError: {Best: 11.54, Worst: 13.93, Mean: 12.63}},
}

// publishedP holds Okada's p-values of PSO against the other two.
var publishedP = map[string]map[Measure]float64{
	"es": {TrainError: 0.2406, TestError: 0.602},
	"ga": {TrainError: 0.001045, TestError: 2.165e-5},
}

const (
	// earlyShare of the budget is taken as the "early stage", which the paper does not delimit.
	earlyShare         = 0.1
	earlyError Measure = "early_error"
)

func annotateOkada(p *Plan, r *Results) error {
	pso, es, ga := r.method("pso", ""), r.method("es", ""), r.method("ga", "")
	r.Tables = slices.Insert(r.Tables, 0,
		r.okadaTable("table-1", "Table I: errors of PSO (mean absolute error, %)", "pso"),
		r.okadaTable("table-2", "Table II: errors of ES and GA, and of the baselines (mean absolute error, %)", "es", "ga", pcaBaseline, adamBaseline, meanBaseline),
		r.okadaTests(pso))
	r.addClaims(
		claimBetter("PSO's training error is significantly below GA's.", TrainError, pair{pso, ga}),
		claimBetter("PSO's test error is significantly below GA's.", TestError, pair{pso, ga}),
		claimAlike("PSO's training error does not differ significantly from ES's.", TrainError, pair{pso, es}),
		claimAlike("PSO's test error does not differ significantly from ES's.", TestError, pair{pso, es}),
		claimBetter("PSO leads ES early on (training error after a tenth of the budget).", earlyError, pair{early(pso), early(es)}),
		claimBetter("PSO leads GA early on (training error after a tenth of the budget).", earlyError, pair{early(pso), early(ga)}))
	r.Charts = append(r.Charts, bestCurves(pso, es, ga))
	if pso == nil {
		return nil
	}
	sheets, err := p.digitSheets(pso)
	r.Sheets = append(sheets, r.Sheets...)
	return err
}

func (r *Results) okadaTable(name, title string, methods ...string) Table {
	t := Table{Name: name, Title: title, Header: []string{"method", "source", "train best", "train worst", "train mean", "test best", "test worst", "test mean"}}
	add := func(method, source string, summaries map[Measure]Summary, factor float64) {
		row := []string{method, source}
		for _, s := range []Summary{summaries[TrainError], summaries[TestError]} {
			row = append(row, fmt.Sprintf("%.2f", factor*s.Best), fmt.Sprintf("%.2f", factor*s.Worst), fmt.Sprintf("%.2f", factor*s.Mean))
		}
		t.Rows = append(t.Rows, row)
	}
	for _, method := range methods {
		if v := r.method(method, ""); v != nil {
			add(method, "measured", v.Summaries, 100)
		}
		if paper, ok := published[method]; ok {
			add(method, "paper", paper, 1)
		}
	}
	if slices.Contains(methods, "es") {
		t.Note = "The paper does not describe its ES and GA, so these two run with evoae's own settings."
	}
	return t
}

func (r *Results) okadaTests(pso *Variant) Table {
	t := Table{Name: "p-values", Title: "Rank-sum p-values, two-sided and uncorrected as in the paper", Header: []string{"pso against", "source", "train", "test"}}
	for _, method := range []string{"es", "ga"} {
		if rival := r.method(method, ""); pso != nil && rival != nil {
			t.Rows = append(t.Rows, []string{method, "measured", number(compare(pso, rival, TrainError).P), number(compare(pso, rival, TestError).P)})
		}
		t.Rows = append(t.Rows, []string{method, "paper", number(publishedP[method][TrainError]), number(publishedP[method][TestError])})
	}
	return t
}

// early returns a variant whose only measure is each run's loss at the end of the early stage.
func early(v *Variant) *Variant {
	if v == nil {
		return nil
	}
	stage := &Variant{Name: v.Name, Method: v.Method}
	for _, run := range v.Runs {
		if loss, ok := lossAt(run.Curve, earlyShare*run.Measures[Evaluations]); ok {
			stage.Runs = append(stage.Runs, Outcome{Measures: map[Measure]float64{earlyError: loss}})
		}
	}
	stage.summarize(earlyError)
	return stage
}

// lossAt returns the loss at the first point of a curve with that many evaluations.
func lossAt(curve []Point, evaluations float64) (float64, bool) {
	i, _ := slices.BinarySearchFunc(curve, evaluations, func(p Point, x float64) int { return cmp.Compare(p.Evaluations, x) })
	if i == len(curve) {
		return 0, false
	}
	return curve[i].Loss, true
}

func bestCurves(variants ...*Variant) Chart {
	chart := Chart{Name: "figure-6", Title: "Figure 6: training error in each method's best run", XLabel: "evaluations", YLabel: "mean absolute error (%)"}
	for _, v := range variants {
		if v == nil {
			continue
		}
		line := Line{Name: v.Name}
		for _, point := range v.bestRun().Curve {
			line.X, line.Y = append(line.X, point.Evaluations), append(line.Y, 100*point.Loss)
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart
}

// digitSheets draws Figures 2 to 5: the training and test digits, and PSO's best run on each.
func (p *Plan) digitSheets(pso *Variant) ([]Sheet, error) {
	shape, schema := feature.Image{Height: 8, Width: 8, Channels: 1, Max: 16}, p.rows.schema
	if schema.Width() != shape.Size() {
		return nil, nil
	}
	sheets := make([]Sheet, 4)
	for i, t := range []*feature.Table{p.rows.train, p.rows.test} {
		classes, err := t.Labels(feature.Options{Label: p.study.Stratify})
		if err != nil {
			return nil, err
		}
		originals, err := schema.Transform(t)
		if err != nil {
			return nil, err
		}
		rebuilt, err := p.reconstruct(pso, originals)
		if err != nil {
			return nil, err
		}
		for k, values := range [][]float32{originals.Values, rebuilt} {
			figure := 2*k + i
			title := fmt.Sprintf("Figure %d: the %s digits%s", 2+figure, []string{"training", "test"}[i], []string{"", ", reconstructed by PSO's best run"}[k])
			if sheets[figure], err = sheetOf(fmt.Sprint("figure-", 2+figure), title, schema, shape, byClass(values, classes)); err != nil {
				return nil, err
			}
		}
	}
	return sheets, nil
}

// byClass sorts rows into one sample for each class.
func byClass(values []float32, classes []string) []sample {
	var samples []sample
	for _, class := range slices.Compact(slices.Sorted(slices.Values(classes))) {
		s, width := sample{name: class}, len(values)/len(classes)
		for row := range classes {
			if classes[row] == class {
				s.values = append(s.values, values[row*width:][:width]...)
			}
		}
		samples = append(samples, s)
	}
	return samples
}
