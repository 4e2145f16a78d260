package evoae_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func numbersOf(table *feature.Table) (values []float32) {
	for row := range table.Len() {
		for column := range table.Names() {
			values = append(values, float32(table.Number(row, column)))
		}
	}
	return values
}

func recordOf(row []float32) evoae.Record {
	record := evoae.Record{"unrelated": "text"}
	for i, name := range sensorNames {
		record[name] = row[i]
	}
	return record
}

func sameValues(got, want []float32) bool {
	return slices.EqualFunc(got, want, func(x, y float32) bool { return near(float64(x), float64(y), 1e-5*(1+math.Abs(float64(y)))) })
}

// 257 rows leave a last block of one.
func TestTablesRowsAndRecordsAgree(t *testing.T) {
	m, values, options := classifier(t), sensorRows(257, 2), evoae.ScoreOptions{Explain: 2}
	const last = 256 * 6
	values[last+1], values[last+2] = float32(math.NaN()), 40
	table, record := sensorTable(t, values), recordOf(values[last:])

	codeTable := must.Get(m.Encode(table))(t)
	codes, rebuilt, decoded := make([]float32, 257*3), make([]float32, len(values)), make([]float32, len(values))
	probabilities, scores := make([]float32, 257*2), make([]evoae.Score, 257)
	if err := errors.Join(m.EncodeRows(codes, values), m.ReconstructRows(rebuilt, values), m.DecodeRows(decoded, codes),
		m.PredictRows(probabilities, values), m.ScoreRows(scores, values, options)); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(codes, numbersOf(codeTable)) || !slices.Equal(codes[256*3:], must.Get(m.EncodeRecord(record))(t)) {
		t.Error("the codes differ")
	}
	if !sameValues(numbersOf(must.Get(m.Reconstruct(table))(t)), rebuilt) || !sameValues(numbersOf(must.Get(m.Decode(codeTable))(t)), decoded) ||
		!slices.Equal(decoded[:last], rebuilt[:last]) || float32(must.Get(m.ReconstructRecord(record))(t)["flow"].(float64)) != rebuilt[last+1] {
		t.Error("the reconstructions differ")
	}
	prediction := must.Get(m.Predict(table))(t)[256]
	if !slices.Equal(prediction.Probabilities, probabilities[256*2:]) || !reflect.DeepEqual(prediction, must.Get(m.PredictRecord(record))(t)) {
		t.Error("the predictions differ")
	}
	if !reflect.DeepEqual(must.Get(m.Score(table, options))(t), scores) || !reflect.DeepEqual(must.Get(m.ScoreRecord(record, options))(t), scores[256]) {
		t.Error("the scores differ")
	}
}

func TestReconstructionsAreInTheDatasOwnTerms(t *testing.T) {
	table := pumpTable(t, 200, 2)
	rebuilt := must.Get(pumpDetector(t).Reconstruct(table))(t)
	if !slices.Equal(rebuilt.Names(), table.Names()[1:]) {
		t.Fatalf("the columns are %v", rebuilt.Names())
	}
	truth, wrongModes, speedError, fillError := sensorRows(200, 2), 0, 0.0, 0.0
	for row := range table.Len() {
		speedError += math.Abs(rebuilt.Number(row, 0)-table.Number(row, 1)) / 200
		if rebuilt.Text(row, 4) != table.Text(row, 5) {
			wrongModes++
		}
		if row%10 == 0 {
			fillError += math.Abs(rebuilt.Number(row, 3)-float64(truth[6*row+4])) / 20
		}
	}
	// The mean would be off by 80 in speed and by 2.8 in heat.
	if speedError > 30 || wrongModes > 10 || !(fillError < 2) {
		t.Errorf("speed is off by %.3g, filled heat by %.3g, and %d modes are wrong", speedError, fillError, wrongModes)
	}
}

// A code as wide as the row lets a network copy whatever stands in for a gap.
func TestGapsAreFilledFromTheOtherColumns(t *testing.T) {
	training, truth := sensorRows(300, 1), sensorRows(100, 2)
	for row := range 200 {
		training[6*row+1] = float32(math.NaN())
	}
	m := must.Get(evoae.Train(t.Context(), sensorTable(t, training), evoae.Config{Code: 6, Epochs: 5}))(t)
	values, filled, squared := slices.Clone(truth), make([]float32, len(truth)), 0.0
	for row := range 100 {
		values[6*row+1], values[6*row+3*(row%2)] = float32(math.NaN()), float32(math.NaN())
	}
	if err := m.ReconstructRows(filled, values); err != nil {
		t.Fatal(err)
	}
	for row := range 100 {
		squared += math.Pow(float64(filled[6*row+1]-truth[6*row+1]), 2) / 100
	}
	if !(math.Sqrt(squared) < 1.5) {
		t.Errorf("the filled flow is off by %.3g; the mean would be off by 3.2", math.Sqrt(squared))
	}
}

