package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
)

// A use is a command that runs a trained model on rows.
type use struct {
	// command comes before the model and the data. Its files start with ./, and FORMAT is the cell's.
	command string
	// peerFormat is that of the peer's result, if not the cell's.
	peerFormat string
	model      recipe
	// effort is that of the search for bytes.
	effort *int
	// output names the command's result in the model's export. onnxruntime computes that alone.
	output string
	// call, if not nil, is the Go API's way on a table, in place of the output's own method.
	call func(*evoae.Model, *feature.Table) error
	// peer, if not nil, takes the place of onnxruntime. It also returns the result's shape, as flags of the job write.
	peer func(*sweep, cell, inference) (work yardstick, writing []any)
}

func (u use) prepare(s *sweep, c cell) (t trial, err error) {
	m, modelFile, err := s.model(u.model, c.data)
	if err == nil && u.effort != nil {
		m, err = m.WithEffort(*u.effort)
	}
	if err != nil {
		return t, err
	}
	decodes := strings.HasPrefix(u.command, "decode")
	// The peer's answers are remembered by the names of its files.
	call := inference{model: m, output: u.output, graph: fmt.Sprint(modelFile, ".", decodes, u.output)}
	if call.values, _ = c.data.generate(); decodes {
		call, err = call.onCodes()
	} else if c.way != commandLine {
		call.table, err = c.data.tableOf(call.values)
	}
	if err != nil {
		return t, err
	}
	if c.way == commandLine {
		return u.onFiles(s, c, call, modelFile), nil
	}
	if u.call != nil {
		t.call = func() error { return u.call(m, call.table) }
	} else {
		var rows, table func() error
		rows, table, err = call.methods()
		t.call = map[string]func() error{onRows: rows, onTable: table}[c.way]
	}
	t.yardstick = func() yardstick {
		if u.peer != nil {
			work, _ := u.peer(s, c, call)
			return work
		}
		return yardstick{"onnxruntime", s.infer(c, call)}
	}
	return t, err
}

func (u use) onFiles(s *sweep, c cell, call inference, modelFile string) (t trial) {
	data := s.dataFile(c)
	if call.fromCodes {
		data = s.once(c.data.fileName(u.model.name+"."+c.format), func(w io.Writer) error { return writeRows(w, c.format, call.table) })
	}
	var theirs []any
	for word := range strings.FieldsSeq(u.command) {
		if name, isFile := strings.CutPrefix(strings.Replace(word, "FORMAT", c.format, 1), "./"); isFile {
			word = s.path(name)
		}
		if t.args = append(t.args, word); word == "-o" {
			theirs = []any{"--output", s.path("output." + cmp.Or(u.peerFormat, c.format))}
		}
	}
	if u.effort != nil && !call.fromCodes {
		t.args = append(t.args, "--effort", *u.effort)
	}
	t.args = append(t.args, modelFile, data)
	t.yardstick = func() yardstick {
		if u.peer != nil {
			work, writing := u.peer(s, c, call)
			work.against = "pandas + " + work.against
			return work.plus(s.peer("read", data) + s.peer(append([]any{"write", s.path("output.csv")}, writing...)...))
		}
		args := append([]any{"convert", s.once(call.graph, call.export), data, "--threads", c.threads}, theirs...)
		return yardstick{"pandas + onnxruntime", s.peer(append(args, call.peerFlags()...)...)}
	}
	return t
}

// infer is onnxruntime's time for a call.
func (s *sweep) infer(c cell, call inference) float64 {
	values := s.rawFile(c.data)
	if call.fromCodes {
		values = s.rawCodes(call)
	}
	return s.peer(append([]any{"infer", s.once(call.graph, call.export), values, "--threads", c.threads}, call.peerFlags()...)...)
}

func (s *sweep) rawCodes(call inference) string {
	return s.once(fmt.Sprint(call.graph, call.count()), call.writeRaw)
}

func evaluate(m *evoae.Model, t *feature.Table) error {
	_, err := m.Evaluate(t, evoae.EvalOptions{})
	return err
}

// calibrate has for its peer the scores alone.
func calibrate(m *evoae.Model, t *feature.Table) error {
	_, err := m.Calibrate(t, evoae.EvalOptions{})
	return err
}

// heatMaps has for its peer the scores alone, as the maps have no graph.
func heatMaps(m *evoae.Model, t *feature.Table) error {
	_, err := m.Score(t, evoae.ScoreOptions{HeatMaps: true})
	return err
}

func similar(m *evoae.Model, t *feature.Table) error {
	_, err := m.Similar(t, evoae.SimilarOptions{})
	return err
}

// neighboursPeer is onnxruntime's codes, and then the faster of FAISS's flat index and SciPy's k-d tree.
func (s *sweep) neighboursPeer(c cell, call inference) (yardstick, []any) {
	call.output = "code"
	codes, err := call.onCodes()
	s.fail(err)
	search := []any{s.rawCodes(codes), "--inputs", call.model.CodeSize(), "--k", evoae.DefaultNeighbours}
	return faster(
		yardstick{"FAISS", s.peer(append([]any{"nearest"}, search...)...)},
		yardstick{"SciPy", s.peer(append([]any{"tree", "--threads", c.threads}, search...)...)},
	).plus(s.infer(c, call)), []any{"--rows", c.data.rows * evoae.DefaultNeighbours, "--whole", 3, "--real", 1}
}

// beamPeer is FAISS's beam search for as many bytes of as many values. It runs no network, and so does not choose by the true error.
func (s *sweep) beamPeer(c cell, call inference) (yardstick, []any) {
	d := call.model.Describe()
	perRow := s.peer("beam", s.rawFile(c.data), "--inputs", c.data.columns, "--size", d.Bytes, "--code", d.Code)
	return yardstick{"FAISS", perRow * float64(c.data.rows)}, []any{"--rows", c.data.rows, "--whole", d.Bytes}
}

func findIncidents(m *evoae.Model, t *feature.Table) error {
	scores, err := m.Score(t, evoae.ScoreOptions{Explain: 3})
	if err != nil {
		return err
	}
	log, err := m.NewIncidentLog()
	if err == nil {
		_, err = log.Add(t, scores)
	}
	return err
}

// windowsPeer finds the windows' errors alone: it flags, explains and merges nothing.
func (s *sweep) windowsPeer(c cell, call inference) (yardstick, []any) {
	return yardstick{"FAISS", s.peer(s.seriesJob(c, call.model)...)}, []any{"--rows", c.data.rows, "--whole", 1, "--real", 2}
}
