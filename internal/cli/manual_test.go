package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/internal/must"
)

const repository = "../.."

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// A heading's anchor lacks the targets of its links, and all but words, spaces and hyphens.
	notInAnchor = regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN _-]`)
)

func readPage(t *testing.T, name string) string {
	return string(must.Get(os.ReadFile(filepath.Join(repository, name)))(t))
}

// newManualFolder holds the files that the manual speaks of.
func newManualFolder(t *testing.T) folder {
	f := newFolder(t)
	for seed, name := range []string{"sensors.csv", "today.csv", "pump.csv", "live.csv"} {
		f.write(name, sensorTable(100, seed, 0))
	}
	f.write("survey.csv", sensorTable(100, 0, 0)+"61,,10,,5,busy\n")
	f.must(writeBars(filepath.Join(f.path, "photos"), 16))
	f.must(writeBars(filepath.Join(f.path, "noisy"), 4))
	return f
}

// runBlock runs the evoae commands in a block of shell, on a short budget, and returns what they printed.
func (f folder) runBlock(block string) (printed string) {
	for line := range strings.Lines(block) {
		line, _, _ = strings.Cut(line, "#")
		args, ok := strings.CutPrefix(strings.TrimPrefix(line, "go run ./cmd/"), "evoae ")
		if !ok {
			continue
		}
		if strings.HasPrefix(args, "train") && !strings.Contains(args, "--task series") {
			args += " --generations 5"
		}
		p := f.evoae(args)
		output, err := p.Output()
		f.wantExit(p, err, 0)
		printed += string(output)
	}
	return printed
}

func TestREADME(t *testing.T) {
	f := newManualFolder(t)
	var printed []string
	for _, block := range fencedBlock.FindAllStringSubmatch(readPage(t, "README.md"), -1) {
		switch language, text := block[1], block[2]; language {
		case "toml":
			f.write("study.toml", "runs = 2\n"+text)
		case "sh":
			printed = append(printed, f.runBlock(text))
		}
	}
	if len(printed) == 0 || !strings.Contains(printed[0], "reconstruction") || !strings.Contains(printed[0], "@") {
		t.Errorf("the first command should draw digits; the commands printed %q", printed)
	}
	if f.stat(filepath.Join("results", "report.html")) == nil {
		t.Error("the study wrote no report")
	}
}

func TestEachJobsPageStartsWithCommandsThatRun(t *testing.T) {
	for job := range strings.FieldsSeq("compress classify anomaly series fill bytes similar images methods node-es onnx") {
		t.Run(job, func(t *testing.T) {
			first := fencedBlock.FindStringSubmatch(readPage(t, "docs/"+job+".md"))
			if !strings.Contains(newManualFolder(t).runBlock(first[2]), "saved ") {
				t.Error("the first block trains no model")
			}
		})
	}
}

func TestManualHasNoStaleCommandsOrLinks(t *testing.T) {
	pages := []string{"README.md", "CHANGELOG.md"}
	for _, path := range must.Have(filepath.Glob(filepath.Join(repository, "docs", "*.md"))) {
		page := "docs/" + filepath.Base(path)
		if pages = append(pages, page); !strings.Contains(readPage(t, "README.md"), "("+page) {
			t.Errorf("the README does not lead to %s", page)
		}
	}
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text := readPage(t, page)
			for _, block := range fencedBlock.FindAllStringSubmatch(text, -1) {
				for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", " ")) {
					if block[1] == "sh" {
						checkCommandLine(t, line)
					}
				}
			}
			for _, link := range localLink.FindAllStringSubmatch(fencedBlock.ReplaceAllString(text, ""), -1) {
				target := page
				if link[1] != "" {
					target = filepath.Join(filepath.Dir(page), link[1])
				}
				if _, err := os.Stat(filepath.Join(repository, target)); err != nil || link[2] != "" && !slices.Contains(anchors(readPage(t, target)), link[2]) {
					t.Errorf("the link %s is broken", link[0][1:])
				}
			}
		})
	}
}

// anchors lists a page's anchors as GitHub makes them, where no heading stands more than twice.
func anchors(page string) (list []string) {
	for _, match := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		anchor := strings.ReplaceAll(strings.ToLower(notInAnchor.ReplaceAllString(match[1], "")), " ", "-")
		if slices.Contains(list, anchor) {
			anchor += "-1"
		}
		list = append(list, anchor)
	}
	return list
}
