package study

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/study/internal/analysis"
)

// writeCSV writes one row a run.
func writeCSV(w io.Writer, r *Results) error {
	swept := map[string]string{}
	for _, v := range r.Variants {
		maps.Copy(swept, v.Swept)
	}
	keys, measured := slices.Sorted(maps.Keys(swept)), analysis.Measured(r)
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
	header = append(header, placeColumns(r, "data", "split")...)
	var records [][]string
	for _, v := range r.Variants {
		if v.Tuned {
			continue
		}
		for _, run := range v.Runs {
			record := []string{v.Method, v.Name, strconv.Itoa(run.Run), strconv.FormatUint(run.Seed, 10), status(run)}
			for _, m := range measured {
				record = append(record, cell(run, m))
			}
			for _, key := range keys {
				record = append(record, v.Swept[key])
			}
			record = append(record, placeColumns(r, v.Data, strconv.Itoa(run.Split))...)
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

// placeColumns returns those of a data set's and a split's cells that the study needs.
func placeColumns(r *Results, data, split string) (cells []string) {
	if r.DataSets != nil {
		cells = append(cells, data)
	}
	if r.Splits > 1 {
		cells = append(cells, split)
	}
	return cells
}

func status(o Outcome) string {
	if o.Failure != "" {
		return "failed"
	}
	return "ok"
}

func cell(o Outcome, m Measure) string {
	if value, ok := o.Measures[m]; ok {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return ""
}
