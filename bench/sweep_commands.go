package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/onnx"
	"github.com/evoae/evoae/report"
	"github.com/evoae/evoae/study"
)

func commandTasks() []*task {
	rows := workload{rows: 20_000, columns: 32, hidden: []int{64, 64, 64, 8}, sparseHidden: []int{500, 250, 30}}
	both, all := []string{commandLine, onTable}, []string{commandLine, onTable, onRows}
	one := []size{oneRow}
	return []*task{
		{"encode", rows, all, []size{oneRow, pruned}, true, answering("code")},
		{"decode", rows, all, one, false, answering("reconstruction")},
		{"reconstruct", rows, all, one, true, answering("reconstruction")},
		{"predict", rows, all, one, false, answering("probabilities")},
		{"score", rows, all, one, false, answering("score")},
		{"eval", rows, both, nil, false, answering("reconstruction")},
		{"inspect", rows, both, nil, true, (*sweep).prepareInspect},
		{"export", rows, both, nil, false, (*sweep).prepareExport},
		{"report", rows, both, nil, false, (*sweep).prepareReport},
		{"study", searching.usual, both, nil, false, (*sweep).prepareStudy},
	}
}

func (s *sweep) model(c cell) (m *evoae.Model, path string, err error) {
	if path, err = s.modelFile(c.data, c.job.name == "score"); err == nil {
		m, err = evoae.Load(path)
	}
	return m, path, err
}

// answering prepares a command whose peer is onnxruntime on one output of the model's export.
func answering(output string) func(*sweep, cell) (trial, error) {
	return func(s *sweep, c cell) (trial, error) {
		m, modelFile, err := s.model(c)
		if err != nil {
			return trial{}, err
		}
		call := inference{model: m, output: output}
		if call.values, _ = c.data.generate(); c.job.name == "decode" {
			codes := make([]float32, call.count()*m.CodeSize())
			if err := m.EncodeRows(codes, call.values); err != nil {
				return trial{}, err
			}
			call.values, call.fromCodes = codes, true
		}
		// The peer's answers are remembered by the names of its files.
		graph := fmt.Sprint(modelFile, ".", output)
		if c.way == commandLine {
			return s.answerFile(c, call, modelFile, graph)
		}
		return s.answerInMemory(c, call, graph)
	}
}

func (s *sweep) answerInMemory(c cell, call inference, graph string) (t trial, err error) {
	t.yardstick = func() (yardstick, error) {
		args, err := call.peerArgs(graph, s.path(c.data.fileName("raw")))
		if err != nil {
			return yardstick{}, err
		}
		seconds, err := s.peers.seconds(append(args, "--threads", c.threads)...)
		return yardstick{"onnxruntime", seconds}, err
	}
	if c.job.name == "eval" {
		table, err := feature.FromMatrix(call.values, call.width())
		t.call = func() error { _, err := call.model.Evaluate(table, evoae.EvalOptions{}); return err }
		return t, err
	}
	rows, table, err := call.methods()
	t.call = map[string]func() error{onRows: rows, onTable: table}[c.way]
	return t, err
}

func (s *sweep) answerFile(c cell, call inference, modelFile, graph string) (t trial, err error) {
	data, err := s.dataFile(c)
	if call.fromCodes {
		data, err = s.once(c.data.fileName("codes."+c.format), func(w io.Writer) error { return writeValues(w, c.format, call.values, call.width()) })
	}
	var output []any
	if c.job.name != "eval" {
		output = []any{"--output", s.path("output." + c.format)}
	}
	t.args = append([]any{c.job.name, modelFile, data}, output...)
	args := append(append([]any{"convert", graph, data, "--threads", c.threads}, output...), call.peerFlags()...)
	t.yardstick = func() (yardstick, error) {
		seconds, err := s.peers.seconds(args...)
		return yardstick{"pandas + onnxruntime", seconds}, err
	}
	return t, errors.Join(err, call.writeGraph(graph))
}

func (s *sweep) prepareInspect(c cell) (trial, error) {
	data, err := s.dataFile(c)
	return trial{
		args: []any{"inspect", data},
		call: func() error {
			table, err := dataset.Read(data, dataset.Options{})
			if err == nil {
				_, _, err = feature.Inspect(table, feature.Options{})
			}
			return err
		},
		yardstick: func() (yardstick, error) {
			seconds, err := s.peers.seconds("read", data, "--summarise")
			return yardstick{"pandas", seconds}, err
		},
	}, err
}

// prepareExport takes for its ceiling the time to copy the model's file.
func (s *sweep) prepareExport(c cell) (trial, error) {
	m, modelFile, err := s.model(c)
	graph := s.path("output.onnx")
	return trial{
		args: []any{"export", modelFile, "-o", graph},
		call: func() error {
			return atomicfile.Write(graph, func(w io.Writer) error { _, err := onnx.Export(w, m); return err })
		},
		yardstick: func() (yardstick, error) {
			copying, err := callRunner("", func() error {
				content, err := os.ReadFile(modelFile)
				return errors.Join(err, atomicfile.Write(graph, func(w io.Writer) error { _, err := w.Write(content); return err }))
			}).run()
			return yardstick{ceilingName, copying.seconds}, err
		},
	}, err
}

// prepareReport takes for its ceiling the products of one pass over the rows.
func (s *sweep) prepareReport(c cell) (trial, error) {
	m, modelFile, err1 := s.model(c)
	data, err2 := s.dataFile(c)
	table, err3 := c.data.table(false)
	return trial{
		args: []any{"report", modelFile, data, "-o", s.path("output.html")},
		call: func() error {
			page, err := report.NewModel(m, report.ModelOptions{})
			if err != nil {
				return err
			}
			return errors.Join(page.Add(table), page.Write(io.Discard))
		},
		yardstick: func() (yardstick, error) { return s.atCeiling(productFlops(c.data.rows, m.Describe().Weights, 1)) },
	}, errors.Join(err1, err2, err3)
}

// prepareStudy compares two searches, and takes their products for its ceiling.
// The baselines, the statistics and the report come on top.
func (s *sweep) prepareStudy(c cell) (trial, error) {
	const runs, evaluations = 2, 2000
	data, err := s.dataFile(c)
	file, folder := s.path("study.toml"), s.path("study")
	text := fmt.Appendf(nil, "data = %q\ntest = %[1]q\nscale = \"%d\"\nhidden = %d\nruns = %d\nevaluations = %d\nbaselines = [\"mean\", \"pca\"]\n"+
		"[[method]]\nname = \"pso\"\n[[method]]\nname = \"snes\"\n", filepath.Base(data), greatest, c.data.hidden, runs, evaluations)
	return trial{
		args:     []any{"study", file, "-o", folder},
		leftover: folder,
		call: func() error {
			plan, err := study.Load(file)
			if err == nil {
				_, err = plan.Run(s.Context(), folder)
			}
			return errors.Join(err, os.RemoveAll(folder))
		},
		yardstick: func() (yardstick, error) {
			return s.atCeiling(2 * runs * evaluations * 2 * productFlops(c.data.rows, c.data.columns, c.data.hidden[0]))
		},
	}, errors.Join(err, os.WriteFile(file, text, 0o600))
}