func TestImageRowsAreScaledExactlyAsTables(t *testing.T) {
	pixels := make([]float32, 16*16)
	for i := range pixels {
		pixels[i] = float32(i)
	}
	images := func() *feature.Table {
		return must.Get(feature.FromImages(pixels, feature.Image{Height: 4, Width: 4}))(t)
	}
	m := must.Get(evoae.Train(t.Context(), images(), evoae.Config{Method: "es", Code: 2, Generations: 1}))(t)
	for _, pixels[5] = range []float32{0.3, float32(math.NaN()), 1e30} {
		rebuilt := make([]float32, len(pixels))
		if err := m.ReconstructRows(rebuilt, pixels); err != nil || !slices.Equal(rebuilt, numbersOf(must.Get(m.Reconstruct(images()))(t))) {
			t.Errorf("with a pixel of %v: other values, or the error %v", pixels[5], err)
		}
	}
}

func TestRowsAllocateNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector, which runs the short tests, empties pools at random")
	}
	m, population := classifier(t), detector(t)
	switches := must.Get(feature.FromRecords([]string{"level", "on"}, [][]string{{"1", "true"}, {"2", "false"}, {"4", "true"}}))(t)
	switched, switchRow := must.Get(evoae.Train(t.Context(), switches, evoae.Config{Method: "es", Code: 1, Generations: 1}))(t), []float32{3, 1}
	for _, rows := range []int{1, 700} {
		values := sensorRows(rows, 2)
		values[1] = float32(math.NaN())
		codes, out, probabilities, scores := make([]float32, 3*rows), make([]float32, 6*rows), make([]float32, 2*rows), make([]evoae.Score, rows)
		var err error
		allocations := testing.AllocsPerRun(20, func() {
			err = errors.Join(m.EncodeRows(codes, values), m.DecodeRows(out, codes), m.ReconstructRows(out, values),
				m.PredictRows(probabilities, values), population.ScoreRows(scores, values, evoae.ScoreOptions{}), switched.EncodeRows(codes[:1], switchRow))
		})
		if allocations > 0 || err != nil {
			t.Errorf("%d rows: %v allocations, error %v", rows, allocations, err)
		}
	}
}

func TestManyGoroutinesShareAModel(t *testing.T) {
	values, options := sensorRows(600, 2), evoae.ScoreOptions{Explain: 1}
	table := sensorTable(t, values)
	m := must.Get(evoae.Train(t.Context(), table, evoae.Config{Task: "anomaly", Population: 3, Generations: 10}))(t)
	want, monitor := must.Get(m.Score(table, options))(t), must.Get(m.NewMonitor(options))(t)
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() {
			got, err := monitor.Score(table)
			one, recordErr := m.ScoreRecord(recordOf(values[6*i:]), options)
			if err != nil || recordErr != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(one, want[i]) {
				t.Errorf("other scores, or the errors %v and %v", err, recordErr)
			}
		})
	}
	group.Wait()
}

