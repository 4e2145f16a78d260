package evoae_test

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/must"
)

func flaggedShare(scores []evoae.Score) (share float64) {
	for _, s := range scores {
		if s.Anomaly {
			share += 1 / float64(len(scores))
		}
	}
	return share
}

func TestFreshRowsAreFlaggedAtTheStatedRate(t *testing.T) {
	m, fresh := detector(t), sensorTable(t, sensorRows(10_000, 2))
	for _, rate := range []float64{0.01, 0.1} {
		monitor := must.Get(m.NewMonitor(evoae.ScoreOptions{FalseAlarmRate: rate}))(t)
		scores, threshold := must.Get(monitor.Score(fresh))(t), must.Get(m.Threshold(rate))(t)
		if share := flaggedShare(scores); !near(share, rate, 3*math.Sqrt(rate*(1-rate)*(1/float64(m.Describe().Calibration.Rows)+1.0/10_000))) {
			t.Errorf("at a rate of %v, %v of the rows are flagged", rate, share)
		}
		if slices.ContainsFunc(scores, func(s evoae.Score) bool { return s.Anomaly != (s.Value >= threshold) }) {
			t.Error("a flag disagrees with the threshold")
		}
		if drift := monitor.Drift(); drift != nil {
			t.Errorf("a false drift: %v", drift)
		}
	}
}

func TestAPushedColumnIsFlaggedAndNamedFirst(t *testing.T) {
	for name, m := range map[string]*evoae.Model{"population": detector(t), "one network": classifier(t)} {
		values := sensorRows(600, 2)
		for row := range 600 {
			values[6*row+row%6] += float32(float64(row/6%2*16-8) * m.Schema().Inputs()[row%6].Scale)
		}
		named := 0
		for row, s := range must.Get(m.Score(sensorTable(t, values), evoae.ScoreOptions{Explain: 2}))(t) {
			if s.Anomaly && s.Reasons[0].Column == sensorNames[row%6] {
				named++
			}
		}
		if named < 570 {
			t.Errorf("%s: %d of 600 rows are flagged and explained", name, named)
		}
	}
}

var normalPump = evoae.Record{"speed": 1500, "flow": 30, "pressure": 4.1, "heat": 60, "mode": "economy", "valve": true}

func TestOddCellsCountAgainstARow(t *testing.T) {
	for _, c := range []struct {
		column string
		value  any
		want   string // the start of the explanation, or "" for a row that is not flagged
	}{
		{"heat", 60.1, ""},
		{"heat", nil, ""}, // Training had such gaps.
		{"flow", nil, "flow is missing, expected "},
		{"mode", nil, "mode is missing, expected economy"},
		{"mode", "turbo", "mode is turbo, expected economy"},
		{"flow", 38, "flow is 38, expected "}, // A common value, but not at this speed.
		{"flow", 1e30, "flow is 1e+30, expected "},
	} {
		record := maps.Clone(normalPump)
		record[c.column] = c.value
		s := must.Get(pumpDetector(t).ScoreRecord(record, evoae.ScoreOptions{Explain: 1}))(t)
		if s.Anomaly != (c.want != "") || !strings.HasPrefix(s.Explanation(), c.want) || math.IsInf(s.Value, 0) || !(s.TailProbability >= 0) {
			t.Errorf("%s = %v: %+v", c.column, c.value, s)
		} else if c.column == "flow" && !near(must.Get(strconv.ParseFloat(s.Reasons[0].Expected, 64))(t), 29.8, 1) {
			t.Errorf("flow = %v: %v", c.value, s.Reasons[0])
		}
	}
}

func TestDriftNamesTheColumnThatMoved(t *testing.T) {
	for change, move := range map[string]func(float32) float32{
		"mean 5.":      func(x float32) float32 { return x + 1.2 },
		"100% missing": func(float32) float32 { return float32(math.NaN()) },
	} {
		values := sensorRows(500, 2)
		for i := 2; i < len(values); i += 6 {
			values[i] = move(values[i])
		}
		monitor := must.Get(detector(t).NewMonitor(evoae.ScoreOptions{}))(t)
		must.Get(monitor.Score(sensorTable(t, values)))(t)
		if d := monitor.Drift(); d == nil || d.Rows != 500 || d.Columns[0].Column != "pressure" || !strings.Contains(d.String(), change) {
			t.Errorf("want pressure and %q, got %v", change, d)
		}
	}
}
