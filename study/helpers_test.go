package study

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// readings is a table of four columns with two hidden causes, and a class that follows from one.
func readings(rows int) string {
	random := rand.New(rand.NewPCG(1, 0))
	text := []byte("a,b,c,d,class\n")
	for range rows {
		x, y := random.NormFloat64(), random.NormFloat64()
		text = fmt.Appendf(text, "%.3f,%.3f,%.3f,%.3f,%s\n", x, y, x+y, x-2*y, map[bool]string{true: "up", false: "down"}[x > 0])
	}
	return string(text)
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// small starts a quick study of data.csv.
const small = `data = "data.csv"
ignore = ["class"]
hidden = [2]
evaluations = 200
runs = 2
baselines = ["mean", "pca"]
`

const twoMethods = "[[method]]\nname = \"pso\"\n[[method]]\nname = \"snes\"\n"

// load puts a study file beside a data.csv of 60 rows, and reads it.
func load(t *testing.T, text string) *Study {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "data.csv"), readings(60))
	s, err := Load(write(t, filepath.Join(dir, "s.toml"), text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func plan(t *testing.T, s *Study, dir string) *Plan {
	t.Helper()
	p, err := s.Plan(dir)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func run(t *testing.T, s *Study, dir string) *Results {
	t.Helper()
	r, err := s.Run(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func names(variants []Variant) (names []string) {
	for _, v := range variants {
		names = append(names, v.Name)
	}
	return names
}

// timeless writes out every run's results and model, but for the times.
func timeless(t *testing.T, r *Results, dir string) string {
	t.Helper()
	var text strings.Builder
	for _, v := range r.Variants {
		for _, run := range v.Runs {
			measures, curve := maps.Clone(run.Measures), slices.Clone(run.Curve)
			delete(measures, Seconds)
			for i := range curve {
				curve[i].Seconds = 0
			}
			model, err := os.ReadFile(folder(dir).runFile(run.ID, ".model"))
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprintf(&text, "%s %v %v %v %x\n", v.Name, run.Seed, measures, curve, digest(model))
		}
	}
	return text.String()
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func wantText(t *testing.T, sentences []string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(sentences, "\n"), part) {
			t.Errorf("%q is not in %q", part, sentences)
		}
	}
}
