package study

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/evoae/evoae"
)

// openStored plans a copy of a stored study. A change after which it misses a run
// makes users' finished runs count as missing, and needs a migration.
func openStored(t *testing.T, name string, runs int) (s *Study, p *Plan, dir string) {
	dir = t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))); err != nil {
		t.Fatal(err)
	}
	s, err := Load(filepath.Join(dir, "study.toml"))
	if err != nil {
		t.Fatal(err)
	}
	dir = filepath.Join(dir, "results")
	p = plan(t, s, dir)
	if all, missing := p.Runs(); all != runs || missing != 0 {
		t.Fatalf("%d of %d runs are not found", missing, all)
	}
	return s, p, dir
}

func TestAFolderOfSeveralSplitsOpensWhole(t *testing.T) {
	s, _, dir := openStored(t, "splits", 8)
	stored := readSummary(t, dir)
	got := run(t, s, dir).Variants
	if len(got) != len(stored.Variants) {
		t.Fatalf("%d variants open as %d", len(stored.Variants), len(got))
	}
	for i, v := range got {
		for j := range v.Runs {
			v.Runs[j].Curve = nil
		}
		if want := stored.Variants[i]; !reflect.DeepEqual(v.Runs, want.Runs) {
			t.Errorf("%s opens as %+v, and was stored as %+v", v.Name, v.Runs, want.Runs)
		}
	}
}

func TestAFolderOfVersion1OpensWhole(t *testing.T) {
	s, p, dir := openStored(t, "version1", 6)
	stored := readSummary(t, dir)
	for i, v := range run(t, s, dir).Variants {
		got, want := v.Runs[0], stored.Variants[i].Runs[0]
		if len(got.Curve) == 0 != isDeterministic(v.Method) {
			t.Errorf("%s has a curve of %d points", v.Name, len(got.Curve))
		}
		if got.Curve = nil; !reflect.DeepEqual(got, want) || !reflect.DeepEqual(v.Summaries, stored.Variants[i].Summaries) {
			t.Errorf("%s opens as %+v, and was stored as %+v", v.Name, got, want)
		}
		if isDeterministic(v.Method) {
			continue
		}
		model, err := evoae.Load(folder(dir).runFile(got.ID, ".model"))
		if err != nil {
			t.Fatal(err)
		}
		if e, err := model.Evaluate(p.rows.parts[0].test, evoae.EvalOptions{}); err != nil || math.Abs(e.MSE/got.Measures[TestError]-1) > 1e-4 {
			t.Errorf("the model of %s gives %+v, %v, and its run %v", v.Name, e, err, got.Measures)
		}
	}
}

// readSummary fails on a key that Results no longer has.
func readSummary(t *testing.T, dir string) (r Results) {
	file, err := os.Open(filepath.Join(dir, "summary.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		t.Fatal(err)
	}
	return r
}
