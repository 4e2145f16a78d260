package cli

import (
	"path/filepath"
	"regexp"
	"testing"
)

func TestAKilledStudyEndsWithTheSameResults(t *testing.T) {
	f := newFolder(t)
	f.write("s.toml", `data = "rows.csv"
label = "state"
code = 2
evaluations = 600
runs = 3
checkpoint-every = "1ns"
baselines = ["pca"]
[[method]]
name = "pso"
population = 30
[[method]]
name = "vlc-ga"
evaluations = 80
`)
	saved := func() int {
		runs, _ := filepath.Glob(filepath.Join(f.path, "killed", "runs", "*.json"))
		return len(runs)
	}
	for _, runs := range []int{1, 3} {
		p := f.evoae("study s.toml -o killed --threads 2")
		f.must(p.Start())
		f.await("a saved run", func() bool { return saved() >= runs })
		_ = p.Process.Kill() // It may have finished already.
		_ = p.Wait()
	}
	f.run("study s.toml -o killed --threads 3", 0)
	f.run("study s.toml -o whole --threads 1", 0)
	// The seconds stand between the share of zeros and the last five columns.
	seconds := regexp.MustCompile(`(?m),[\d.e-]+((,[^,\n]*){5})$`)
	killed, whole := seconds.ReplaceAllString(f.read("killed/results.csv"), "$1"), seconds.ReplaceAllString(f.read("whole/results.csv"), "$1")
	if killed != whole {
		t.Errorf("after kills:\n%s\nunbroken:\n%s", killed, whole)
	}
}
