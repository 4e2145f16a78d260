package report

import (
	"encoding/xml"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/study"
)

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func names(t *testing.T, dir, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil {
		t.Fatal(err)
	}
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return paths
}

func TestStudyFolder(t *testing.T) {
	dir := t.TempDir()
	if err := WriteStudy(dir, sampleResults()); err != nil {
		t.Fatal(err)
	}
	figures := []string{"boxes.svg", "curves-mae-evaluations.svg", "curves-mae-seconds.svg", "sweep-2.svg", "sweep.svg"}
	if got := names(t, dir, "figures/*.svg"); !slices.Equal(got, figures) {
		t.Fatalf("figures %q, want %q", got, figures)
	}
	for _, name := range figures {
		var svg struct {
			XMLName xml.Name `xml:"svg"`
		}
		content := read(t, dir, "figures", name)
		if err := xml.Unmarshal([]byte(content), &svg); err != nil || !strings.Contains(content, "&lt;script&gt;") {
			t.Errorf("%s is not XML with the name as text: %v", name, err)
		}
		if _, err := png.Decode(strings.NewReader(read(t, dir, "figures", strings.TrimSuffix(name, "svg")+"png"))); err != nil {
			t.Errorf("the PNG of %s: %v", name, err)
		}
	}
	if strings.Contains(read(t, dir, "figures", "boxes.svg"), "loser") {
		t.Error("the box plot shows the test error of a variant that lost its sweep")
	}
	if page := read(t, dir, "report.html"); strings.Contains(page, scriptName) || !strings.Contains(page, "20, of which 1 failed") {
		t.Error("the page holds a script, or hides the failed run")
	}
	for file, wanted := range map[string][]string{
		"results.tex": {
			`\begin{tabular}{lrrp{0.35\linewidth}}`, `\textless{}script\textgreater{} & 0.110`, `a\_b\% & 0.070`,
			`{[}x{]} \textbar{} \textbackslash{}input\{y\} -{}-{}z & 0.040 &  &  \\`,
		},
		"results.md":  {`|---|--:|--:|---|`, `| \<script\> | 0.110 |`, `| a\_b% |`, `| \[x\] \| \\input{y} --z | 0.040 |  |  |`},
		"results.csv": {"method,mean,change,remark\n", "<script>,0.110,-0.5,", "'=SUM(A1)"},
	} {
		for _, want := range wanted {
			if got := read(t, dir, "tables", file); !strings.Contains(got, want) {
				t.Errorf("%s lacks %s:\n%s", file, want, got)
			}
		}
	}

	// A later study removes what the report no longer shows, but nobody else's file.
	if err := os.WriteFile(filepath.Join(dir, "figures", "mine.png"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	allFailed := &study.Results{Measure: study.TestError, Variants: []study.Variant{{Compared: true, Runs: []study.Outcome{{Failure: "no"}}}}}
	if err := WriteStudy(dir, allFailed); err != nil {
		t.Fatal(err)
	}
	if got := names(t, dir, "*/*"); !slices.Equal(got, []string{"mine.png"}) {
		t.Errorf("left %q", got)
	}
}

func TestBaselinesStandInEachGroupsFigures(t *testing.T) {
	r := sampleResults()
	r.Variants[0].Group, r.Variants[1].Group, r.Variants[2].Group = "code=1", "code=2", "code=2"
	pca := &r.Variants[3]
	pca.Name, pca.Label, pca.Baseline, pca.Deterministic, pca.Groups = "pca of both", "pca", true, true, r.Groups()
	dir := t.TempDir()
	if err := WriteStudy(dir, r); err != nil {
		t.Fatal(err)
	}
	figures := names(t, dir, "figures/[bc]*.svg")
	for _, name := range figures {
		if !strings.Contains(read(t, dir, "figures", name), ">pca<") || len(figures) != 6 {
			t.Errorf("%s, of %q, lacks the baseline", name, figures)
		}
	}
}

func TestBandOfUnevenRuns(t *testing.T) {
	at := func(evaluations, loss float64) study.Point { return study.Point{Evaluations: evaluations, Loss: loss} }
	s := band([][]study.Point{
		{at(1, 9), at(3, 5)},
		{at(2, 4), at(10, 2)},
		{at(0, 30), at(1, 20), at(2, 10), at(10, 8)},
	}, func(p study.Point) float64 { return p.Evaluations })
	last := len(s.X) - 1
	got := []float64{s.X[0], s.Low[0], s.Y[0], s.High[0], s.X[last], s.Low[last], s.Y[last], s.High[last]}
	if want := []float64{2, 4, 7, 10, 10, 2, 5, 8}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
