package evoae_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

// drawnRows makes a table of rows that draw gives, with the columns x1, x2 and so on.
func drawnRows(rows int, seed uint64, draw func(r *rand.Rand) []float64) *feature.Table {
	random, values := rand.New(rand.NewPCG(seed, 0)), []float64(nil)
	for range rows {
		values = append(values, draw(random)...)
	}
	return must.Have(feature.FromMatrix(values, len(values)/rows))
}

// mixedCauses gives a row of width values that follow a few causes, with a little noise.
func mixedCauses(r *rand.Rand, width, causes int, noise float64) []float64 {
	row := make([]float64, width)
	for cause := range causes {
		size := r.NormFloat64()
		for i := range row {
			row[i] += size * math.Sin(float64((i+1)*(i+3+cause)*(cause+1)))
		}
	}
	for i := range row {
		row[i] += noise * r.NormFloat64()
	}
	return row
}

func TestEachKindOfFaultIsFlaggedAndNamed(t *testing.T) {
	// Each function gives a normal row, or one whose second column is at fault.
	for name, draw := range map[string]func(r *rand.Rand, fault float64) []float64{
		"a probe leaves its twins": func(r *rand.Rand, fault float64) []float64 {
			level := 50 + 20*r.NormFloat64()
			return []float64{level + r.NormFloat64(), level + r.NormFloat64() + 12*fault, level + r.NormFloat64(), level + r.NormFloat64()}
		},
		"one of many columns moves": func(r *rand.Rand, fault float64) []float64 {
			row := mixedCauses(r, 40, 5, 0.3)
			row[1] += 2.5 * fault
			return row
		},
		"one column of a wide table moves": func(r *rand.Rand, fault float64) []float64 {
			row := mixedCauses(r, 700, 5, 0.3)
			row[1] += 3 * fault
			return row
		},
		"a constant changes a little": func(r *rand.Rand, fault float64) []float64 {
			return slices.Insert(mixedCauses(r, 12, 3, 1), 1, 7+0.01*fault)
		},
		"an amount is a hundred times its due": func(r *rand.Rand, fault float64) []float64 {
			size := math.Exp(9 + 3*r.NormFloat64())
			return []float64{size, size * math.Exp(0.3*r.NormFloat64()) * math.Pow(100, fault), size / 50 * math.Exp(0.3*r.NormFloat64())}
		},
		"a row lies between clusters": func(r *rand.Rand, fault float64) []float64 {
			row, cluster := mixedCauses(r, 4, 0, 0.1), float64(int(math.Sqrt(64*r.Float64()))) // The first is rare.
			for i := range row {
				row[i] += 4 * math.Sin((cluster+1)*(cluster+2)*float64(i+1))
			}
			row[1] -= math.Copysign(1.3*fault, row[1])
			return row
		},
	} {
		m := must.Have(evoae.Train(t.Context(), drawnRows(1500, 1, func(r *rand.Rand) []float64 { return draw(r, 0) }), evoae.Config{Task: "anomaly"}))
		var flagged, named int
		for _, s := range must.Have(m.Score(drawnRows(100, 2, func(r *rand.Rand) []float64 { return draw(r, 1) }), evoae.ScoreOptions{Explain: 1})) {
			if s.Anomaly {
				if flagged++; s.Reasons[0].Column == "x2" {
					named++
				}
			}
		}
		fresh := flaggedShare(must.Have(m.Score(drawnRows(2000, 3, func(r *rand.Rand) []float64 { return draw(r, 0) }), evoae.ScoreOptions{})))
		if flagged < 95 || named < 90 || fresh > 0.03 {
			t.Errorf("%s: %d of 100 rows are flagged and %d explained, and %v of normal ones flagged", name, flagged, named, fresh)
		}
	}
}

func TestAChangeOfRegimeDoesNotRuinTheThreshold(t *testing.T) {
	const rows = 1000
	for _, lateRows := range []int{20, 40, 200, 500} {
		random, records := rand.New(rand.NewPCG(1, 0)), [][]string(nil)
		for i := range rows {
			level := float64(min(max(i-(rows-lateRows-1), 0), 1))
			records = append(records, []string{
				time.Date(2024, 1, 1, i, 0, 0, 0, time.UTC).Format(time.DateTime),
				fmt.Sprint(10 + 12*level + random.NormFloat64()), fmt.Sprint(50 + 40*level + 2*random.NormFloat64()), fmt.Sprint(random.NormFloat64()),
			})
		}
		m := must.Have(evoae.Train(t.Context(), must.Have(feature.FromRecords([]string{"time", "a", "b", "c"}, records)), evoae.Config{Task: "anomaly"}))
		cases := map[[3]float64]bool{{10, 50, 0}: false, {10, 50, 7}: true, {22, 90, 7}: true}
		if lateRows >= 200 { // A shorter stretch may as well be an incident.
			cases[[3]float64{22, 90, 0}] = false
		}
		for row, want := range cases {
			if s := must.Have(m.ScoreRecord(evoae.Record{"a": row[0], "b": row[1], "c": row[2]}, evoae.ScoreOptions{})); s.Anomaly != want {
				t.Errorf("after %d rows of a new regime, %v gives %+v", lateRows, row, s)
			}
		}
	}
}

func TestColumnsThatAreHugeTogetherAreNamed(t *testing.T) {
	for _, scale := range []string{"", "standard"} {
		random, records := rand.New(rand.NewPCG(1, 0)), [][]string(nil)
		for i := range 400 {
			parts := math.Round(math.Exp(6 + 1.5*random.NormFloat64()))
			if i < 2 {
				parts = 4e7 * float64(i+1)
			}
			records = append(records, []string{fmt.Sprint(parts), fmt.Sprint(1.25 * parts), string(rune('A' + random.IntN(4))), fmt.Sprint(150 + 30*random.NormFloat64())})
		}
		table := must.Have(feature.FromRecords([]string{"parts", "total", "site", "speed"}, records))
		m := must.Have(evoae.Train(t.Context(), table, evoae.Config{Task: "anomaly", Scale: scale}))
		for row, s := range must.Have(m.Score(table, evoae.ScoreOptions{Explain: 2, FalseAlarmRate: 0.2})) {
			why := s.Explanation()
			named := s.Anomaly && strings.Contains(why, "parts") && strings.Contains(why, "total")
			if s.Anomaly && why == "" || row < 2 && !named {
				t.Errorf("scale %q, row %d: %+v", scale, row, s)
			}
		}
	}
}

func TestKnownAnomaliesTeachTheirKindAndHideNoOther(t *testing.T) {
	// The known kind lies well within the normal rows' range, and eight columns are noise.
	draw := func(rows, bad int, seed uint64) *feature.Table {
		return drawnRows(rows, seed, func(r *rand.Rand) []float64 {
			row := mixedCauses(r, 10, 0, 1)
			if bad--; bad >= 0 {
				row[0], row[1] = 1.9+0.15*row[0], -1.9+0.15*row[1]
			}
			return row
		})
	}
	labelled := func(rows, bad int, seed uint64) *feature.Table {
		return must.Have(draw(rows, bad, seed).WithLabels(append(slices.Repeat([]string{"bad"}, bad), make([]string, rows-bad)...)))
	}
	train, test := labelled(2000, 12, 1), labelled(2000, 60, 2)
	taught := must.Have(evoae.Train(t.Context(), train, evoae.Config{Task: "anomaly", Anomalous: "bad"}))
	untaught := must.Have(evoae.Train(t.Context(), draw(2000, 0, 1), evoae.Config{Task: "anomaly"}))
	with, without := must.Have(taught.Evaluate(test, evoae.EvalOptions{})), must.Have(untaught.Evaluate(test, evoae.EvalOptions{Anomalous: "bad"}))
	if with.Anomalies != 60 || with.AveragePrecision < 0.6 || without.AveragePrecision > 0.2 || with.FalseAlarms > 0.025 {
		t.Errorf("with labels: %+v; without: %+v", with.Detection, without.Detection)
	}
	other := drawnRows(100, 3, func(r *rand.Rand) []float64 { return append(mixedCauses(r, 9, 0, 1), 8) })
	for _, s := range must.Have(taught.Score(other, evoae.ScoreOptions{Explain: 1})) {
		if !s.Anomaly || s.Reasons[0].Column != "x10" {
			t.Fatalf("a kind that no label showed gives %+v", s)
		}
	}
}
