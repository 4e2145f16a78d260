package evoae

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/opaque"
)

// Model is a trained autoencoder, from [Train], [Load] or [Read]. It never
// changes, and is safe for concurrent use.
//
// It takes data in three forms, always in the data's own units. Methods with a
// plain name, such as [Model.Encode], take a table and use all cores. Those
// ending in Rows take numbers, stay on their caller's goroutine and allocate
// nothing. Those ending in Record take one row by column name. A row's result
// does not depend on the form or on the other rows.
type Model struct {
	runnerBox  //nolint:unused // The linter does not follow package opaque.
	scorer     *anomaly.Scorer
	scorerOnce sync.Once
	names      []string // of a code's values
	namesOnce  sync.Once
}

type runnerBox = opaque.Box[*model.Runner] //nolint:unused // The linter does not follow package opaque.

// The errors of [Load] and [Read] wrap one of these when the file is at fault.
var (
	ErrNotModel = model.ErrNotModel
	ErrDamaged  = model.ErrDamaged
	ErrNewer    = model.ErrNewer
)

func newModel(m *model.Model) (*Model, error) {
	r, err := model.NewRunner(m)
	if err != nil {
		return nil, err
	}
	return opaque.New[Model](r), nil
}

func (m *Model) runner() *model.Runner { return *opaque.Open(m) }
func (m *Model) data() *model.Model    { return m.runner().Model() }

// Load reads the model file at path.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads a model file from r, such as a reader of embedded bytes.
func Read(r io.Reader) (*Model, error) {
	m, err := model.Read(r)
	if err != nil {
		return nil, err
	}
	return newModel(m)
}

// Save writes the model file at path. It replaces nothing but a model, and a
// failure leaves an existing file as it was.
func (m *Model) Save(path string) error {
	if err := model.FileKind.Check(path); err != nil {
		return err
	}
	return atomicfile.WriteFrom(path, m)
}

// WriteTo writes the model file to w.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	if m == nil {
		return 0, errors.New("the model is nil")
	}
	return m.data().WriteTo(w)
}

// Schema says how the model reads each column. The caller must not change it.
func (m *Model) Schema() *feature.Schema { return m.data().Schema }

// CodeSize returns the number of values in a row's code. If the model was
// trained with Config.Bytes, each is a byte: a whole number from 0 to 255.
func (m *Model) CodeSize() int { return cmp.Or(m.runner().Bytes(), m.runner().Networks()[0].Code()) }

// Classes returns the classes in the order of their probabilities, or nil if the
// model has no classifier. The caller must not change them.
func (m *Model) Classes() []string { return m.data().Classes() }
