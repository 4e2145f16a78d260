package evoae_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/must"
)

// noisier makes the sensors' pressure less exact than in training.
func noisier(rows int, seed uint64) []float32 {
	values, other := sensorRows(rows, seed), sensorRows(rows, seed+100)
	for row := range rows {
		values[6*row+2] += 0.15 * other[6*row+5]
	}
	return values
}

func TestCalibratingSetsTheRateOnNewRowsAndKeepsTheScores(t *testing.T) {
	m, later := detector(t), sensorTable(t, noisier(4000, 3))
	values, labels := noisier(4400, 2), slices.Repeat([]string{"ok"}, 4400)
	for row := range 400 {
		values[6*row], labels[row] = 1e5, "fault"
	}
	table := must.Have(sensorTable(t, values).WithLabels(labels))
	before := must.Have(m.Score(later, evoae.ScoreOptions{}))
	for _, options := range []evoae.EvalOptions{{Normal: "ok", FalseAlarmRate: 0.05}, {Anomalous: "fault", FalseAlarmRate: 0.05}} {
		var file bytes.Buffer
		must.Have(must.Have(m.Calibrate(table, options)).WriteTo(&file))
		calibrated := must.Have(evoae.Read(&file))
		after := must.Have(calibrated.Score(later, evoae.ScoreOptions{}))
		if c := calibrated.Describe().Calibration; c.Rows != 4000 || c.Source != "validation" || flaggedShare(before) < 0.03 || !near(flaggedShare(after), 0.05, 0.015) {
			t.Errorf("%+v: the flagged share goes from %v to %v", c, flaggedShare(before), flaggedShare(after))
		}
		if !slices.EqualFunc(before, after, func(a, b evoae.Score) bool { return a.Value == b.Value }) {
			t.Error("the scores changed")
		}
		if gap := sensorTable(t, []float32{1500, 30, 4, 12, 60, float32(math.NaN())}); !must.Have(calibrated.Score(gap, evoae.ScoreOptions{}))[0].Anomaly {
			t.Error("a gap where training had none is no longer flagged")
		}
	}
	if flaggedShare(must.Have(m.Score(later, evoae.ScoreOptions{}))) != flaggedShare(before) {
		t.Error("the first model changed")
	}
	for want, options := range map[string]evoae.EvalOptions{"`normal`": {}, "20 normal rows or more": {Normal: "fine"}, "between 0 and 1": {FalseAlarmRate: 5}} {
		if _, err := m.Calibrate(table, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives the error %v", options, err)
		}
	}
}

func TestAnotherRateIsStoredWithoutRows(t *testing.T) {
	m := detector(t)
	if got, want := must.Have(must.Have(m.WithFalseAlarmRate(0.002)).Threshold(0)), must.Have(m.Threshold(0.002)); got != want || got <= must.Have(m.Threshold(0)) {
		t.Errorf("the threshold is %v, not %v", got, want)
	}
}

func TestFewRowsGiveLittleCertainty(t *testing.T) {
	m := must.Have(evoae.Train(t.Context(), sensorTable(t, sensorRows(80, 1)), evoae.Config{Task: "anomaly", FalseAlarmRate: 0.05}))
	far := sensorTable(t, []float32{1e6, 30, 4, 12, 60, 0})
	for rate, want := range map[float64]float64{0.05: 1.0 / 81, 0.001: 0.001} {
		if s := must.Have(m.Score(far, evoae.ScoreOptions{FalseAlarmRate: rate}))[0]; s.TailProbability != want || !s.Extrapolated || !s.Anomaly {
			t.Errorf("at a rate of %v: %+v", rate, s)
		}
	}
}

func TestNilIsAnErrorInScoring(t *testing.T) {
	table, second := sensorTable(t, sensorRows(30, 2)), func(_ any, err error) error { return err }
	m, none := detector(t), (*evoae.Model)(nil)
	for i, err := range []error{
		second(m.Score(nil, evoae.ScoreOptions{})), second(m.Evaluate(nil, evoae.EvalOptions{})), second(m.Calibrate(nil, evoae.EvalOptions{})),
		second(must.Have(m.NewMonitor(evoae.ScoreOptions{})).Score(nil)), second(none.Score(table, evoae.ScoreOptions{})), second(none.Threshold(0)),
		second(none.Evaluate(table, evoae.EvalOptions{})), second(none.Calibrate(table, evoae.EvalOptions{})), second(new(evoae.Model).ScoreRecord(nil, evoae.ScoreOptions{})),
	} {
		if err == nil {
			t.Errorf("call %d gives no error", i)
		}
	}
}
