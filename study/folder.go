package study

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/study/internal/split"
)

// A folder is where a study keeps its files. Those of a run are named by its ID, so a run
// of other data or settings can be neither found nor overwritten.
type folder string

func (f folder) path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

func (f folder) runFile(id, extension string) string { return f.path("runs", id+extension) }

func (f folder) checkpoint(id string) evoae.CheckpointFile {
	return evoae.CheckpointFile(f.runFile(id, ".checkpoint"))
}

// published lists the files that describe the study as a whole, each with how it starts.
var published = []struct{ name, start string }{
	{"results.csv", `method,variant,run,seed,status,`},
	{"summary.json", `\{\s*"format": ?\d+,\s*"version":`},
	{"split.json", `\{"format":\d+,"(train|splits)":`},
}

// check refuses to replace the study's inputs, a file that no study wrote, or the summary of a later release.
func (f folder) check(inputs []string) error {
	text, _ := os.ReadFile(f.path("summary.json")) // A summary that is missing or damaged is written anew.
	var summary struct{ Format int }
	_ = json.Unmarshal(text, &summary)
	if err := checkFormat(f.path("summary.json"), summary.Format); err != nil {
		return err
	}
	for _, file := range published {
		path := f.path(file.name)
		if slices.ContainsFunc(inputs, func(input string) bool { return dataset.Reads(input, path) }) {
			return fmt.Errorf("the study would replace its own input %s; choose another folder", path)
		}
		if atomicfile.StartingWith("", file.start).Check(path) != nil {
			return fmt.Errorf("the study would replace %s, which no study wrote; choose another folder, or remove the file", path)
		}
	}
	return nil
}

func checkFormat(source string, format int) error {
	if format > FormatVersion {
		return fmt.Errorf("%s has format version %d, and this release reads up to %d: upgrade evoae", source, format, FormatVersion)
	}
	return nil
}

// save writes the outcome after the model, because the outcome marks the run as done.
func (f folder) save(outcome *Outcome, model io.WriterTo) error {
	if err := atomicfile.WriteFrom(f.runFile(outcome.ID, ".model"), model); err != nil {
		return err
	}
	if err := writeJSON(f.runFile(outcome.ID, ".json"), outcome, ""); err != nil {
		return err
	}
	return f.checkpoint(outcome.ID).Remove()
}

// outcomes returns the saved outcomes that are whole.
func (f folder) outcomes() (outcomes []*Outcome, err error) {
	files, err := os.ReadDir(f.path("runs"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		id, isJSON := strings.CutSuffix(file.Name(), ".json")
		if !isJSON || len(id) != idLength {
			continue
		}
		text, err := os.ReadFile(f.runFile(id, ".json"))
		if err != nil {
			return nil, err
		}
		var outcome Outcome
		if json.Unmarshal(text, &outcome) == nil && outcome.ID == id && len(outcome.Measures) > 0 {
			outcomes = append(outcomes, &outcome)
		}
		if err := checkFormat(f.runFile(id, ".json"), outcome.Format); err != nil {
			return nil, err
		}
	}
	return outcomes, err
}

// unfinished returns the ID, seed and settings of each run that has left a checkpoint.
func (f folder) unfinished() (runs []*Outcome) {
	files, _ := os.ReadDir(f.path("runs")) // outcomes reports the error.
	for _, file := range files {
		id, found := strings.CutSuffix(file.Name(), ".checkpoint")
		if !found {
			continue
		}
		// A checkpoint that does not open is its run's to deal with.
		if open, err := driver.OpenCheckpoints(context.Background(), &evoae.Config{Checkpoints: f.checkpoint(id), Resume: true}); err == nil {
			settings, _ := open.Stored()
			seed, _ := strconv.ParseUint(settings["seed"], 10, 64)
			runs = append(runs, &Outcome{ID: id, Seed: seed, Settings: settings})
			open.Close()
		}
	}
	return runs
}

// holdsModel reports whether a saved run's model is whole. Format version 1 kept none for
// the mean row and PCA, which are quick to fit again.
func (f folder) holdsModel(j *Job) (bool, error) {
	switch _, err := evoae.Load(f.runFile(j.ID(), ".model")); {
	case errors.Is(err, fs.ErrNotExist):
		return isDeterministic(j.spec.Method), nil
	case errors.Is(err, evoae.ErrDamaged), errors.Is(err, evoae.ErrNotModel):
		return false, nil
	default:
		return err == nil, err
	}
}

// publish writes what describes the study as a whole.
func (f folder) publish(r *Results, rows *Rows) error {
	summary := *r
	summary.Variants = slices.Clone(r.Variants)
	for i := range summary.Variants {
		runs := slices.Clone(summary.Variants[i].Runs)
		for j := range runs {
			runs[j].Curve = nil // It stands in the run's own file.
		}
		summary.Variants[i].Runs = runs
	}
	return errors.Join(
		atomicfile.Write(f.path("results.csv"), func(w io.Writer) error { return writeCSV(w, r) }),
		writeJSON(f.path("summary.json"), summary, "  "),
		writeJSON(f.path("split.json"), newSplitFile(rows), ""))
}

// A splitFile holds the study's one split, or else a list of its several.
type splitFile struct {
	Format int    `json:"format,omitempty"`
	Data   string `json:"data,omitempty"`
	Split  int    `json:"split,omitempty"`
	*split.Parts
	Splits []splitFile `json:"splits,omitempty"`
}

func newSplitFile(rows *Rows) splitFile {
	if len(rows.parts) == 1 {
		return splitFile{Format: FormatVersion, Parts: &rows.parts[0].rows}
	}
	file := splitFile{Format: FormatVersion}
	for _, p := range rows.parts {
		file.Splits = append(file.Splits, splitFile{Data: p.title, Split: p.number + 1, Parts: &p.rows})
	}
	return file
}

func writeJSON(path string, value any, indent string) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", indent)
		return encoder.Encode(value)
	})
}
