package train

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
)

// waves returns rows within [0, 1] that lie on a surface of two dimensions, and
// three classes that follow from the place on it.
func waves(rows, columns int, seed uint64) (values []float32, labels []string) {
	stream := random.NewKey(seed).Stream()
	for range rows {
		u, v := stream.Float64(), stream.Float64()
		for j := range columns {
			values = append(values, float32(0.5+0.3*math.Sin(3*u+float64(j))+0.15*math.Cos(2*v+float64(j*j))))
		}
		labels = append(labels, fmt.Sprint("class ", int(3*u)))
	}
	return values, labels
}

func wavesTable(t testing.TB, rows, columns int) *feature.Table {
	t.Helper()
	values, _ := waves(rows, columns, 1)
	return must.Get(feature.FromMatrix(values, columns))(t)
}

func labelledWaves(t testing.TB, rows, columns int) *feature.Table {
	t.Helper()
	_, labels := waves(rows, columns, 1)
	return must.Get(wavesTable(t, rows, columns).WithLabels(labels))(t)
}

func mustTrain(t testing.TB, table *feature.Table, c Config) *model.Model {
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
func everyCheckpoint(t testing.TB, table *feature.Table, c Config) (*model.Model, [][]byte) {
	t.Helper()
	store := &memoryStore{}
	c.Checkpoints, c.CheckpointEvery = store, 1
	return mustTrain(t, table, c), store.saved
}

func resuming(c Config, checkpoint []byte) Config {
	c.Checkpoints, c.Resume = &memoryStore{saved: [][]byte{checkpoint}}, true
	return c
}
