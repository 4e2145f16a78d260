// Package methodtest holds what the tests of training methods share.
package methodtest

import (
	"fmt"
	"math"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/training"
)

// Waves returns rows within [0, 1] that lie on a surface of two dimensions, and
// three classes that follow from the place on it.
func Waves(rows, columns int, seed uint64) (values []float32, labels []string) {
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

// WavesTable returns such rows without their classes.
func WavesTable(t testing.TB, rows, columns int) *feature.Table {
	t.Helper()
	values, _ := Waves(rows, columns, 1)
	return must.Get(feature.FromMatrix(values, columns))(t)
}

// Widen converts to float64.
func Widen(x []float32) (wide []float64) {
	for _, v := range x {
		wide = append(wide, float64(v))
	}
	return wide
}

// Start resolves a method for a table, and returns its plan with what that needs to fit.
func Start(t testing.TB, m method.Method, table *feature.Table, c training.Config) (method.Plan, *driver.Run, *method.Data) {
	t.Helper()
	resolved := c
	resolved.Set = map[string]float64{}
	schema := must.Get(feature.Fit(table, configure.FeatureOptions(&c)))(t)
	plan := must.Get(m.Resolve(&method.Request{Config: &c, Resolved: &resolved, Table: table, Schema: schema}))(t)
	run := driver.NewRun(t.Context(), &c, nil)
	t.Cleanup(run.Close)
	set := must.Get(rows.Scale(nil, schema, table))(t)
	return plan, run, &method.Data{Rows: set, Copies: func() rows.Copies { return set.Copies(nil) }}
}
