package report

import (
	"cmp"
	"fmt"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
)

func (r *Model) facts() []fact {
	facts := []fact{
		{"Rows", cells.Thousands(r.rows)}, {"Inputs", cells.Thousands(r.about.Inputs)}, {"Code", cells.Thousands(r.about.Code)},
		{"Weights", cells.Thousands(r.about.Weights)}, {"Method", r.about.Training.Method}, {"Mean squared error", number(r.errors.mean())},
	}
	if r.about.Members > 1 {
		facts = append(facts, fact{"Networks", cells.Thousands(r.about.Members)})
	}
	return facts
}

func (r *Model) findings() []string {
	var findings []string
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
