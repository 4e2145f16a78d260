package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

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
	width := call.model.Schema().Width()
	count := len(call.rows) / width
	calls := max(1, 2000/count)
	onRows, onTable, err := call.methods(count)
	if err != nil {
		return err
	}
	timed := func(name string, work func() error) runner {
		return runner{name: name, run: func() (l lap, err error) {
			l.seconds = fastest(20, calls, func() { err = errors.Join(err, work()) })
			return l, err
		}}
	}
	defer runtime.GOMAXPROCS(threads())
	for _, threads := range slices.Compact([]int{1, min(count, threads())}) {
		runtime.GOMAXPROCS(threads)
		runners := []runner{timed("evoae on rows", func() error { return inShares(threads, count, onRows) })}
		if count > 1 {
			runners = append(runners, timed("evoae on a table", onTable))
		}
		args := []any{"infer", b.path("graph.onnx"), b.path("rows"), "--threads", threads, "--calls", calls}
		if call.bare {
			args = append(args, "--bare")
		}
		runners = append(runners, b.peerRunner("onnxruntime", "seconds", 1, args...))
		if err := b.race(fmt.Sprintf("The %s of %d × %d values", call.output, count, width), 0, runners...); err != nil {
			return err
		}
	}
	return nil
}

// inShares gives each of some goroutines an equal share of the rows.
func inShares(goroutines, rows int, work func(from, to int) error) error {
	if goroutines == 1 {
		return work(0, rows)
	}
	var group errgroup.Group
	for i := range goroutines {
		group.Go(func() error { return work(i*rows/goroutines, (i+1)*rows/goroutines) })
	}
	return group.Wait()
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

// methods returns the model's two ways to the output: on a range of the rows,
// which allocates nothing, and on a table of them all.
func (call inference) methods(count int) (onRows func(from, to int) error, onTable func() error, err error) {
	m, width, size := call.model, call.model.Schema().Width(), call.model.CodeSize()
	table, err := feature.FromMatrix(call.rows, width)
	rows := func(from, to int) []float32 { return call.rows[from*width : to*width] }
	switch call.output {
	case "code":
		codes := make([]float32, count*size)
		onRows = func(from, to int) error { return m.EncodeRows(codes[from*size:to*size], rows(from, to)) }
		onTable = func() error { _, err := m.Encode(table); return err }
	case "reconstruction":
		rebuilt := make([]float32, count*width)
		onRows = func(from, to int) error { return m.ReconstructRows(rebuilt[from*width:to*width], rows(from, to)) }
		onTable = func() error { _, err := m.Reconstruct(table); return err }
	case "score":
		scores := make([]evoae.Score, count)
		onRows = func(from, to int) error { return m.ScoreRows(scores[from:to], rows(from, to), evoae.ScoreOptions{}) }
		onTable = func() error { _, err := m.Score(table, evoae.ScoreOptions{}); return err }
	default:
		err = fmt.Errorf("--outputs %s: choose from code, reconstruction and score", call.output)
	}
	return onRows, onTable, err
}
