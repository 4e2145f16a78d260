package train

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"math"
	"testing"

	"github.com/evoae/evoae/internal/method/methodtest"
	"github.com/evoae/evoae/training"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

func labelledWaves(t testing.TB, rows, columns int) *feature.Table {
	t.Helper()
	_, labels := waves(rows, columns, 1)
	return must.Get(wavesTable(t, rows, columns).WithLabels(labels))(t)
}

func mustTrain(t testing.TB, table *feature.Table, c training.Config) *model.Model {
	t.Helper()
	return must.Get(Train(t.Context(), table, c))(t)
}

func fileOf(t testing.TB, m *model.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	must.Get(m.WriteTo(&file))(t)
	return file.Bytes()
}

// errorsOf scores a model again, on the path that its users take.
func errorsOf(t testing.TB, m *model.Model, table *feature.Table) (mse, mae float64) {
	t.Helper()
	rows := must.Get(m.Schema.Transform(table))(t).Values
	outputs := make([]float32, len(rows))
	predictorOf(t, m).Reconstruct(outputs, rows)
	for i, x := range rows {
		d := float64(outputs[i] - x)
		mse, mae = mse+d*d/float64(len(rows)), mae+math.Abs(d)/float64(len(rows))
	}
	return mse, mae
}

func predictorOf(t testing.TB, m *model.Model) *network.Predictor {
	t.Helper()
	return network.NewPredictor(must.Get(network.New(m.Members[0].Architecture))(t), m.Members[0].Parameters)
}

// memoryStore keeps every checkpoint that it is given, and opens the last.
type memoryStore struct {
	saved  [][]byte
	onSave func() error
}

func (s *memoryStore) Save(_ context.Context, write func(io.Writer) error) error {
	var checkpoint bytes.Buffer
	if err := write(&checkpoint); err != nil {
		return err
	}
	if s.onSave != nil {
		if err := s.onSave(); err != nil {
			return err
		}
	}
	s.saved = append(s.saved, checkpoint.Bytes())
	return nil
}

func (s *memoryStore) Open(context.Context) (io.ReadCloser, error) {
	if len(s.saved) == 0 {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(s.saved[len(s.saved)-1])), nil
}

// everyCheckpoint trains with a checkpoint before each step.
func everyCheckpoint(t testing.TB, table *feature.Table, c training.Config) (*model.Model, [][]byte) {
	t.Helper()
	store := &memoryStore{}
	c.Checkpoints, c.CheckpointEvery = store, 1
	return mustTrain(t, table, c), store.saved
}

func resuming(c training.Config, checkpoint []byte) training.Config {
	c.Checkpoints, c.Resume = &memoryStore{saved: [][]byte{checkpoint}}, true
	return c
}

var waves, wavesTable = methodtest.Waves, methodtest.WavesTable

func codeOf(t testing.TB, m *model.Model) int {
	t.Helper()
	return must.Get(network.New(m.Members[0].Architecture))(t).Code()
}
