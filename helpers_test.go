package evoae_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

var sensorNames = []string{"speed", "flow", "pressure", "power", "heat", "hum"}

// sensorRows are readings that follow two hidden quantities, but for "hum", which is noise.
func sensorRows(rows int, seed uint64) []float32 {
	random := rand.New(rand.NewPCG(seed, 0))
	var values []float32
	for range rows {
		u, v := random.NormFloat64(), random.NormFloat64()
		noise := func(size float64) float64 { return size * random.NormFloat64() }
		for _, x := range []float64{
			1500 + 100*u + noise(10), 30 + 3*u - v + noise(0.3), 4 + 0.5*v + noise(0.05),
			12 + 2*u + v + noise(0.2), 60 + 5*math.Tanh(u) + noise(0.5), noise(1),
		} {
			values = append(values, float32(x))
		}
	}
	return values
}

func sensorTable(t testing.TB, values []float32) *feature.Table {
	return must.Get(feature.FromMatrix(values, len(sensorNames), sensorNames...))(t)
}

// speedLabels calls each sensor row "slow" or "fast".
func speedLabels(values []float32) (labels []string) {
	for ; len(values) > 0; values = values[len(sensorNames):] {
		labels = append(labels, map[bool]string{false: "slow", true: "fast"}[values[0] > 1500])
	}
	return labels
}

// pumpTable adds a time, a category and a boolean to sensor rows, and takes every tenth "heat" away.
func pumpTable(t testing.TB, rows int, seed uint64) *feature.Table {
	values, records := sensorRows(rows, seed), make([][]string, rows)
	for i := range records {
		row := values[i*len(sensorNames):]
		records[i] = []string{
			time.Date(2024, 1, 1, i, 0, 0, 0, time.UTC).Format(time.DateTime), fmt.Sprint(row[0]), fmt.Sprint(row[1]), fmt.Sprint(row[2]), fmt.Sprint(row[4]),
			map[bool]string{false: "economy", true: "boost"}[row[0] > 1550], fmt.Sprint(row[2] > 4),
		}
		if i%10 == 0 {
			records[i][4] = "NA"
		}
	}
	return must.Get(feature.FromRecords([]string{"time", "speed", "flow", "pressure", "heat", "mode", "valve"}, records))(t)
}

// shared trains a model once for all tests.
func shared(table func(testing.TB) *feature.Table, config evoae.Config) func(testing.TB) *evoae.Model {
	var once sync.Once
	var model *evoae.Model
	var err error
	return func(t testing.TB) *evoae.Model {
		once.Do(func() { model, err = evoae.Train(context.Background(), table(t), config) })
		return must.Get(model, err)(t)
	}
}

var (
	detector = shared(func(t testing.TB) *feature.Table { return sensorTable(t, sensorRows(4000, 1)) }, evoae.Config{Task: "anomaly"})

	pumpDetector = shared(func(t testing.TB) *feature.Table { return pumpTable(t, 2000, 1) }, evoae.Config{Task: "anomaly"})

	classifier = shared(func(t testing.TB) *feature.Table {
		values := sensorRows(300, 1)
		return must.Get(sensorTable(t, values).WithLabels(speedLabels(values)))(t)
	}, evoae.Config{Method: "open-es", Code: 3, Activation: "linear", Evaluations: 10_000})
)

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }
