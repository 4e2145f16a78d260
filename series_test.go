package evoae_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

// A logbook is rows of text under a header, which tests spoil in place.
type logbook struct {
	header []string
	rows   [][]string
}

func (l logbook) table() *feature.Table { return must.Have(feature.FromRecords(l.header, l.rows)) }

func (l logbook) add(row, column int, change float64) {
	var v float64
	must.Have(fmt.Sscan(l.rows[row][column], &v))
	l.rows[row][column] = fmt.Sprint(v + change)
}

// without leaves out the first column.
func (l logbook) without() (rest logbook) {
	for _, row := range l.rows {
		rest.rows = append(rest.rows, row[1:])
	}
	rest.header = l.header[1:]
	return rest
}

const rowsPerDay = 48

var firstMonday = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// demand has the columns time, load and noise, every half hour from a day on. load peaks at noon on the days that busy accepts.
func demand(from, days int, busy func(day int) bool) logbook {
	l, r := logbook{header: []string{"time", "load", "noise"}}, rand.New(rand.NewPCG(uint64(from), 1))
	for row := from * rowsPerDay; row < (from+days)*rowsPerDay; row++ {
		load := 10 + 0.2*r.NormFloat64()
		if busy(row / rowsPerDay) {
			load += 5 * math.Exp(-math.Pow(float64(row%rowsPerDay-rowsPerDay/2)/3, 2))
		}
		stamp := firstMonday.Add(time.Duration(row) * 30 * time.Minute).Format(time.DateTime)
		l.rows = append(l.rows, []string{stamp, fmt.Sprintf("%.3f", load), fmt.Sprintf("%.3f", 0.1*r.NormFloat64())})
	}
	return l
}

func everyDay(int) bool { return true }

func trainSeries(t testing.TB, l logbook, config evoae.Config) *evoae.Model {
	config.Task = "series"
	return must.Have(evoae.Train(t.Context(), l.table(), config))
}

func incidentsOf(m *evoae.Model, l logbook) []evoae.Incident {
	log := must.Have(m.NewIncidentLog())
	return append(must.Have(log.Add(l.table(), must.Have(m.Score(l.table(), evoae.ScoreOptions{Explain: 3})))), log.Flush()...)
}

// wantIncident checks for one incident, within some rows, that blames a column first.
func wantIncident(t *testing.T, got []evoae.Incident, from, to int, column string) {
	t.Helper()
	if len(got) != 1 || got[0].StartRow <= from || got[0].EndRow > to || got[0].Reasons[0].Column != column {
		t.Errorf("want one incident of %s in the rows %d to %d, got %+v", column, from+1, to, got)
	}
}

func TestAPeakLeftOutIsOneIncidentOnItsDay(t *testing.T) {
	training, later := demand(0, 28, everyDay), demand(28, 21, func(day int) bool { return day != 33 })
	wantIncident(t, incidentsOf(trainSeries(t, training, evoae.Config{}), later), 5*rowsPerDay, 6*rowsPerDay, "load")
	for _, l := range []logbook{training, later} {
		for _, row := range l.rows {
			row[2] = "0"
		}
	}
	wantIncident(t, incidentsOf(trainSeries(t, training.without(), evoae.Config{}), later.without()), 5*rowsPerDay, 6*rowsPerDay, "load")
}

func TestAWeekdaysPeakIsUnusualOnASunday(t *testing.T) {
	weekday := func(day int) bool { return day%7 < 5 }
	m := trainSeries(t, demand(0, 42, weekday), evoae.Config{})
	if rhythm := m.Describe().Series.Rhythm; rhythm != "weekly" {
		t.Errorf("the rhythm is %q", rhythm)
	}
	wantIncident(t, incidentsOf(m, demand(42, 21, func(day int) bool { return weekday(day) || day == 55 })), 13*rowsPerDay, 14*rowsPerDay, "load")
}

func TestSlowDriftIsNoFloodOfAlarms(t *testing.T) {
	drifting := func(l logbook, before int) logbook {
		for row := range l.rows {
			l.add(row, 2, float64(before*rowsPerDay+row)*0.0003)
		}
		return l
	}
	m, later := trainSeries(t, drifting(demand(0, 42, everyDay), 0), evoae.Config{}), drifting(demand(42, 100, everyDay), 42)
	for row := 3000; row < len(later.rows); row++ {
		later.add(row, 2, 1.5)
	}
	wantIncident(t, incidentsOf(m, later), 3000, 3200, "noise")

	fresh := incidentsOf(trainSeries(t, demand(0, 42, everyDay), evoae.Config{}), drifting(demand(42, 100, everyDay), 0))
	if len(fresh) == 0 || len(fresh) > 3 || fresh[len(fresh)-1].EndRow != 100*rowsPerDay {
		t.Errorf("a drift that training never saw gave %+v", fresh)
	}
}

