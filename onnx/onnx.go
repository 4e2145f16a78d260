// Package onnx writes a model as an ONNX graph, for onnxruntime and other
// runtimes. The graph takes any number of raw rows: it scales numbers, fills
// gaps and encodes categories itself.
//
// A model of numbers alone takes one matrix, "input". One that was trained with
// categories, booleans or missing values takes a vector for each column, under
// the column's name. For a series model the rows of a call are a window, the oldest first.
package onnx

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/opaque"
)

// A Signature lists what a graph takes and gives. An output gets underscores
// after its name if a column already has that name.
type Signature struct {
	Inputs  []Tensor `json:"inputs"`
	Outputs []Tensor `json:"outputs"`
}

// A Tensor is an input or an output, with any number of rows.
type Tensor struct {
	Name string `json:"name"`
	// Type is float32, float64, uint8, string or bool.
	Type string `json:"type"`
	// Width is the number of columns of a matrix, or 0 for a vector.
	Width int `json:"width"`
}

// Export writes m to w as an ONNX file. It writes nothing if m cannot be exported.
//
// Outputs names what the graph gives, from code, reconstruction, score, anomaly,
// tail_probability, filled and, with a classifier, probabilities and label. The default
// is all of them, filled only for the task "fill". Runtimes compute every output
// on each call, so fewer are faster.
func Export(w io.Writer, m *evoae.Model, outputs ...string) (Signature, error) {
	return export(w, m, (*graph).results, outputs)
}

// ExportDecoder writes a graph that takes "code", as that of [Export] or
// [evoae.Model.Encode] gives it, and gives the reconstruction.
func ExportDecoder(w io.Writer, m *evoae.Model) (Signature, error) {
	return export(w, m, (*graph).decoderResults, nil)
}

func export(w io.Writer, m *evoae.Model, results func(*graph, *model.Runner) []result, outputs []string) (Signature, error) {
	if m == nil || *opaque.Open(m) == nil {
		return Signature{}, errors.New("the model is nil")
	}
	r := *opaque.Open(m)
	if err := checkText(m.Schema()); err != nil {
		return Signature{}, err
	}
	g := newGraph()
	if err := g.publish(results(g, r), outputs); err != nil {
		return Signature{}, err
	}
	file := modelProto(g.version, g.proto(), metadata(r.Model()))
	if len(file) >= math.MaxInt32 {
		return Signature{}, errors.New("the graph passes the 2 GB that an ONNX file can hold")
	}
	_, err := w.Write(file)
	return g.signature, err
}

// A result is something that the graph can give, in one tensor or in one for each column.
type result struct {
	name     string
	column   string
	value    value
	width    int
	optional bool // it is given only if asked for
}

func (g *graph) results(r *model.Runner) []result {
	m, net := r.Model(), r.Networks()[0]
	read, rebuild := g.matrixInput, g.matrixOutput
	if needsNames(m.Schema) {
		read, rebuild = g.namedInputs, g.namedOutputs
	}
	in := read(m.Schema)
	if m.Filler != nil {
		in.scaled = g.estimate(m.Filler, model.Find[*model.Refiner](m), in.scaled, g.gaps(in, m.Schema))
	}
	layers := g.network(net, m.Members[0].Parameters, in.scaled)
	results := []result{{name: "code", value: layers[net.CodeLayer], width: net.Code()}}
	if r.Bytes() > 0 {
		results[0].value, results[0].width = g.bytesOf[results[0].value], r.Bytes()
	}
	output := layers[net.OutputLayer]
	if m.Regression != nil {
		output = g.network(net, m.Members[0].Parameters, g.regress(m.Regression, in.scaled, g.gaps(in, m.Schema)))[net.OutputLayer]
	}
	results = append(results, rebuild(output, m.Schema.Inputs())...)
	if m.Calibration != nil {
		results = append(results, g.scoreOutputs(r, in)...)
	}
	if classes := m.Classes(); classes != nil {
		results = append(results, g.classOutputs(layers[net.ClassifierLayer], classes)...)
	}
	if m.Filler != nil {
		for _, r := range g.filled(in, rebuild(in.scaled, m.Schema.Inputs()), m.Schema.Inputs()) {
			r.optional = m.Training.Task != "fill"
			results = append(results, r)
		}
	}
	return results
}

func (g *graph) decoderResults(r *model.Runner) []result {
	m, net := r.Model(), r.Networks()[0]
	var code value
	if books := network.BooksOf(&net.Layers[net.CodeLayer], m.Members[0].Parameters); books != nil {
		code = g.sumCentres(books, g.input("code", uint8Type, books.Bytes()))
	} else {
		code = g.input("code", float32Type, net.Code())
	}
	output := g.layersAfter(net, m.Members[0].Parameters, net.CodeLayer, code)[net.OutputLayer]
	if needsNames(m.Schema) {
		return g.namedOutputs(output, m.Schema.Inputs())
	}
	return g.matrixOutput(output, m.Schema.Inputs())
}

func (g *graph) publish(results []result, wanted []string) error {
	var offered []string
	for _, r := range results {
		offered = append(offered, r.name)
		if len(wanted) == 0 && !r.optional || slices.Contains(wanted, r.name) {
			g.output(r.name+r.column, r.value, r.width)
		}
	}
	for _, name := range wanted {
		if !slices.Contains(offered, name) {
			return fmt.Errorf("the model has no output %s; it has %s", cells.Quote(name), strings.Join(slices.Compact(offered), ", "))
		}
	}
	return nil
}

// checkText refuses what no runtime would load. Only a table made in Go can bring it.
func checkText(schema *feature.Schema) error {
	texts := slices.Clone(schema.Missing)
	for _, c := range schema.Inputs() {
		texts = append(append(texts, c.Name), c.Categories...)
	}
	for _, text := range append(texts, schema.Classes...) {
		if !utf8.ValidString(text) {
			return fmt.Errorf("ONNX holds text as UTF-8, and %s is not", cells.Quote(text))
		}
	}
	return nil
}

// metadata says, in JSON, what the columns of the matrices are.
func metadata(m *model.Model) [][2]string {
	encode := func(names []string) string {
		text, _ := json.Marshal(names) // strings cannot fail
		return string(text)
	}
	pairs := [][2]string{{"columns", encode(m.Schema.Names(feature.Input))}}
	if m.Classes() != nil {
		pairs = append(pairs, [2]string{"classes", encode(m.Classes())})
	}
	if s := model.Find[*model.Series](m); s != nil {
		pairs = append(pairs, [2]string{"window", fmt.Sprint(s.Memory())})
	}
	return pairs
}
