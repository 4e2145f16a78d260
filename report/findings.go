package report

import (
	"cmp"
	"fmt"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
)

func (r *Model) facts() []fact {
	method, code := r.about.Training.Method, cells.Thousands(r.about.Code)
	if r.chosePCA() {
		method += ", which chose PCA"
	}
	if r.about.Bytes > 0 {
		code = cells.Counted(r.about.Bytes, "byte")
	}
	facts := []fact{
		{"Rows", cells.Thousands(r.rows)}, {"Inputs", cells.Thousands(r.about.Inputs)}, {"Code", code},
		{"Weights", cells.Thousands(r.about.Weights)}, {"Method", method}, {"Mean squared error", number(r.errors.mean())},
	}
	if r.about.Members > 1 {
		facts = append(facts, fact{"Networks", cells.Thousands(r.about.Members)})
	}
	return facts
}

func (r *Model) findings() []string {
	var findings []string
	switch {
	case r.about.Training.Task == "fill":
		findings = append(findings, "The codes, reconstructions and scores here are those of PCA. The notes on training say how well the model fills gaps.")
	case r.chosePCA():
		findings = append(findings, "The model is PCA, a linear map: no network that was tried did clearly better.")
	case r.isLinear():
		findings = append(findings, "The model is a linear map, as PCA is.")
	}
	if baseline := r.errors.meanOfMeanRow(); baseline > 0 {
		findings = append(findings, fmt.Sprintf("The model's squared error is %s of the error of answering every row with the mean row.",
			percent(r.errors.mean()/baseline)))
	}
	findings = append(findings, r.labelFindings()...)
	if c := r.about.Calibration; c != nil {
		findings = append(findings, fmt.Sprintf("%s of %s rows (%s) are flagged as unusual, at a threshold set for %s of normal rows.",
			cells.Thousands(r.flagged), cells.Thousands(r.rows), percent(float64(r.flagged)/float64(r.rows)), percent(cmp.Or(r.options.FalseAlarmRate, c.FalseAlarmRate))))
		if c.Source == model.Trained {
			findings = append(findings, "The threshold rests on rows that were trained on, so new rows are flagged more often than stated.")
		}
	}
	return findings
}

// chosePCA reports whether auto fell back on PCA. The task fill always has it beside its own networks.
func (r *Model) chosePCA() bool {
	return r.about.Training.Method == "auto" && r.about.Training.Task != "fill" && r.isLinear()
}

// isLinear reports whether one matrix gives the code, and another the output.
func (r *Model) isLinear() bool {
	net, params := r.runner().Networks()[0], r.runner().Model().Members[0].Parameters
	if r.about.Bytes > 0 { // Only principal components go without hidden layers around their codebooks.
		return len(net.Layers) == 3
	}
	code, output := &net.Layers[net.CodeLayer], net.Output()
	silent := func(l *network.Layer) bool {
		return model.Zeros(l.Param(network.Weight).Of(params)) == l.Param(network.Weight).Len
	}
	return len(net.Hidden) > 0 && code.Activation == network.Linear && (output.Activation == network.Linear || output.Activation == network.Clip) &&
		(len(net.Hidden) == 1 || net.Bypass && silent(code) && silent(output))
}

func (r *Model) labelFindings() []string {
	if r.evaluator == nil {
		return nil
	}
	switch e, err := r.evaluator.Result(); {
	case err != nil: // Labels that match no class still colour the map.
	case e.Classification != nil:
		return []string{fmt.Sprintf("The classifier is right for %s of %s labelled rows.", percent(e.Accuracy), cells.Thousands(e.Labelled))}
	case e.Detection != nil:
		return []string{fmt.Sprintf("The score tells the %s labelled anomalies from normal rows with a ROC-AUC of %.3f.", cells.Thousands(e.Anomalies), e.ROCAUC)}
	}
	return nil
}