func TestOutagesAreFlaggedButSingleGapsAreNot(t *testing.T) {
	m, later := trainSeries(t, demand(0, 28, everyDay), evoae.Config{}), demand(28, 7, everyDay)
	for row := range later.rows {
		if row%12 == 0 || row >= 100 && row < 130 {
			later.rows[row][1] = ""
		}
	}
	got := incidentsOf(m, later)
	if wantIncident(t, got, 100, 130, "load"); !strings.HasPrefix(got[0].Explanation(), "load is missing") {
		t.Error(got[0].Explanation())
	}
}

// fleet interleaves machines, each of which runs at its own level and in a mode.
func fleet(from, days int, levels map[string]float64) logbook {
	l := logbook{header: []string{"time", "load", "noise", "machine", "mode"}}
	for _, name := range []string{"a", "b", "c"} {
		if level, ok := levels[name]; ok {
			own := demand(from+int(name[0]-'a')*700, days, everyDay)
			for row, cells := range own.rows {
				own.add(row, 1, level)
				cells[0] = firstMonday.Add(time.Duration(from*rowsPerDay+row) * 30 * time.Minute).Format(time.DateTime)
				l.rows = append(l.rows, append(cells, name, []string{"day", "night", "dusk"}[row/16%3]))
			}
		}
	}
	slices.SortStableFunc(l.rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	return l
}

func fleetModel(t testing.TB) *evoae.Model {
	return trainSeries(t, fleet(0, 21, map[string]float64{"a": 0, "b": 20}), evoae.Config{Group: "machine"})
}

func TestGroupsAreKeptApart(t *testing.T) {
	m, later := fleetModel(t), fleet(21, 7, map[string]float64{"a": 0, "b": 20, "c": 20})
	for row := 300; row < 360; row += 3 {
		later.add(row, 1, 20) // usual for b
	}
	got := incidentsOf(m, later)
	if wantIncident(t, got, 300, 450, "load"); got[0].Group != "a" || got[0].Start != later.rows[300][0] || got[0].Rows != (got[0].EndRow-301)/3+1 {
		t.Errorf("%+v", got[0])
	}
	later.rows[700][4] = "never seen"
	if got := incidentsOf(m, later); len(got) != 2 || got[1].StartRow != 701 || got[1].Reasons[0].Column != "mode" {
		t.Errorf("%+v", got)
	}
	stream := must.Have(m.NewStream(evoae.StreamOptions{MaxGroups: 2}))
	if _, err := stream.Score(later.table()); !errors.Is(err, evoae.ErrTooManyGroups) {
		t.Error(err)
	}
}

func TestScoresDoNotDependOnLaterRowsOrOnTheCalls(t *testing.T) {
	m, later := fleetModel(t), fleet(21, 5, map[string]float64{"a": 0, "b": 21, "c": 0})
	later.rows[50][1], later.rows[90][4] = "", ""
	later.rows = slices.Delete(later.rows, 200, 260)
	options := evoae.ScoreOptions{Explain: 2}
	table := later.table()
	want := must.Have(m.Score(table, options))
	var file bytes.Buffer
	must.Have(m.WriteTo(&file))
	loaded := must.Have(evoae.Read(&file))
	rapid.Check(t, func(t *rapid.T) {
		stream := must.Have(loaded.NewStream(evoae.StreamOptions{ScoreOptions: options}))
		for from := 0; from < len(want); {
			to := min(len(want), from+rapid.IntRange(1, 300).Draw(t, "rows"))
			if from > 3 { // A refused call must leave no trace, even of its good rows.
				if _, err := stream.Score(table.Select([]int{from, 0, 1, 2})); from > 9 && !errors.Is(err, evoae.ErrBackwards) {
					t.Fatal(err)
				}
			}
			var got []evoae.Score
			if rapid.Bool().Draw(t, "as records") {
				records := make([]evoae.Record, to-from)
				for i := range records {
					records[i] = evoae.Record{}
					for column, name := range later.header {
						records[i][name] = table.Text(from+i, column)
					}
					records[i]["time"] = must.Have(time.Parse(time.DateTime, later.rows[from+i][0]))
				}
				got = must.Have(stream.ScoreRecords(records...))
			} else {
				got = must.Have(stream.Score(table.Slice(from, to)))
			}
			if !reflect.DeepEqual(got, want[from:to]) {
				t.Fatalf("the rows %d to %d differ", from, to)
			}
			from = to
		}
	})
}

func TestTrainingSortsByTimeOnAnyNumberOfThreads(t *testing.T) {
	l, later := demand(0, 14, everyDay), demand(14, 2, everyDay).table()
	one, three := trainSeries(t, l, evoae.Config{Threads: 1}), trainSeries(t, l, evoae.Config{Threads: 3})
	var a, b bytes.Buffer
	if must.Have(one.WriteTo(&a)); must.Have(three.WriteTo(&b)) == 0 || !bytes.Equal(a.Bytes(), b.Bytes()) {
		t.Error("the threads change the model")
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(l.rows), func(i, j int) { l.rows[i], l.rows[j] = l.rows[j], l.rows[i] })
	want := must.Have(one.Score(later, evoae.ScoreOptions{}))
	for row, score := range must.Have(trainSeries(t, l, evoae.Config{}).Score(later, evoae.ScoreOptions{})) {
		if !near(score.Value, want[row].Value, 0.02) {
			t.Fatalf("row %d scores %v after training on shuffled rows, and else %v", row, score.Value, want[row].Value)
		}
	}
}

func TestTheRhythmFollowsTheWallClock(t *testing.T) {
	m, later := trainSeries(t, demand(0, 28, everyDay), evoae.Config{}), demand(298, 5, everyDay)
	// The clocks went back from 03:00 to 02:00 on 27 October 2024.
	const change = 2*rowsPerDay + 6
	later.rows = slices.Insert(later.rows, change, slices.Clone(later.rows[change-2]), slices.Clone(later.rows[change-1]))
	if got := incidentsOf(m, later); len(got) > 0 {
		t.Errorf("without zones: %+v", got)
	}
	for row := range later.rows {
		later.rows[row][0] += map[bool]string{true: "+02:00", false: "+01:00"}[row < change]
	}
	if got := incidentsOf(m, later); len(got) > 0 {
		t.Errorf("with zones: %+v", got)
	}
}

func TestASeriesIsEvaluatedAndCalibratedInOrder(t *testing.T) {
	m, later := trainSeries(t, demand(0, 28, everyDay), evoae.Config{}), demand(28, 14, func(day int) bool { return day != 33 })
	labels := slices.Repeat([]string{"fine"}, len(later.rows))
	copy(labels[5*rowsPerDay+20:], slices.Repeat([]string{"bad"}, 16))
	table := must.Have(later.table().WithLabels(labels))
	if e := must.Have(m.Evaluate(table, evoae.EvalOptions{Normal: "fine"})); e.ROCAUC < 0.9 {
		t.Errorf("the ROC-AUC is %v", e.ROCAUC)
	}
	for row := range later.rows {
		later.add(row, 2, 0.4)
	}
	table = must.Have(later.table().WithLabels(labels))
	calibrated := must.Have(m.Calibrate(table, evoae.EvalOptions{Normal: "fine"}))
	if before, after := must.Have(m.Threshold(0)), must.Have(calibrated.Threshold(0)); after < 2*before {
		t.Errorf("shifted rows moved the threshold from %v to %v", before, after)
	}
}

func TestWhatASeriesRefuses(t *testing.T) {
	l := demand(0, 7, everyDay)
	undatable := demand(0, 7, everyDay)
	undatable.rows[9][0] = "yesterday"
	for want, try := range map[string]struct {
		logbook
		evoae.Config
	}{
		"48 rows or more": {logbook{l.header, l.rows[:20]}, evoae.Config{}},
		"are too many":    {l, evoae.Config{Window: 300}},
		"2 rows or more":  {l, evoae.Config{Window: 1}},
		"no column":       {l, evoae.Config{Group: "site"}},
		"too few rows":    {l, evoae.Config{Group: "time"}},
		"is not a date":   {undatable, evoae.Config{}},
		"only the method": {l, evoae.Config{Method: "adam"}},
		"does not apply":  {l, evoae.Config{Epochs: 3}},
	} {
		try.Task = "series"
		if _, err := evoae.Train(t.Context(), try.table(), try.Config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	m := trainSeries(t, l, evoae.Config{Window: 24})
	if windows := m.Describe().Series.Windows; !slices.Equal(windows, []int{24}) {
		t.Error(windows)
	}
	if _, err := m.ScoreRecord(evoae.Record{"load": 1, "noise": 0}, evoae.ScoreOptions{}); err == nil {
		t.Error("a record was scored without the rows before it")
	}
}

func TestAnySmallSeriesTrainsOrIsRefused(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		l := fleet(0, 2, map[string]float64{"a": 0, "b": 1e6, "c": 0})
		l.rows = l.rows[:rapid.IntRange(40, len(l.rows)).Draw(r, "rows")]
		for range rapid.IntRange(0, 3).Draw(r, "faults") {
			column, from := rapid.IntRange(0, 4).Draw(r, "column"), rapid.IntRange(0, len(l.rows)).Draw(r, "from")
			cell := rapid.SampledFrom([]string{"", l.rows[0][column]}).Draw(r, "cell")
			for _, row := range l.rows[from:rapid.IntRange(from, len(l.rows)).Draw(r, "to")] {
				row[column] = cell
			}
		}
		config := evoae.Config{Task: "series", Group: rapid.SampledFrom([]string{"", "machine"}).Draw(r, "group"), Window: rapid.SampledFrom([]int{0, 0, 2, 9}).Draw(r, "window")}
		m, err := evoae.Train(t.Context(), l.table(), config)
		if err != nil {
			if strings.Contains(err.Error(), "finite") || strings.Contains(err.Error(), "out of range") {
				r.Fatal(err)
			}
			return
		}
		for _, score := range must.Have(m.Score(fleet(2, 1, map[string]float64{"a": 0}).table(), evoae.ScoreOptions{Explain: 3})) {
			if !(score.Value >= 0 && score.Value < math.MaxFloat32) {
				r.Fatal(score)
			}
		}
	})
}

func ExampleStream() {
	wave := func(i int) float64 { return math.Sin(float64(i)/4) + 0.05*math.Sin(float64(i*i)) }
	var history []float64
	for i := range 2000 {
		history = append(history, wave(i))
	}
	table, _ := feature.FromMatrix(history, 1, "level")
	model, _ := evoae.Train(context.Background(), table, evoae.Config{Task: "series"})
	stream, _ := model.NewStream(evoae.StreamOptions{ScoreOptions: evoae.ScoreOptions{Explain: 1}})
	for i := range 300 {
		level := wave(i)
		if i == 207 {
			level = -level // a usual value, at the wrong moment
		}
		if scores, _ := stream.ScoreRecords(evoae.Record{"level": level}); scores[0].Anomaly {
			fmt.Println("row", i, "is flagged for its", scores[0].Reasons[0].Column)
			break
		}
	}
	// Output: row 207 is flagged for its level
}

func BenchmarkSeries(b *testing.B) {
	const rows, channels = 25_000, 38
	values, r := make([]float32, rows*channels), rand.New(rand.NewPCG(1, 1))
	for i := range values {
		values[i] = float32(math.Sin(float64(i/channels)/float64(9+i%channels)) + 0.1*r.NormFloat64())
	}
	table := must.Have(feature.FromMatrix(values, channels))
	train := func() *evoae.Model { return must.Have(evoae.Train(b.Context(), table, evoae.Config{Task: "series"})) }
	b.Run("train", func(b *testing.B) {
		for b.Loop() {
			train()
		}
	})
	b.Run("score", func(b *testing.B) {
		m := train()
		for b.Loop() {
			must.Have(m.Score(table, evoae.ScoreOptions{}))
		}
		b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
	})
}

func TestASpikeInASmoothSignalIsBlamedOnItsOwnRow(t *testing.T) {
	smooth := func(from, rows int) logbook {
		l := logbook{header: []string{"heat"}}
		for row := from; row < from+rows; row++ {
			l.rows = append(l.rows, []string{fmt.Sprint(10*math.Sin(float64(row)/23) + 10*math.Sin(float64(row)/37.7))})
		}
		return l
	}
	m, later := trainSeries(t, smooth(0, 6000), evoae.Config{}), smooth(6000, 2000)
	later.add(1000, 0, 9)
	got := incidentsOf(m, later)
	if len(got) != 1 || got[0].StartRow != 1001 || !strings.HasPrefix(later.rows[1000][0], got[0].Reasons[0].Seen[:4]) {
		t.Errorf("want one incident from row 1001, which is %s, got %+v", later.rows[1000][0], got)
	}
}
