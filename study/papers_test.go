package study

import (
	"maps"
	"slices"
	"testing"
)

func paper(t *testing.T, name string) *Study {
	t.Helper()
	s, err := Paper(name)
	if err != nil {
		t.Fatal(err)
	}
	s.Runs, s.Baselines = 1, []string{"pca"}
	return s
}

func TestOkadaSamplesTenOfEachDigit(t *testing.T) {
	s := paper(t, "okada")
	s.Settings["generations"] = 10
	r := run(t, s, t.TempDir())
	for i, sheet := range r.Sheets[:4] {
		whole := len(sheet.Rows) == 10 && !slices.ContainsFunc(sheet.Rows, func(row SheetRow) bool { return len(row.Images) != 10 })
		if !whole || sheet.Name != []string{"figure-2", "figure-3", "figure-4", "figure-5"}[i] {
			t.Errorf("%s is not ten digits by ten", sheet.Name)
		}
	}
	if v := r.Variants[0]; v.Network != "64-32 sigmoid" || v.Summaries[Evaluations].Mean != 1000 || v.Summaries[TestAccuracy].Runs > 0 {
		t.Errorf("got %+v", v)
	}
	// PCA with 32 components leaves about 2% on any such sample.
	if pca := r.Variants[len(r.Variants)-1].Summaries[TrainError].Mean; pca < 0.015 || pca > 0.025 {
		t.Errorf("PCA's training error is %v", pca)
	}
	if len(r.Claims) != 6 || len(r.Charts[0].Lines) != 3 {
		t.Errorf("got %v and %d curves", r.Claims, len(r.Charts[0].Lines))
	}
	if table := r.Tables[2]; table.Rows[4][0] != "node-es" {
		t.Errorf("got %q", table.Rows)
	}
	wantText(t, r.Findings, "node-es", "no pure black box")
	for _, claim := range r.Claims {
		wantText(t, claim.Notes, "10 generations, where it has 10,000", "1 of the paper's 10 runs", "chosen to match its errors")
	}
}

// The experiments run in miniature, on the embedded digits.
func TestKhanExperimentsShareTheirRuns(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		name, figure string
		missing      int
	}{{"khan-3", "figure-3-left", 4}, {"khan-1", "figure-2-left", 3}, {"khan-2", "figure-2-right", 3}, {"khan-4", "figure-3-right", 4}} {
		s := paper(t, c.name)
		s.Data, s.Test, s.TrainRows, s.ValidationRows = "digits", "", 50, min(s.ValidationRows, 50)
		maps.Copy(s.Settings, Settings{"hidden": []int{8, 4}, "generations": 2})
		if s.Sweep["generations"] != nil {
			delete(s.Settings, "generations")
			s.Sweep["generations"] = []any{2}
		}
		wantMissing(t, s, dir, c.missing, c.name)
		r := run(t, s, dir)
		if r.Failures() > 0 || r.Charts[0].Name != c.figure || len(r.Charts[0].Lines[0].Y) == 0 {
			t.Errorf("%s: %q, %+v", c.name, r.Findings, r.Charts)
		}
		for _, claim := range r.Claims {
			if claim.Verdict != TooFewRuns || claim.Evidence[:5] != "Means" {
				t.Errorf("%s: %+v", c.name, claim)
			}
			wantText(t, claim.Notes, "less than the paper's budget: 2 generations")
		}
	}
}
