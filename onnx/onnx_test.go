package onnx_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/onnx"
)

func tensor(name, element string, width int) onnx.Tensor {
	return onnx.Tensor{Name: name, Type: element, Width: width}
}

func TestSignatureFollowsTheColumns(t *testing.T) {
	for name, c := range map[string]struct {
		second          maker
		inputs, outputs []onnx.Tensor
	}{
		"numbers": {
			numbers(5, 1),
			[]onnx.Tensor{tensor("input", "float32", 2)},
			[]onnx.Tensor{tensor("code", "float32", 3), tensor("reconstruction", "float32", 2)},
		},
		"late digits": {
			numbers(1e9, 1),
			[]onnx.Tensor{tensor("input", "float64", 2)},
			[]onnx.Tensor{tensor("code", "float32", 3), tensor("reconstruction", "float64", 2)},
		},
		"gaps": {
			numbers(5, 1).sometimes(""),
			[]onnx.Tensor{tensor("code", "float64", 0), tensor("b", "float64", 0)},
			[]onnx.Tensor{tensor("code_", "float32", 3), tensor("reconstruction.code", "float64", 0), tensor("reconstruction.b", "float64", 0)},
		},
		"categories": {
			words("p", "q"),
			[]onnx.Tensor{tensor("code", "float64", 0), tensor("b", "string", 0)},
			[]onnx.Tensor{tensor("code_", "float32", 3), tensor("reconstruction.code", "float64", 0), tensor("reconstruction.b", "string", 0)},
		},
	} {
		m := untrained(t, writeCSV(t, 100, "code,b", numbers(0, 1), c.second), feature.Options{}, plain)
		got := must.Have(onnx.Export(io.Discard, m, "reconstruction", "code"))
		if want := (onnx.Signature{Inputs: c.inputs, Outputs: c.outputs}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestFileHoldsEachNeededWeightOnce(t *testing.T) {
	path := writeCSV(t, 100, "a,b", numbers(0, 1), numbers(0, 1))
	const width = 200
	const matrixBytes = 4 * width * width
	wide := network.Architecture{Hidden: []int{width, width}}
	tied := wide
	tied.Tied = true
	for name, c := range map[string]struct {
		design   design
		outputs  []string
		matrices float64
	}{
		"dense":     {design{wide, 0}, nil, 2},
		"tied":      {design{tied, 0}, nil, 1},
		"code only": {design{wide, 0}, []string{"code"}, 1},
		"sparse":    {design{wide, 0.9}, nil, 0.4},
	} {
		var file, again bytes.Buffer
		m := untrained(t, path, feature.Options{}, c.design)
		must.Have(onnx.Export(&file, m, c.outputs...))
		must.Have(onnx.Export(&again, m, c.outputs...))
		if got := float64(file.Len()) / matrixBytes; got < c.matrices || got > c.matrices+0.15 {
			t.Errorf("%s: the file is as large as %.2f weight matrices, want %v", name, got, c.matrices)
		}
		if !bytes.Equal(file.Bytes(), again.Bytes()) {
			t.Errorf("%s: two exports differ", name)
		}
	}
}

func TestRefusalsWriteNothing(t *testing.T) {
	m := untrained(t, writeCSV(t, 100, "a,b", numbers(0, 1), words("p", "q")), feature.Options{}, plain)
	refused := func(want string, outputs ...string) {
		t.Helper()
		var file bytes.Buffer
		if _, err := onnx.Export(&file, m, outputs...); err == nil || !strings.Contains(err.Error(), want) || file.Len() > 0 {
			t.Errorf("wrote %d bytes with error %v, want none and %q", file.Len(), err, want)
		}
	}
	refused(`no output "label"; it has code, reconstruction, score, anomaly, tail_probability`, "code", "label")
	m.Schema().Inputs()[1].Categories[0] = "gr\xfcn"
	refused(`UTF-8, and "gr\xfcn" is not`)
}

func TestWriteErrorIsReturned(t *testing.T) {
	m := untrained(t, writeCSV(t, 100, "a,b", numbers(0, 1), numbers(0, 1)), feature.Options{}, plain)
	reader, writer := io.Pipe()
	full := errors.New("disk full")
	reader.CloseWithError(full)
	if _, err := onnx.Export(writer, m); !errors.Is(err, full) {
		t.Errorf("got %v, want %v", err, full)
	}
}
