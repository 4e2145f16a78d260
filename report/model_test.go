package report

import (
	"bytes"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/setting"
)

func TestModelReportAgreesWithTheModel(t *testing.T) {
	table := sampleTable(t)
	m := trained(t, table, evoae.Config{Code: 2, Label: "class"})
	r, page := modelPage(t, m, table)

	evaluation, err := m.Evaluate(table, evoae.EvalOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if got := r.errors.mean(); math.Abs(got-evaluation.MSE) > 1e-6*got {
		t.Errorf("mean squared error %v, but Evaluate gives %v", got, evaluation.MSE)
	}
	scores, err := m.Score(table, evoae.ScoreOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if want := len(slices.DeleteFunc(scores, func(s evoae.Score) bool { return !s.Anomaly })); r.flagged != want {
		t.Errorf("%d rows flagged, but Score flags %d", r.flagged, want)
	}
	for _, want := range append(m.Describe().Training.Notes, "The classifier is right for "+percent(evaluation.Accuracy)) {
		if !bytes.Contains(page, []byte("<li>"+template.HTMLEscapeString(setting.Phrase(want, setting.Flag)))) {
			t.Errorf("no list has the point %q", want)
		}
	}
	top := r.unusualTable().Rows[0]
	if top[0] != table.Where(outlierRow) || !strings.HasPrefix(top[len(top)-1], latexName+" is 40") {
		t.Errorf("the most unusual row is %q", top)
	}
	if bytes.Contains(page, []byte(scriptName)) {
		t.Error("a name became markup")
	}

	_, chunked := modelPage(t, m, table.Slice(0, 1), table.Slice(1, 1), table.Slice(1, 2700), table.Slice(2700, sampleRows))
	if !bytes.Equal(page, chunked) {
		t.Error("the page depends on how the rows were chunked")
	}
}

func TestTheReportTellsWhatKindOfModelItShows(t *testing.T) {
	table := sampleTable(t).Slice(0, 200)
	_, page := modelPage(t, must.Get(evoae.Train(t.Context(), table, evoae.Config{Task: "fill", Ignore: []string{"class"}, Generations: 2}))(t), table)
	if bytes.Contains(page, []byte("chose PCA")) || !bytes.Contains(page, []byte("how well the model fills gaps")) {
		t.Error("a model that fills gaps is shown as one that fell back on PCA")
	}
	r, _ := modelPage(t, must.Get(evoae.Train(t.Context(), table, evoae.Config{Bytes: 1, Ignore: []string{"class"}, Generations: 2}))(t), table)
	if !slices.Contains(r.facts(), fact{"Code", "1 byte"}) {
		t.Errorf("the facts of a code of one byte are %v", r.facts())
	}
}

func TestModelReportOnOddData(t *testing.T) {
	table := sampleTable(t)
	m := trained(t, table, evoae.Config{Code: 1, Ignore: []string{"class"}})
	for name, rows := range map[string][]int{"one row": {3}, "a gap": {7}, "equal rows": {5, 5, 5}, "the outlier": {outlierRow}} {
		if _, page := modelPage(t, m, table.Select(rows)); bytes.Contains(page, []byte("NaN")) {
			t.Errorf("%s: the page shows NaN", name)
		}
	}
	r, err := NewModel(m, ModelOptions{Label: "class"})
	if err != nil {
		t.Fatal(err)
	}
	if err := r.Write(io.Discard); err == nil {
		t.Error("a report on no rows was written")
	}
	if err := r.Add(digitsTable(t)); err == nil {
		t.Error("rows with other columns were accepted")
	}
	if err := r.Add(table); err != nil || r.sample.items()[0].label == "" {
		t.Errorf("the label column does not colour the map: %v", err)
	}
}

func TestAMillionRowsMakeASmallPage(t *testing.T) {
	table := sampleTable(t)
	m := trained(t, table, evoae.Config{Code: 3, Label: "class"})
	r, page := modelPage(t, m, slices.Repeat([]*feature.Table{table}, 1_000_000/sampleRows+1)...)
	if r.rows < 1_000_000 || len(page) > 1<<20 {
		t.Errorf("%d rows make a page of %d bytes", r.rows, len(page))
	}
}

func TestFarPointsLeaveTheMap(t *testing.T) {
	plane, points := kernel.NewMatrix(1000, 2), make([]mapPoint, 1000)
	kernel.Uniform(plane.Data, 1, -1, 1)
	plane.Row(3)[1], plane.Row(4)[0], points[3].label, points[4].label = -50, 2.5, "far", "near"
	kept, keptPlane := withoutFarPoints(points, plane)
	if len(kept) != 999 || kept[3].label != "near" || keptPlane.At(3, 0) != 2.5 {
		t.Errorf("kept %d points, the fourth %q at %v", len(kept), kept[3].label, keptPlane.Row(3))
	}
}

func TestLabelsSplitTheScoresAndDrawTheCurve(t *testing.T) {
	table := sampleTable(t)
	m := trained(t, table, evoae.Config{Code: 1, Ignore: []string{"class"}})
	labels := make([]string, table.Len())
	labels[outlierRow], labels[outlierRow+1] = "bad", "bad"
	r := must.Have(NewModel(m, ModelOptions{Anomalous: "bad"}))
	if err := r.Add(must.Have(table.WithLabels(labels))); err != nil {
		t.Fatal(err)
	}
	if groups := r.scores.byName; len(groups["anomalies"]) != 2 || len(groups["normal"]) != table.Len()-2 {
		t.Errorf("%d scores of anomalies, and %d of normal rows", len(groups["anomalies"]), len(groups["normal"]))
	}
	if pictures := r.anomalySection().Pictures; len(pictures) != 2 || pictures[1].Title != "Precision and recall" {
		t.Errorf("the section has %d pictures", len(pictures))
	}
	if _, err := NewModel(nil, ModelOptions{}); err == nil || r.Add(nil) == nil {
		t.Error("nil is no error")
	}
}
