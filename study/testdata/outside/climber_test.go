package climber

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evoae/evoae/optimize/optimizetest"
	"github.com/evoae/evoae/report"
	"github.com/evoae/evoae/study"
)

func TestConformance(t *testing.T) { optimizetest.Run(t, Method) }

func TestStudy(t *testing.T) {
	s := study.Study{
		Data: "digits", TrainRows: 40, Runs: 2, Baselines: []string{"mean", "pca"},
		Settings: study.Settings{"code": 4, "evaluations": 400, "loss": "mse"},
		Methods: []study.Method{
			{Optimizer: &Method, Sweep: study.Sweep{"set.step": {1e-9, 0.2}}},
			{Name: "pso"},
		},
	}
	dir := t.TempDir()
	results, err := s.Run(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	if winner := results.Variants[1]; results.Failures() > 0 || !winner.Compared {
		t.Errorf("%s did not win: %q", winner.Name, results.Findings)
	}
	if err := report.WriteStudy(dir, results); err != nil {
		t.Fatal(err)
	}
	if page, _ := os.ReadFile(filepath.Join(dir, "report.html")); !strings.Contains(string(page), "climber set.step=0.2") {
		t.Error("the report does not show the climber")
	}
	plan, err := s.Plan(dir)
	if err != nil {
		t.Fatal(err)
	}
	if _, missing := plan.Runs(); missing > 0 {
		t.Errorf("%d runs would be done again", missing)
	}
}
