package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
)

func (b *bench) onnxJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "onnx MODEL DATA",
		Short: "A model of numbers through the Go API, beside its export in onnxruntime",
		Long: `A model of numbers through the Go API, beside its export in onnxruntime, from
raw float32 rows to one output. The graph computes that output alone. One row runs
on one thread, and a batch on one and on all. onnxruntime is called from Python,
which adds a few microseconds a call.`,
		Example: "  bench onnx digits.evoae digits --rows 1,1000 --outputs code",
		Args:    cobra.ExactArgs(2),
	}
	counts := cmd.Flags().IntSlice("rows", []int{1, 1000}, "rows in a call")
	outputs := cmd.Flags().StringSlice("outputs", []string{"code", "reconstruction"}, "code, reconstruction, probabilities or score")
	bare := cmd.Flags().Bool("bare", false, "spare onnxruntime the filling and scaling of its input, which evoae still does")
	return b.job(cmd, func(args []string) error {
		m, err := evoae.Load(args[0])
		if err != nil {
			return err
		}
		if slices.Min(*counts) < 1 {
			return errors.New("--rows must be at least 1")
		}
		rows, err := rawRows(m.Schema(), args[1], slices.Max(*counts))
		if err != nil {
			return err
		}
		for _, output := range *outputs {
			for _, count := range *counts {
				if err := b.raceInference(inference{model: m, output: output, values: rows[:count*m.Schema().Width()]}, *bare); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// rawRows returns the model's columns of a file, which it repeats if it is too short.
func rawRows(schema *feature.Schema, path string, count int) ([]float32, error) {
	table, err := dataset.Read(path, dataset.Options{Schema: schema})
	if err != nil {
		return nil, err
	}
	scaled, err := schema.Transform(table.Slice(0, min(count, table.Len())))
	if err != nil {
		return nil, err
	}
	var rows []float32
	for row := range count {
		for _, c := range schema.Inputs() {
			rows = append(rows, float32(c.Raw(scaled.Row(row%scaled.Rows))))
		}
	}
	return rows, nil
}

func (b *bench) raceInference(call inference, bare bool) error {
	peerArgs, err := call.peerArgs(b.path("graph.onnx"), b.path("rows"))
	if err != nil {
		return err
	}
	if bare {
		peerArgs = append(peerArgs, "--bare")
	}
	onRows, onTable, err := call.methods()
	if err != nil {
		return err
	}
	count := call.count()
	defer runtime.GOMAXPROCS(threads())
	for _, threads := range slices.Compact([]int{1, min(count, threads())}) {
		runtime.GOMAXPROCS(threads)
		runners := []runner{callRunner("evoae on rows", onRows)}
		if count > 1 {
			runners = append(runners, callRunner("evoae on a table", onTable))
		}
		runners = append(runners, b.peerRunner("onnxruntime", "seconds", 1, append(peerArgs, "--threads", threads)...))
		if err := b.race(fmt.Sprintf("The %s of %d × %d values", call.output, count, call.width()), 0, runners...); err != nil {
			return err
		}
	}
	return nil
}
