package main

import (
	"bytes"
	"encoding/csv"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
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

func TestTheSweepTrainsEveryTask(t *testing.T) {
	for _, name := range evoae.Tasks()[1:] {
		if !slices.ContainsFunc(trainingTasks(), func(job *task) bool { return strings.TrimPrefix(job.name, "train-") == name }) {
			t.Errorf("no job trains the task %s", name)
		}
	}
}

func TestCellsAreRankedAndTheirGrowthIsFound(t *testing.T) {
	base := cell{job: &task{name: "job", usual: workload{rows: 3, columns: 2}}, way: "cli", format: "csv", threads: 2, family: "avx2"}
	other := base
	other.format = "npy" // It has no usual cell.
	results := []result{
		{base.sized(usual), lap{seconds: 1, peak: 10e6}, yardstick{"JAX", 2}, nil},
		{base.sized(longer), lap{seconds: 8, peak: 20e6}, yardstick{"JAX", 24}, nil},
		{base.sized(wider), lap{seconds: 4, peak: 150e6}, yardstick{"JAX", 2}, nil},
		{other.sized(wider), lap{seconds: 4}, yardstick{ceilingName, 1}, nil},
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
	second := cell{job: &task{name: "second"}, size: tiny.name, family: "avx2"}
	results[3] = result{second, lap{seconds: 4}, yardstick{"JAX", 1}, nil}
	results = append(results, result{cell: second, lap: lap{seconds: 1}, failure: io.EOF})
	want = [][]string{
		{"job", "avx2", "3", "2.00", "0.50", "1", "0"}, {"second", "avx2", "1", "0.25", "0.25", "1", "1"}, {"all jobs", "avx2", "4", "1.25", "0.25", "2", "1"},
	}
	if got := medians(results)[1:]; !reflect.DeepEqual(got, want) {
		t.Errorf("medians %q, want %q", got, want)
	}
}

// runSweep returns the rows of the sweep's file, what it printed, and its error.
func runSweep(t *testing.T, args ...string) ([][]string, string, error) {
	t.Helper()
	if testing.Short() {
		t.Skip("it builds the command")
	}
	var printed bytes.Buffer
	file, root := filepath.Join(t.TempDir(), "sweep.csv"), newRoot()
	root.SetArgs(append([]string{"sweep", "--rounds=1", "--csv", file}, args...))
	root.SetOut(&printed)
	root.SetErr(&printed)
	err := root.ExecuteContext(t.Context())
	text, _ := os.ReadFile(file)
	return must.Get(csv.NewReader(bytes.NewReader(text)).ReadAll())(t), printed.String(), err
}

func TestEveryJobOfTheSweepRuns(t *testing.T) {
	rows, printed, err := runSweep(t, "/tiny/", "--python=")
	if err != nil {
		t.Fatal(err, printed)
	}
	for _, job := range slices.Concat(trainingTasks(), commandTasks()) {
		for _, way := range job.ways {
			if !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == job.name && row[1] == way && row[8] != "0" }) {
				t.Errorf("%s/%s has no time", job.name, way)
			}
		}
	}
}

// faultyPeer fails in another way for each of three outputs.
const faultyPeer = `while read -r request; do case $request in
	*code*) echo Traceback >&2; echo "No module named onnx" >&2; exit 1;;
	*reconstruction*) echo "no figures";;
	*probabilities*) read -r forever;;
	*) echo '{"seconds": 2}';;
esac; done`

func TestAFailingPeerDoesNotEndTheSweep(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip(err)
	}
	script := filepath.Join(t.TempDir(), "peer.sh")
	if err := os.WriteFile(script, []byte(faultyPeer), 0o600); err != nil {
		t.Fatal(err)
	}
	for python, causes := range map[string][]string{
		shell:           {"No module named onnx", "no figures", "no answer in 2s", ""},
		script + ".not": slices.Repeat([]string{"did not start"}, 4),
	} {
		rows, printed, err := runSweep(t, "^(encode|reconstruct|predict|score)/rows/tiny/", "--python", python, "--peer", script, "--peer-limit=2s")
		if err == nil || !strings.Contains(err.Error(), "of 4 cells failed") || len(rows) != 1+len(causes) {
			t.Fatalf("got %d rows and the error %v\n%s", len(rows), err, printed)
		}
		_, listed, _ := strings.Cut(printed, "Cells that failed")
		for i, cause := range causes {
			ours, theirs, failure := rows[1+i][8], rows[1+i][11], rows[1+i][13]
			if ours == "0" || (theirs == "2") != (cause == "") || !strings.Contains(failure, cause) || !strings.Contains(listed, cause) {
				t.Errorf("got %q, want evoae's time and the cause %q\n%s", rows[1+i], cause, listed)
			}
		}
	}
}
