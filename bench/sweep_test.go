package main

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/kernel"
)

func TestTheSweepHasEveryMethodOnEveryFamilyOnce(t *testing.T) {
	count := map[string]int{}
	for _, c := range allCells(kernel.Family()) {
		count[c.String()]++
	}
	for name, n := range count {
		if n > 1 {
			t.Errorf("%d cells are called %s", n, name)
		}
	}
	for _, m := range evoae.Methods() {
		for _, family := range kernel.Families() {
			c := cell{job: &task{name: m.Name}, way: commandLine, size: usual.name, format: "csv", threads: min(2, threads()), family: family}
			if count[c.String()] == 0 {
				t.Errorf("there is no cell %s", c)
			}
		}
	}
}

func TestCellsAreRankedAndTheirGrowthIsFound(t *testing.T) {
	base := cell{job: &task{name: "job", usual: workload{rows: 3, columns: 2}}, way: "cli", format: "csv", threads: 2, family: "avx2"}
	other := base
	other.format = "npy" // It has no usual cell.
	results := []result{
		{base.sized(usual), lap{seconds: 1, peak: 10e6}, yardstick{"JAX", 2}},
		{base.sized(longer), lap{seconds: 8, peak: 20e6}, yardstick{"JAX", 24}},
		{base.sized(wider), lap{seconds: 4, peak: 150e6}, yardstick{"JAX", 2}},
		{other.sized(wider), lap{seconds: 4}, yardstick{ceilingName, 1}},
	}
	want := [][]string{
		{"job/cli/wide/csv/2/avx2", "3 × 20", "4.00 s", "150 MB", "JAX", "2.00 s", "0.50"},
		{"job/cli/usual/csv/2/avx2", "3 × 2", "1.00 s", "10 MB", "JAX", "2.00 s", "2.00"},
		{"job/cli/long/csv/2/avx2", "30 × 2", "8.00 s", "20 MB", "JAX", "24.00 s", "3.00"},
	}
	if got := ranking(results, func(r result) bool { return r.against == "JAX" })[1:]; !reflect.DeepEqual(got, want) {
		t.Errorf("ranked %q, want %q", got, want)
	}
	want = [][]string{{"job/cli/wide/csv/2/avx2", "4.00", "15.00", "1.00"}, {"job/cli/long/csv/2/avx2", "8.00", "2.00", "12.00"}}
	if got := growth(results)[1:]; !reflect.DeepEqual(got, want) {
		t.Errorf("growth %q, want %q", got, want)
	}
}

func TestEveryJobOfTheSweepRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the command")
	}
	var messages bytes.Buffer
	file, root := filepath.Join(t.TempDir(), "sweep.csv"), newRoot()
	root.SetArgs([]string{"sweep", "/tiny/", "--python=", "--rounds=1", "--csv", file})
	root.SetOut(&messages)
	root.SetErr(&messages)
	if err := root.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err, messages.String())
	}
	text, _ := os.ReadFile(file)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, job := range slices.Concat(trainingTasks(), commandTasks()) {
		for _, way := range job.ways {
			if !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == job.name && row[1] == way && row[8] != "0" }) {
				t.Errorf("%s/%s has no time", job.name, way)
			}
		}
	}
}
