package evoae_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/opaque"
)

func TestEvaluationMatchesTheModelsOwnAnswers(t *testing.T) {
	m, values := classifier(t), sensorRows(700, 2)
	labels := speedLabels(values)
	labels[0], labels[1] = "", "stalled"
	table := must.Get(sensorTable(t, values).WithLabels(labels))(t)

	var squared, absolute float64
	for i, rebuilt := range numbersOf(must.Get(m.Reconstruct(table))(t)) {
		e := float64(rebuilt-values[i]) / m.Schema().Inputs()[i%6].Scale
		squared, absolute = squared+e*e/float64(len(values)), absolute+math.Abs(e)/float64(len(values))
	}
	confusion := [][]int{{0, 0}, {0, 0}}
	for row, p := range must.Get(m.Predict(table))(t)[2:] {
		confusion[slices.Index(m.Classes(), labels[row+2])][slices.Index(m.Classes(), p.Label)]++
	}

	evaluator := must.Get(m.NewEvaluator(evoae.EvalOptions{}))(t)
	for _, chunk := range []*feature.Table{table.Slice(0, 1), table.Slice(1, 400), table.Slice(400, 700)} {
		if err := evaluator.Add(chunk); err != nil {
			t.Fatal(err)
		}
	}
	got := must.Get(evaluator.Result())(t)
	if got.Rows != 700 || !near(got.MSE, squared, 1e-5) || !near(got.MAE, absolute, 1e-5) || !near(got.RMSE, math.Sqrt(squared), 1e-5) {
		t.Errorf("got %+v, want mse %v and mae %v", got, squared, absolute)
	}
	if !slices.EqualFunc(got.Confusion, confusion, slices.Equal) || got.Accuracy != float64(confusion[0][0]+confusion[1][1])/699 || got.Accuracy < 0.9 {
		t.Errorf("got %+v, want the confusion %v", got.Classification, confusion)
	}
	if c := got.PerClass[1]; c.Class != m.Classes()[1] || c.Rows != confusion[1][0]+confusion[1][1] || c.Recall != float64(confusion[1][1])/float64(c.Rows) ||
		!near(c.Precision, float64(confusion[1][1])/float64(confusion[0][1]+confusion[1][1]), 0.005) { // The unmatched row may count too.
		t.Errorf("got %+v for the confusion %v", c, confusion)
	}
	if got.Unmatched != 1 || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "stalled") {
		t.Errorf("%d unmatched labels, and the notes %q", got.Unmatched, got.Notes)
	}
}

func TestLabelsThatMatchNoClassAreNoSilentZero(t *testing.T) {
	m, values := classifier(t), sensorRows(50, 2)
	labels := speedLabels(values)
	for i, label := range labels {
		labels[i] = label[:1]
	}
	table := must.Get(sensorTable(t, values).WithLabels(labels))(t)
	if _, err := m.Evaluate(table, evoae.EvalOptions{}); err == nil || !strings.Contains(err.Error(), `"f", "s"`) || !strings.Contains(err.Error(), `"fast", "slow"`) {
		t.Errorf("the error is %v", err)
	}
	if mapped := must.Get(m.Evaluate(table, evoae.EvalOptions{MapLabels: []string{"f=fast", "s=slow"}}))(t); mapped.Accuracy < 0.9 {
		t.Errorf("the accuracy with a mapping is %v", mapped.Accuracy)
	}
	if unlabelled := must.Get(m.Evaluate(sensorTable(t, values), evoae.EvalOptions{}))(t); unlabelled.Classification != nil {
		t.Error("rows without labels have an accuracy")
	}
}

func TestDetectionFollowsItsDefinitions(t *testing.T) {
	// Each row comes twice, so that scores tie, also across the labels.
	values := slices.Repeat(sensorRows(60, 2), 2)
	labels := make([]string, 120)
	for row := range labels {
		labels[row] = "ok"
		if row%7 == 0 {
			labels[row] = []string{"leak", "jam"}[row%2]
			values[6*row+1] += float32(row % 3)
		}
	}
	m, table := detector(t), must.Get(sensorTable(t, values).WithLabels(labels))(t)
	scores := must.Get(m.Score(table, evoae.ScoreOptions{}))(t)
	var auc, precision, recall float64
	for anomaly := 0; anomaly < 120; anomaly += 7 {
		var hits, flagged float64
		for row, s := range scores {
			if s.Value >= scores[anomaly].Value {
				flagged++
			}
			switch {
			case row%7 == 0 && s.Value >= scores[anomaly].Value:
				hits++
			case row%7 != 0 && s.Value < scores[anomaly].Value:
				auc += 1.0 / 18 / 102
			case row%7 != 0 && s.Value == scores[anomaly].Value:
				auc += 0.5 / 18 / 102
			}
		}
		if precision += hits / flagged / 18; scores[anomaly].Anomaly {
			recall += 1.0 / 18
		}
	}
	got := must.Get(m.Evaluate(table, evoae.EvalOptions{Normal: "ok"}))(t)
	if got.Anomalies != 18 || !near(got.ROCAUC, auc, 1e-12) || !near(got.AveragePrecision, precision, 1e-12) || !near(got.Recall, recall, 1e-12) {
		t.Errorf("got %+v, want %v, %v and %v", got.Detection, auc, precision, recall)
	}
	checkRates(t, m, table)
}

// checkRates takes a table of 120 rows, of which every seventh is an anomaly.
func checkRates(t *testing.T, m *evoae.Model, table *feature.Table) {
	got := must.Have(m.Evaluate(table, evoae.EvalOptions{Normal: "ok", FalseAlarmRate: 0.3}))
	for _, p := range got.Rates {
		var hits, alarms float64
		for row, s := range must.Have(m.Score(table, evoae.ScoreOptions{FalseAlarmRate: p.FalseAlarmRate})) {
			if s.Anomaly && row%7 == 0 {
				hits++
			} else if s.Anomaly {
				alarms++
			}
		}
		if p.Recall != hits/18 || p.FalseAlarms != alarms/102 || p.Precision != hits/max(hits+alarms, 1) {
			t.Errorf("got %+v for %v hits and %v false alarms", p, hits, alarms)
		}
	}
	if last := got.Rates[len(got.Rates)-1]; last.FalseAlarmRate != 0.3 || got.Precision != last.Precision || got.FalseAlarms != last.FalseAlarms {
		t.Errorf("the chosen rate gives %+v", got.Detection)
	}
	for normal, want := range map[string]string{"": "`normal`", "fine": `no label is the normal class "fine"`} {
		if got := must.Get(m.Evaluate(table, evoae.EvalOptions{Normal: normal}))(t); got.Detection != nil || !strings.Contains(strings.Join(got.Notes, ""), want) {
			t.Errorf("normal class %q: %+v", normal, got)
		}
	}
}

func TestErrorsThatAreNotTheModelsJobAreExplained(t *testing.T) {
	notes := must.Get(denoiser(t).Evaluate(rippleTable(4, 16, 16)(t), evoae.EvalOptions{}))(t).Notes
	if len(notes) != 1 || !strings.Contains(notes[0], "how much is removed") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestAFewImagesMakeABlockForEachCore(t *testing.T) {
	if rows := (*opaque.Open(denoiser(t))).BlockRows(); rows > 32 {
		t.Errorf("a block has %d images", rows)
	}
}
