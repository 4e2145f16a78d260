package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/onnx"
	"github.com/evoae/evoae/report"
	"github.com/evoae/evoae/study"
)

func commandTasks() []*task {
	const toFile = " -o ./output.FORMAT"
	rows := workload{rows: 20_000, columns: 32, hidden: []int{64, 64, 64, 8}, sparseHidden: []int{500, 250, 30}}
	gaps, coded := workload{rows: 5000, columns: 16, kind: withGaps}, workload{rows: 10_000, columns: 32}
	images, orOne := photos(64, 32, 32), allTables.with(oneRow)
	return []*task{
		{"encode", rows, threeWays, orOne.with(pruned).inEveryFormat(), use{command: "encode" + toFile, model: classifier, output: "code"}.prepare},
		{"decode", rows, threeWays, orOne, use{command: "decode" + toFile, model: classifier, output: "reconstruction"}.prepare},
		{"reconstruct", rows, threeWays, orOne.inEveryFormat(), use{command: "reconstruct" + toFile, model: classifier, output: "reconstruction"}.prepare},
		{"predict", rows, threeWays, orOne, use{command: "predict" + toFile, model: classifier, output: "probabilities"}.prepare},
		{"score", rows, threeWays, orOne, use{command: "score" + toFile, model: detector, output: "score"}.prepare},
		{"eval", rows, twoWays, allTables, use{command: "eval", model: classifier, output: "reconstruction", call: evaluate}.prepare},
		{"inspect", rows, twoWays, allTables.inEveryFormat(), (*sweep).prepareInspect},
		{"export", rows, twoWays, allTables, (*sweep).prepareExport},
		{"report", rows, twoWays, allTables, (*sweep).prepareReport},
		{"study", okada, twoWays, allTables, (*sweep).prepareStudy},

		{"fill", gaps, threeWays, denseTables, use{command: "fill" + toFile, model: filler, output: "filled"}.prepare},
		{
			"calibrate", coded, twoWays, denseTables,
			use{command: "calibrate -o ./output.evoae", peerFormat: "npy", model: detector, output: "score", call: calibrate}.prepare,
		},
		{
			"similar", workload{rows: 5000, columns: 40, hidden: []int{64, 32}}, twoWays, denseTables,
			use{command: "similar" + toFile, model: classifier, call: similar, peer: (*sweep).neighboursPeer}.prepare,
		},
		{"serve", workload{rows: 1, columns: 32}, twoWays, denseTables, (*sweep).prepareServe},
		{"encode-bytes", coded, threeWays, denseTables, use{command: "encode" + toFile, model: quantiser, effort: new(0), output: "code"}.prepare},
		{
			"search-bytes", workload{rows: 2000, columns: 32}, twoWays, denseTables,
			use{command: "encode" + toFile, model: quantiser, effort: new(6), output: "code", peer: (*sweep).beamPeer}.prepare,
		},
		{
			"decode-bytes", coded, threeWays, denseTables,
			use{command: "decode" + toFile, model: quantiser, effort: new(0), output: "reconstruction"}.prepare,
		},
		{
			"score-series", workload{rows: 20_000, columns: 8, kind: inTime}, twoWays, denseTables,
			use{command: "score --incidents ./incidents.csv" + toFile, model: follower, call: findIncidents, peer: (*sweep).windowsPeer}.prepare,
		},
		{"score-images", images, twoWays, allImages, use{command: "score" + toFile, model: imageDetector, output: "score"}.prepare},
		{
			"heatmap", images, twoWays, allImages,
			use{command: "score --heat-maps ./maps" + toFile, model: imageDetector, output: "score", call: heatMaps}.prepare,
		},
		{"reconstruct-noisy", images, twoWays, allImages, use{command: "reconstruct" + toFile, model: denoiser, output: "reconstruction"}.prepare},
		{"encode-conv", images, twoWays, allImages, use{command: "encode" + toFile, model: convolutional, output: "code"}.prepare},
	}
}

func (s *sweep) prepareInspect(c cell) (trial, error) {
	data := s.dataFile(c)
	return trial{
		args: []any{"inspect", data},
		call: func() error {
			table, err := dataset.Read(data, dataset.Options{})
			if err == nil {
				_, _, err = feature.Inspect(table, feature.Options{})
			}
			return err
		},
		yardstick: func() yardstick { return yardstick{"pandas", s.peer("read", data, "--summarise")} },
	}, nil
}

// prepareExport takes for its ceiling the time to copy the model's file.
func (s *sweep) prepareExport(c cell) (trial, error) {
	m, modelFile, err := s.model(classifier, c.data)
	graph := s.path("output.onnx")
	return trial{
		args: []any{"export", modelFile, "-o", graph},
		call: func() error {
			return atomicfile.Write(graph, func(w io.Writer) error { _, err := onnx.Export(w, m); return err })
		},
		yardstick: func() yardstick {
			copying, err := callRunner("", func() error {
				content, err := os.ReadFile(modelFile)
				return errors.Join(err, atomicfile.WriteFile(s.path("copy"), content))
			}).run()
			s.fail(err)
			return yardstick{ceilingName, copying.seconds}
		},
	}, err
}

// prepareReport takes for its ceiling the products of one pass over the rows.
func (s *sweep) prepareReport(c cell) (trial, error) {
	m, modelFile, err1 := s.model(classifier, c.data)
	table, err2 := c.data.table(false)
	return trial{
		args: []any{"report", modelFile, s.dataFile(c), "-o", s.path("output.html")},
		call: func() error {
			page, err := report.NewModel(m, report.ModelOptions{})
			if err != nil {
				return err
			}
			return errors.Join(page.Add(table), page.Write(io.Discard))
		},
		yardstick: func() yardstick { return s.atCeiling(productFlops(c.data.rows, m.Describe().Weights, 1)) },
	}, errors.Join(err1, err2)
}

// prepareStudy compares two searches, and takes their products for its ceiling.
// The baselines, the statistics and the report come on top.
func (s *sweep) prepareStudy(c cell) (trial, error) {
	const runs, evaluations = 2, 2000
	file, folder := s.path("study.toml"), s.path("study")
	text := fmt.Appendf(nil, "data = %q\ntest = %[1]q\nscale = \"%d\"\nhidden = %d\nruns = %d\nevaluations = %d\nbaselines = [\"mean\", \"pca\"]\n"+
		"[[method]]\nname = \"pso\"\n[[method]]\nname = \"snes\"\n", filepath.Base(s.dataFile(c)), greatest, c.data.hidden, runs, evaluations)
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
		yardstick: func() yardstick {
			return s.atCeiling(2 * runs * evaluations * 2 * productFlops(c.data.rows, c.data.columns, c.data.hidden[0]))
		},
	}, os.WriteFile(file, text, 0o600)
}
