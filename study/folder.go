package study

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
)

// A folder is where a study keeps its files. Those of a run are named by its ID, so a run
// of other data or settings can be neither found nor overwritten.
type folder string

func (f folder) runFile(id, extension string) string {
	return filepath.Join(string(f), "runs", id+extension)
}

func (f folder) create() error { return os.MkdirAll(filepath.Join(string(f), "runs"), 0o777) }

func (f folder) checkpoint(id string) evoae.CheckpointFile {
	return evoae.CheckpointFile(f.runFile(id, ".checkpoint"))
}

// save writes the outcome after the model, because the outcome marks the run as done.
func (f folder) save(j *Job, outcome *Outcome, model io.WriterTo) error {
	if !isFixed(j.spec.Method) {
		if err := atomicfile.WriteFrom(f.runFile(outcome.ID, ".model"), model); err != nil {
			return err
		}
	}
	if err := writeJSON(f.runFile(outcome.ID, ".json"), outcome, ""); err != nil {
		return err
	}
	return f.checkpoint(outcome.ID).Remove()
}

// load returns a job's saved outcome, or nil if it is missing, cut short or without its model.
func (f folder) load(j *Job) (*Outcome, error) {
	path := f.runFile(j.ID(), ".json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var outcome Outcome
	whole := json.Unmarshal(text, &outcome) == nil && outcome.ID == j.ID() && len(outcome.Measures) > 0
	if err := checkFormat(path, outcome.Format); err != nil {
		return nil, err
	}
	if _, err := os.Stat(f.runFile(j.ID(), ".model")); whole && (err == nil || isFixed(j.spec.Method)) {
		return &outcome, nil
	}
	return nil, nil
}

func checkFormat(source string, format int) error {
	if format > FormatVersion {
		return fmt.Errorf("%s has format version %d, and this release reads up to %d: upgrade evoae", source, format, FormatVersion)
	}
	return nil
}

// checkFormat keeps this release from overwriting the summary of a later one.
func (f folder) checkFormat() error {
	path := filepath.Join(string(f), "summary.json")
	text, _ := os.ReadFile(path) // A summary that is missing or damaged is written anew.
	var summary struct{ Format int }
	_ = json.Unmarshal(text, &summary)
	return checkFormat(path, summary.Format)
}

// publish writes what describes the study as a whole.
func (f folder) publish(r *Results, parts split) error {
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
		atomicfile.Write(filepath.Join(string(f), "results.csv"), r.writeCSV),
		writeJSON(filepath.Join(string(f), "summary.json"), summary, "  "),
		writeJSON(filepath.Join(string(f), "split.json"), parts, ""))
}

func writeJSON(path string, value any, indent string) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", indent)
		return encoder.Encode(value)
	})
}

// writeCSV writes one row a run.
func (r *Results) writeCSV(w io.Writer) error {
	swept := map[string]string{}
	for _, v := range r.Variants {
		maps.Copy(swept, v.Swept)
	}
	keys, measured := slices.Sorted(maps.Keys(swept)), r.measured()
	header := []string{"method", "variant", "run", "seed", "status"}
	for _, m := range measured {
		header = append(header, string(m))
	}
	for _, key := range keys {
		if slices.Contains(header, key) {
			key = "sweep." + key
		}
		header = append(header, key)
	}
	var records [][]string
	for _, v := range r.Variants {
		for _, run := range v.Runs {
			record := []string{v.Method, v.Name, strconv.Itoa(run.Run), strconv.FormatUint(run.Seed, 10), run.status()}
			for _, m := range measured {
				record = append(record, run.cell(m))
			}
			for _, key := range keys {
				record = append(record, v.Swept[key])
			}
			records = append(records, append(record, run.Kernel, run.ID, run.Failure))
		}
	}
	table, err := feature.FromRecords(append(header, "kernel", "id", "failure"), records)
	if err != nil {
		return err
	}
	out, err := dataset.NewWriter(w, ".csv")
	if err != nil {
		return err
	}
	return errors.Join(out.Write(table), out.Close())
}

func (o Outcome) status() string {
	if o.Failure != "" {
		return "failed"
	}
	return "ok"
}

func (o Outcome) cell(m Measure) string {
	if value, ok := o.Measures[m]; ok {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return ""
}
