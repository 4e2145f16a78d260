package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/onnx"
)

// An inference is one call of a model.
type inference struct {
	model  *evoae.Model
	output string
	rows   []float32 // in raw units
	bare   bool
}

func (b *bench) onnxJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "onnx MODEL DATA",
		Short: "A model of numbers through the Go API, beside its export in onnxruntime",
		Long: `A model of numbers through the Go API, beside its export in onnxruntime, from
raw float32 rows to one output. The graph computes that output alone. One row runs
on one thread, and a batch on one and on all. onnxruntime is called from Python,
which adds a few microseconds a call.`,
		Example: "  bench onnx digits.model digits --rows 1,1000 --outputs code",
		Args:    cobra.ExactArgs(2),
	}
	counts := cmd.Flags().IntSlice("rows", []int{1, 1000}, "rows in a call")
	outputs := cmd.Flags().StringSlice("outputs", []string{"code", "reconstruction"}, "code, reconstruction or score")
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
				if err := b.raceInference(inference{m, output, rows[:count*m.Schema().Width()], *bare}); err != nil {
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

func (b *bench) raceInference(call inference) error {
	if err := call.writeFiles(b.path("graph.onnx"), b.path("rows")); err != nil {
		return err
	}
	count := len(call.rows) / call.model.Schema().Width()
	defer runtime.GOMAXPROCS(threads())
	for _, threads := range slices.Compact([]int{1, min(count, threads())}) {
		runtime.GOMAXPROCS(threads)
		work, err := call.work(count, threads)
		if err != nil {
			return err
		}
		ours := func() (l lap, err error) {
			l.seconds = fastest(20, max(1, 2000/count), func() { err = errors.Join(err, work()) })
			return l, err
		}
		args := []any{"infer", b.path("graph.onnx"), b.path("rows"), "--threads", threads, "--calls", max(1, 2000/count)}
		if call.bare {
			args = append(args, "--bare")
		}
		title := fmt.Sprintf("The %s of %d × %d values", call.output, count, len(call.rows)/count)
		if err := b.race(title, 0, runner{name: "evoae", run: ours}, b.peerRunner("onnxruntime", "seconds", 1, args...)); err != nil {
			return err
		}
	}
	return nil
}

func (call inference) writeFiles(graph, rows string) error {
	return errors.Join(
		atomicfile.Write(rows, func(w io.Writer) error { return binary.Write(w, binary.LittleEndian, call.rows) }),
		atomicfile.Write(graph, func(w io.Writer) error {
			signature, err := onnx.Export(w, call.model, call.output)
			if err == nil && (signature.Inputs[0].Width == 0 || signature.Inputs[0].Type != "float32") {
				return errors.New("the model's graph does not take one float32 matrix")
			}
			return err
		}))
}

// work uses the methods for rows on one thread, and those for tables, which take all, on more.
func (call inference) work(count, threads int) (func() error, error) {
	m := call.model
	table, err := feature.FromMatrix(call.rows, m.Schema().Width())
	if err != nil {
		return nil, err
	}
	codes, rebuilt, scores := make([]float32, count*m.CodeSize()), make([]float32, len(call.rows)), make([]evoae.Score, count)
	ways, ok := map[string][2]func() error{
		"code": {
			func() error { return m.EncodeRows(codes, call.rows) },
			func() error { _, err := m.Encode(table); return err },
		},
		"reconstruction": {
			func() error { return m.ReconstructRows(rebuilt, call.rows) },
			func() error { _, err := m.Reconstruct(table); return err },
		},
		"score": {
			func() error { return m.ScoreRows(scores, call.rows, evoae.ScoreOptions{}) },
			func() error { _, err := m.Score(table, evoae.ScoreOptions{}); return err },
		},
	}[call.output]
	if !ok {
		return nil, fmt.Errorf("--outputs %s: choose from code, reconstruction and score", call.output)
	}
	return ways[min(threads, 2)-1], nil
}
