package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/onnx"
)

// An inference is one call of a model.
type inference struct {
	model  *evoae.Model
	output string // as its graph names it
	graph  string // where that is written
	// values holds rows in raw units, or codes if fromCodes. table, if not nil, holds the same.
	values    []float32
	table     *feature.Table
	fromCodes bool
}

// onCodes returns the call on the codes of its rows.
func (call inference) onCodes() (_ inference, err error) {
	codes := make([]float32, call.count()*call.model.CodeSize())
	failure := call.model.EncodeRows(codes, call.values)
	call.values, call.fromCodes = codes, true
	call.table, err = feature.FromMatrix(codes, call.width())
	return call, errors.Join(failure, err)
}

func (call inference) width() int {
	if call.fromCodes {
		return call.model.CodeSize()
	}
	return call.model.Schema().Width()
}

func (call inference) count() int { return len(call.values) / call.width() }

// methods returns the model's two ways to the output: on rows that all threads
// share, which allocates nothing, and on a table.
func (call inference) methods() (onRows, onTable func() error, err error) {
	m, table := call.model, call.table
	if table == nil {
		table, err = feature.FromMatrix(call.values, call.width())
	}
	switch {
	case call.fromCodes:
		return inShares(call, m.Schema().Width(), m.DecodeRows), discarding(table, m.Decode), err
	case call.output == "code":
		return inShares(call, m.CodeSize(), m.EncodeRows), discarding(table, m.Encode), err
	case call.output == "reconstruction":
		return inShares(call, call.width(), m.ReconstructRows), discarding(table, m.Reconstruct), err
	case call.output == "filled":
		return inShares(call, call.width(), m.FillRows), discarding(table, m.Fill), err
	case call.output == "probabilities":
		return inShares(call, len(m.Classes()), m.PredictRows), discarding(table, m.Predict), err
	case call.output == "score":
		var options evoae.ScoreOptions
		return inShares(call, 1, func(scores []evoae.Score, rows []float32) error { return m.ScoreRows(scores, rows, options) }),
			func() error { _, err := m.Score(table, options); return err }, err
	}
	return nil, nil, fmt.Errorf("--outputs %s: choose from code, reconstruction, filled, probabilities and score", call.output)
}

func discarding[T any](table *feature.Table, method func(*feature.Table) (T, error)) func() error {
	return func() error { _, err := method(table); return err }
}

// inShares gives each thread an equal share of the rows, and room for perRow results each.
func inShares[T any](call inference, perRow int, method func(results []T, values []float32) error) func() error {
	count, width, results := call.count(), call.width(), make([]T, call.count()*perRow)
	return func() error {
		const fewest = 100 // rows that repay a goroutine
		if count < 2*fewest {
			return method(results, call.values)
		}
		var group errgroup.Group
		for i, shares := 0, min(threads(), count/fewest); i < shares; i++ {
			from, to := i*count/shares, (i+1)*count/shares
			group.Go(func() error { return method(results[from*perRow:to*perRow], call.values[from*width:to*width]) })
		}
		return group.Wait()
	}
}

// peerArgs writes the two files with which the peer makes the same call.
func (call inference) peerArgs(graph, values string) ([]any, error) {
	return append([]any{"infer", graph, values}, call.peerFlags()...), errors.Join(atomicfile.Write(graph, call.export), atomicfile.Write(values, call.writeRaw))
}

func (call inference) writeRaw(w io.Writer) error {
	return binary.Write(w, binary.LittleEndian, call.values)
}

// peerFlags cuts the encoder off a graph that takes codes of floats.
func (call inference) peerFlags() []any {
	if call.fromCodes && call.model.Describe().Bytes == 0 {
		return []any{"--code", call.width()}
	}
	return nil
}

// export writes the graph with which the peer makes the same call.
func (call inference) export(w io.Writer) error {
	if call.fromCodes && call.model.Describe().Bytes > 0 {
		_, err := onnx.ExportDecoder(w, call.model)
		return err
	}
	signature, err := onnx.Export(w, call.model, call.output)
	if err == nil && (signature.Inputs[0].Width == 0 || signature.Inputs[0].Type != "float32") {
		return errors.New("the model's graph does not take one float32 matrix")
	}
	return err
}
