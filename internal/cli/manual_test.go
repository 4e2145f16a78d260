package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const repository = "../.."

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	localLink   = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
)

// TestREADME runs the README's commands in order, in a folder that holds the
// files that it speaks of. The built test stands in for the program.
func TestREADME(t *testing.T) {
	f := newFolder(t)
	f.write("sensors.csv", sensorTable(300, 1, 0))
	f.write("today.csv", sensorTable(20, 2, 0))
	readme, err := os.ReadFile(filepath.Join(repository, "README.md"))
	f.must(err)
	var results []string
	for _, block := range fencedBlock.FindAllStringSubmatch(string(readme), -1) {
		switch language, text := block[1], block[2]; language {
		case "toml":
			f.write("study.toml", text)
		case "sh":
			for line := range strings.Lines(text) {
				line, _, _ = strings.Cut(line, "#")
				if args, ok := strings.CutPrefix(strings.TrimPrefix(line, "go run ./cmd/"), "evoae "); ok {
					p := f.evoae(args)
					output, err := p.Output()
					f.wantExit(p, err, 0)
					results = append(results, string(output))
				}
			}
		}
	}
	if len(results) == 0 || !strings.Contains(results[0], "reconstruction") || !strings.Contains(results[0], "@") {
		t.Errorf("the first command should draw digits; the commands printed %q", results)
	}
	if f.stat(filepath.Join("results", "report.html")) == nil {
		t.Error("the study wrote no report")
	}
}

func TestManualHasNoStaleCommandsOrLinks(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, filepath.Join(repository, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, block := range fencedBlock.FindAllStringSubmatch(string(text), -1) {
				for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", " ")) {
					if block[1] == "sh" {
						checkCommandLine(t, line)
					}
				}
			}
			for _, link := range localLink.FindAllStringSubmatch(fencedBlock.ReplaceAllString(string(text), ""), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
					t.Errorf("the link to %s is broken", link[1])
				}
			}
		})
	}
}
