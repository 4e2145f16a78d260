package study

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// courier passes rows and jobs through bytes, as an executor on other machines would.
type courier struct{ rows bytes.Buffer }

func (c *courier) Execute(ctx context.Context, b *Batch) error {
	if err := b.Rows.Write(&c.rows); err != nil {
		return err
	}
	rows, err := ReadRows(bytes.NewReader(c.rows.Bytes()))
	if err != nil {
		return err
	}
	for _, i := range b.Missing() {
		var sent Job
		text, err := json.Marshal(b.Jobs[i])
		if err != nil {
			return err
		}
		err = json.Unmarshal(text, &sent)
		outcome, model, failure := sent.Execute(ctx, rows, Site{Threads: 1})
		if err = errors.Join(err, failure); err == nil {
			err = b.Finish(b.Jobs[i], outcome, model)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// orders has what plain numbers lack: words, gaps, markers, dates, ids and a decimal comma.
func orders() string {
	text := []byte("Orders\n\nname;day;colour;paid;weight;price;class\n")
	for i := range 90 {
		weight := []string{fmt.Sprintf("%d,5", i%17), "", "10000000", fmt.Sprint(i % 5), fmt.Sprint(i % 7)}[i%5]
		text = fmt.Appendf(text, "customer-%03d;2020-01-%02d;%s;%t;%s;%d;%02d\n", i, 1+i%28, []string{"red", "Green", "?", "blue"}[i%4], i%3 == 0, weight, i*i%31, i%2)
	}
	return string(text)
}

func TestRunsElsewhereEqualRunsHere(t *testing.T) {
	for name, text := range map[string]string{
		"numbers": small + twoMethods + "generations = 10_000_000\nsweep.population = [10, 20]\n",
		"words":   "data = 'orders.csv'\nlabel = 'class'\nmissing = [10000000, nan]\nid = ['name']\nruns = 1\ncode = 2\nevaluations = 100\n" + twoMethods,
		"several": "data = ['orders.csv', 'data.csv']\nlabel = 'class'\nsplits = 2\nsame_start = true\nruns = 1\ncode = 2\nevaluations = 100\n" + twoMethods,
		"images":  "data = 'digits'\ntrain_rows = 50\ntest_rows = 30\nruns = 1\ncode = 3\ngenerations = 3\nbaselines = []\n[[method]]\nname = 'vlc-ga'\ntied = false\nset.variation = 0.1\n",
	} {
		t.Run(name, func(t *testing.T) {
			s, here, there := load(t, text), t.TempDir(), t.TempDir()
			write(t, filepath.Join(filepath.Dir(s.source.name), "orders.csv"), orders())
			s.Settings["checkpoint-every"] = time.Hour
			want := timeless(t, run(t, s, here), here)
			s.Executor = &courier{}
			if got := timeless(t, run(t, s, there), there); got != want {
				t.Errorf("elsewhere:\n%s\nhere:\n%s", got, want)
			}
		})
	}
}

// ReadRows compares checksums, which cover how each column is read and every scaled value.
func TestAnyRowsMeanTheSameElsewhere(t *testing.T) {
	columns := []func(row int, r *rand.Rand) string{
		func(row int, _ *rand.Rand) string { return fmt.Sprint(row + 1) },
		func(row int, _ *rand.Rand) string { return fmt.Sprint(1000 + 7*row) },
		func(row int, _ *rand.Rand) string { return fmt.Sprint(row / 50) },
		func(row int, _ *rand.Rand) string { return fmt.Sprint("id-", row) },
		func(row int, _ *rand.Rand) string { return time.Unix(int64(row)*86400, 0).UTC().Format(time.DateOnly) },
		func(_ int, r *rand.Rand) string { return fmt.Sprint(r.IntN(256)) },
		func(_ int, r *rand.Rand) string { return fmt.Sprint(1e6 + r.NormFloat64()) },
		func(_ int, r *rand.Rand) string { return []string{"", "NA", "-200", "3.5", "4.25", "9"}[r.IntN(6)] },
		func(_ int, r *rand.Rand) string { return []string{"a", "B", "b", "007", "yes"}[r.IntN(5)] },
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	rapid.Check(t, func(r *rapid.T) {
		kinds := rapid.SliceOfN(rapid.IntRange(0, len(columns)-1), 0, 6).Draw(r, "columns")
		rows, seed := rapid.SampledFrom([]int{25, 300, 6000}).Draw(r, "rows"), rapid.Uint64().Draw(r, "seed")
		random, text := rand.New(rand.NewPCG(seed, 0)), []byte("value")
		for i := range kinds {
			text = fmt.Append(text, ",column", i)
		}
		for row := range rows {
			text = fmt.Append(text, "\n", random.IntN(200))
			for _, kind := range kinds {
				text = append(append(text, ','), columns[kind](row, random)...)
			}
		}
		s := Study{Data: write(t, path, string(text)), Seed: seed, TrainRows: rapid.IntRange(10, rows*4/5).Draw(r, "train")}
		s.Splits, s.Runs, s.Baselines, s.Methods = rapid.IntRange(1, 2).Draw(r, "splits"), 1, []string{}, []Method{{Name: "pso"}}
		here, err := s.Plan(filepath.Dir(path))
		if err != nil {
			r.Skip(err)
		}
		var sent bytes.Buffer
		err = here.rows.Write(&sent)
		if _, failure := ReadRows(&sent); err != nil || failure != nil {
			r.Fatal(err, failure)
		}
	})
}

func TestOnlyTheRowsOfTheSplitTravel(t *testing.T) {
	s, sent := load(t, "data = 'orders.csv'\ntrain_rows = 20\ntest_rows = 10\nruns = 1\ncode = 2\nevaluations = 100\nbaselines = []\n"+twoMethods), &courier{}
	write(t, s.Data, orders())
	s.Executor = sent
	run(t, s, t.TempDir())
	if got := strings.Count(sent.rows.String(), "customer-"); got != 30 {
		t.Errorf("%d customers were sent, of the 30 in use", got)
	}
	for _, length := range []int{0, 100, sent.rows.Len() - 1} {
		_, err := ReadRows(bytes.NewReader(sent.rows.Bytes()[:length]))
		wantError(t, err, "cannot read the rows")
	}
	_, err := ReadRows(strings.NewReader(strings.ReplaceAll(sent.rows.String(), "Green", "Brown")))
	wantError(t, err, "other values")
}

func TestGoFunctionsDoNotTravel(t *testing.T) {
	s := load(t, small+twoMethods)
	s.Methods[0], s.Executor = watchedPSO(func() {}), &courier{}
	_, err := s.Run(t.Context(), t.TempDir())
	wantError(t, err, "watched uses Go functions")
}

type idler struct{}

func (idler) Execute(context.Context, *Batch) error { return nil }

func TestAnExecutorCannotSkipARun(t *testing.T) {
	s := load(t, small+twoMethods)
	s.Executor = idler{}
	_, err := s.Run(t.Context(), t.TempDir())
	wantError(t, err, "before run 1 of pso had ended")
}