func TestBadInputIsNamed(t *testing.T) {
	m, values := classifier(t), sensorRows(600, 2)
	values[6*300+2], values[6*590] = float32(math.Inf(1)), float32(math.Inf(1))
	failure := func(_ any, err error) error { return err }
	codes := func(names []string, record ...string) *feature.Table {
		return must.Get(feature.FromRecords(names, [][]string{record}))(t)
	}
	for want, err := range map[string]error{
		`row 301, column 3 ("pressure")`: failure(m.Encode(sensorTable(t, values))),
		`row 301: column "pressure"`:     m.EncodeRows(make([]float32, 600*3), values),
		"do not make rows of 6":          m.EncodeRows(nil, values[:7]),
		"length 3, not 2":                m.EncodeRows(make([]float32, 2), values[:6]),
		`lacks the column "flow"`:        failure(m.EncodeRecord(evoae.Record{"speed": 1})),
		"codes of 2 values":              failure(m.Decode(codes(nil, "1", "2"))),
		"codes of 4 values":              failure(m.Decode(codes([]string{"code1", "code2", "code3", "code4"}, "1", "2", "3", "4"))),
		`"x" is not a value of a code`:   failure(m.Decode(codes(nil, "1", "x", "3"))),
		"NaN is not a value of a code":   m.DecodeRows(make([]float32, 6), []float32{0, float32(math.NaN()), 0}),
		"no classifier":                  failure(detector(t).Predict(sensorTable(t, values))),
		"categories":                     pumpDetector(t).EncodeRows(nil, nil),
		"between 0 and 1":                failure(m.Score(sensorTable(t, values), evoae.ScoreOptions{FalseAlarmRate: 5})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestDecodePassesOverOtherColumns(t *testing.T) {
	named := must.Get(feature.FromRecords([]string{"id", "code3", "code1", "code2"}, [][]string{{"a", "3", "1", "2"}}))(t)
	bare := must.Get(feature.FromRows([][]int{{1, 2, 3}}))(t)
	if m := classifier(t); !slices.Equal(numbersOf(must.Get(m.Decode(named))(t)), numbersOf(must.Get(m.Decode(bare))(t))) {
		t.Error("the rows differ")
	}
}

func TestNoRowsGiveNoResults(t *testing.T) {
	m, empty := classifier(t), sensorTable(t, nil)
	if must.Get(m.Decode(must.Get(m.Encode(empty))(t)))(t).Len()+len(must.Get(m.Predict(empty))(t))+len(must.Get(m.Score(empty, evoae.ScoreOptions{}))(t)) != 0 {
		t.Error("there are results")
	}
	if _, err := m.Evaluate(empty, evoae.EvalOptions{}); err == nil {
		t.Error("no rows have an evaluation")
	}
}

func TestSavedModelsLoadAndDamagedOnesAreNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pump.evoae")
	if err := pumpDetector(t).Save(path); err != nil {
		t.Fatal(err)
	}
	table, options := pumpTable(t, 50, 2), evoae.ScoreOptions{Explain: 3}
	if loaded := must.Get(evoae.Load(path))(t); !reflect.DeepEqual(must.Get(loaded.Score(table, options))(t), must.Get(pumpDetector(t).Score(table, options))(t)) {
		t.Error("the loaded model scores differently")
	}
	if err := os.Truncate(path, 5000); err != nil {
		t.Fatal(err)
	}
	if m, err := evoae.Load(path); m != nil || !errors.Is(err, evoae.ErrDamaged) || !strings.Contains(err.Error(), path) {
		t.Errorf("a cut file gives %v", err)
	}
}

func TestDescriptionCountsEachWeightOnce(t *testing.T) {
	table := sensorTable(t, sensorRows(20, 1))
	d := must.Get(evoae.Train(t.Context(), table, evoae.Config{Method: "es", Hidden: []int{4, 2}, Tied: new(true), Generations: 1}))(t).Describe()
	if d.Weights != 6*4+4*2 || d.Parameters != d.Weights+4+2+4+6 || len(d.Layers) != 4 || !d.Layers[3].Tied || d.Layers[3].Density != 1 {
		t.Errorf("the tied network is described as %+v", d)
	}
	// Four members see half of the columns.
	if d = detector(t).Describe(); d.Members != 10 || d.ZeroWeights != 4*3*32 || d.Layers[4].Density != 0.5 {
		t.Errorf("the population has %d members, %d zero weights and the layer %+v", d.Members, d.ZeroWeights, d.Layers[4])
	}
}

func TestNilTablesAndModelsAreErrors(t *testing.T) {
	second := func(_ any, err error) error { return err }
	onTable := func(m *evoae.Model, table *feature.Table) []error {
		return []error{second(m.Encode(table)), second(m.Decode(table)), second(m.Reconstruct(table)), second(m.Predict(table)), second(m.Fill(table))}
	}
	errs := onTable(classifier(t), nil)
	for _, m := range []*evoae.Model{nil, {}} {
		errs = append(append(errs, onTable(m, sensorTable(t, sensorRows(1, 1)))...),
			m.EncodeRows(nil, nil), m.DecodeRows(nil, nil), m.ReconstructRows(nil, nil), m.PredictRows(nil, nil), m.FillRows(nil, nil),
			second(m.EncodeRecord(nil)), second(m.ReconstructRecord(nil)), second(m.PredictRecord(nil)), second(m.FillRecord(nil)))
	}
	for i, err := range errs {
		if err == nil || !strings.Contains(err.Error(), "nil") {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}
