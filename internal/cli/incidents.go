package cli

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/cells"
)

// An incidentFile writes the incidents of `score --incidents`.
type incidentFile struct {
	log    *evoae.IncidentLog
	group  string // the model's group column, or ""
	writer *dataset.Writer
	// commit keeps the file, and discard releases it whether kept or not.
	commit  func() error
	discard func()

	count, skipped int
	// err is the first failure, which must not be taken for a bad row or stop the scores.
	err error
}

// checkIncidents refuses a path that the command reads or writes otherwise.
func checkIncidents(path, output string, inputs []string) error {
	whole, _ := filepath.Abs(path)
	if other, _ := filepath.Abs(output); path == "-" || isStandardOutput(path) || output != "" && whole == other {
		return usageErrorf("--incidents needs a file of its own, beside the scores")
	}
	if _, err := dataset.NewWriter(io.Discard, path); err != nil {
		return usageError{err}
	}
	return checkOutput(path, inputs...)
}

// newIncidentFile makes a file that appears whole at the end. For standard input, which may
// never end, a text file gets each incident as soon as it is over.
func newIncidentFile(model *evoae.Model, path, output string, inputs []string) (f *incidentFile, err error) {
	if err := checkIncidents(path, output, inputs); err != nil {
		return nil, err
	}
	f = &incidentFile{}
	if s := model.Describe().Series; s != nil {
		f.group = s.Group
	}
	if f.log, err = model.NewIncidentLog(); err != nil {
		return nil, err
	}
	var out io.Writer
	if slices.Contains(inputs, "-") && slices.Contains([]string{".csv", ".tsv", ".jsonl"}, filepath.Ext(path)) {
		file, err := os.Create(path)
		if err != nil {
			return nil, err
		}
		out, f.commit, f.discard = file, file.Close, func() { _ = file.Close() }
	} else {
		file, err := atomicfile.Create(path)
		if err != nil {
			return nil, err
		}
		out, f.commit, f.discard = file, file.Commit, file.Discard
	}
	if f.writer, err = dataset.NewWriter(out, path); err == nil {
		err = f.write(nil) // the header
	}
	if err != nil {
		f.discard()
	}
	return f, err
}

// add takes in a chunk, before which so many rows in all could not be scored.
func (f *incidentFile) add(chunk *feature.Table, scores []evoae.Score, badRows int) {
	f.log.Skip(badRows - f.skipped)
	f.skipped = badRows
	ended, err := f.log.Add(chunk, scores)
	if ended != nil {
		err = f.write(ended)
	}
	f.err = cmp.Or(f.err, err)
}

func (f *incidentFile) write(incidents []evoae.Incident) error {
	var groups, starts, ends, explanations []string
	var numbers, places [][]string
	for _, i := range incidents {
		groups, starts, ends, explanations = append(groups, i.Group), append(starts, i.Start), append(ends, i.End), append(explanations, i.Explanation())
		numbers = append(numbers, []string{strconv.Itoa(i.Rows), string(cells.AppendFloat32(nil, float32(i.Peak)))})
		places = append(places, []string{strconv.Itoa(i.StartRow), strconv.Itoa(i.EndRow)})
	}
	sizes, sizesErr := feature.FromRecords([]string{"rows", "peak"}, numbers)
	rows, rowsErr := feature.FromRecords([]string{"start_row", "end_row"}, places)
	if err := cmp.Or(sizesErr, rowsErr); err != nil {
		return err
	}
	parts := []*feature.Table{nil, feature.FromText("start", starts), feature.FromText("end", ends), sizes, feature.FromText("explanation", explanations), rows}
	if f.group != "" {
		parts[0] = feature.FromText(f.group, groups)
	}
	f.count += len(incidents)
	return f.writer.Write(parts...)
}

// finish writes the incidents that are still under way.
func (f *incidentFile) finish(cmd *cobra.Command) error {
	if err := cmp.Or(f.err, f.write(f.log.Flush()), f.writer.Close()); err != nil {
		return err
	}
	notef(cmd, "found %s", cells.Counted(f.count, "incident"))
	return f.commit()
}
