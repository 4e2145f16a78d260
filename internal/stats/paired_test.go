package stats

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/must"
)

// The cases hold the values of SciPy 1.18's wilcoxon (with exhaustive permutations under
// ties), friedmanchisquare, rankdata and t.
func TestPairedTestsEqualSciPy(t *testing.T) {
	var cases struct {
		SignedRank, Friedman, Resampled []struct {
			Values           []float64
			Table            [][]float64
			Ratio, Margin, P float64
		}
	}
	err := json.Unmarshal(must.Get(os.ReadFile("testdata/scipy_paired.json"))(t), &cases)
	if err != nil || min(len(cases.SignedRank), len(cases.Friedman), len(cases.Resampled)) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range cases.SignedRank {
		if p := SignedRank(c.Values); !near(p, c.P) {
			t.Errorf("SignedRank(%v) = %v, want %v", c.Values, p, c.P)
		}
	}
	for _, c := range cases.Friedman {
		if ranks, p := Friedman(c.Table); !near(p, c.P) || !slices.EqualFunc(ranks, c.Values, near) {
			t.Errorf("Friedman(%v) = %v, %v, want %v, %v", c.Table, ranks, p, c.Values, c.P)
		}
	}
	for _, c := range cases.Resampled {
		if margin, p := Resampled(c.Values, c.Ratio); !near(margin, c.Margin) || !near(p, c.P) {
			t.Errorf("Resampled(%v) = %v, %v, want %v, %v", c.Values, margin, p, c.Margin, c.P)
		}
	}
}

func TestNoDifferenceShowsNothing(t *testing.T) {
	_, friedman := Friedman([][]float64{{2, 2}, {3, 3}})
	_, resampled := Resampled([]float64{0, 0, 0}, 1)
	if signed := SignedRank([]float64{0, 0}); friedman != 1 || resampled != 1 || signed != 1 {
		t.Errorf("got the p-values %v, %v and %v", friedman, resampled, signed)
	}
}
