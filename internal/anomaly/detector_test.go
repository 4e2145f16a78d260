package anomaly

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/model/modeltest"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
)

// detectorModel has a part of every kind, in a space of the given rank.
func detectorModel(t *testing.T, rank int) *model.Model {
	m, engine := randomModel(t, 0, modeltest.Rich, modeltest.Small), kernel.NewEngine(nil, kernel.Float32)
	trained := model.Sample{Matrix: must.Have(m.Schema.Transform(modeltest.MixedTable(t, 300, 1)))}
	units := FitUnits(nil, m.Schema, trained, 100)
	space := must.Have(FitSpace(t.Context(), nil, units, trained, rank))
	points, all := Locate(nil, &space, trained), make([]int, 300)
	for i := range all {
		all[i] = i
	}
	classifier := NewClassifier(engine, points)
	classifier.Units, classifier.Weights = 3, make([]float32, 3*(m.Schema.Width()+space.Size()))
	classifier.Bias, classifier.Output = []float32{0.5, 0, -0.2}, []float32{1, -2, 0.5}
	kernel.Normal(classifier.Weights, random.NewKey(1))
	d := &model.Detector{Space: space, Parts: model.Parts{
		&model.Reconstruction{}, FitRange(m.Schema, trained), FitRelations(engine, &space, units, points, rank > 0), classifier,
		FitClusters(engine, points, all, ClusterShape{Centres: 30}, random.NewKey(2)),
		FitClusters(engine, points, all, ClusterShape{Regions: 4, Centres: 9}, random.NewKey(3)),
		FitForest(points, Locate(nil, &space, trained.Thinned(9)), random.NewKey(4)),
	}, Checks: []model.Check{
		{Weights: []float32{1, 0, 0, 1, 1, 1, 1}}, {Weights: []float32{0, 1, 0, 0, 0, 0, 0}, Handicap: 0.3}, {Weights: []float32{0, 0, 1, 0, 0, 0, 0}, Onset: 2},
	}}
	scorer := WithDetector(must.Have(Define(nil, m.Schema, m.Members, trained, &units)), d)
	if err := Calibrate(nil, m, Evidence{Trained: trained, Scorer: scorer}); err != nil {
		t.Fatal(err)
	}
	return m
}

func wide(values []float32) (converted []float64) {
	for _, v := range values {
		converted = append(converted, float64(v))
	}
	return converted
}

func product(x []float64, matrix []float32) []float64 {
	var y mat.VecDense
	y.MulVec(mat.NewDense(len(x), len(matrix)/len(x), wide(matrix)).T(), mat.NewVecDense(len(x), x))
	return y.RawVector().Data
}

// referenceValue follows the formulas of package model, in float64.
func referenceValue(t *testing.T, m *model.Model, part model.Part, x []float32, gaps []feature.Gap) (value float64) {
	s, u, known := &m.Calibration.Detector.Space, wide(x), slices.Repeat([]float32{1}, len(x))
	for f := range u {
		u[f] = min(max((u[f]-float64(s.Centre[f]))*float64(s.Gain[f]), -model.MaxUnits), model.MaxUnits)
	}
	y := u
	if s.Rank > 0 {
		y = product(u, s.Basis)
	}
	for _, gap := range gaps {
		clear(m.Schema.Features(known, feature.Gap{Input: gap.Input}))
	}
	switch p := part.(type) {
	case *model.Reconstruction:
		value = referenceScore(t, m, x, gaps)
		for _, gap := range gaps {
			value += float64(m.Calibration.Typical[gap.Input] - price(m.Calibration, gap))
		}
		return math.Log(value + model.ReconstructionFloor)
	case *model.Range:
		for f := range x {
			e := max(0, p.Low[f]-x[f], x[f]-p.High[f])
			value = max(value, float64(known[f]*e/(e+p.Span[f])))
		}
		return value
	case *model.Relations:
		for f, predicted := range product(map[bool][]float64{false: u, true: y}[p.Projected], p.Weights) {
			value = max(value, math.Abs(u[f]-predicted-float64(p.Bias[f]))*float64(p.Gain[f]*known[f]))
		}
		return math.Log(max(value, model.RelationsFloor))
	case *model.Clusters:
		centres, least := slices.Collect(slices.Chunk(wide(p.Centres), len(y))), math.Inf(1)
		for i, transform := range slices.Collect(slices.Chunk(p.Transforms, len(y)*len(y))) {
			for _, centre := range centres[:p.Regions[i]] {
				least = min(least, floats.Distance(product(y, transform), product(centre, transform), 2))
			}
			centres = centres[p.Regions[i]:]
		}
		return math.Log(least*least + float64(p.RestWeight)*(floats.Dot(u, u)-floats.Dot(y, y)) + model.ClustersFloor)
	case *model.Forest:
		for node := range p.Trees {
			for p.Children[node] > 0 {
				node = int(p.Children[node]) + map[bool]int{false: 1}[u[int(p.Features[node])] < float64(p.Values[node])]
			}
			value += float64(p.Values[node]) / float64(p.Trees)
		}
		return math.Log(value + model.ForestFloor)
	case *model.Classifier:
		inputs := slices.Concat(u, product(y, p.Whitening))
		for i, v := range inputs {
			inputs[i] = math.Copysign(math.Sqrt(1+2*math.Abs(v))-1, v)
		}
		for unit, sum := range product(inputs, p.Weights) {
			value += max(0, sum+float64(p.Bias[unit])) * float64(p.Output[unit])
		}
	}
	return value
}

func TestDetectorsFollowTheFormula(t *testing.T) {
	for _, rank := range []int{0, 3} {
		m := detectorModel(t, rank)
		var file bytes.Buffer
		must.Have(m.WriteTo(&file))
		back := must.Have(model.Read(&file))
		if !reflect.DeepEqual(back.Calibration, m.Calibration) {
			t.Fatal("the file changes the detector")
		}
		for _, table := range []*feature.Table{modeltest.MixedTable(t, 300, 2), oddTable()} {
			rows, d := must.Have(m.Schema.Transform(table)), m.Calibration.Detector
			for row, got := range Scores(nil, NewScorer(must.Have(model.NewRunner(back))), model.Sample{Matrix: rows}) {
				want, gaps := 0.0, model.GapsOf(rows.Gaps, row)
				for _, c := range d.Checks {
					sum := 0.0
					for i, part := range d.Parts {
						sum += float64(c.Weights[i]) * referenceValue(t, m, part, rows.Row(row), gaps)
					}
					s := -logProbability(&c.Tail, float32(sum))
					want = max(want, s-c.Handicap-max(0, c.Onset-s))
				}
				for _, gap := range gaps {
					want += float64(price(m.Calibration, gap))
				}
				if !(math.Abs(float64(got)-want) <= 1e-4*max(1, want)) {
					t.Fatalf("at rank %d, row %d scores %v, not %v", rank, row, got, want)
				}
			}
		}
	}
}

func TestRelationsAreLeastSquares(t *testing.T) {
	const rows, width = 4000, 5
	x := kernel.NewMatrix(rows, width)
	kernel.Normal(x.Data, random.NewKey(1))
	design, target := mat.NewDense(rows, width, nil), mat.NewVecDense(rows, nil)
	for i := range rows {
		row := x.Row(i)
		row[0] = 1 + 2*row[1] - row[3] + 0.1*row[0]
		design.SetRow(i, append([]float64{1}, wide(row[1:])...))
		target.SetVec(i, float64(row[0]))
	}
	var want mat.VecDense
	if err := want.SolveVec(design, target); err != nil {
		t.Fatal(err)
	}
	weights, bias := regressOnOthers(kernel.NewEngine(nil, kernel.Float32), x)
	got := []float64{float64(bias[0])}
	for f := 1; f < width; f++ {
		got = append(got, float64(weights[f*width]))
	}
	if !floats.EqualApprox(got, want.RawVector().Data, 1e-3) || weights[0] != 0 {
		t.Errorf("the first feature is predicted by %v, not %v", got, want.RawVector().Data)
	}
}

func TestNoCentreIsARow(t *testing.T) {
	x := kernel.NewMatrix(600, 3)
	kernel.Normal(x.Data, random.NewKey(1))
	all := make([]int, x.Rows)
	for i := range all {
		if all[i] = i; i >= 60 { // Some far rows come many times.
			copy(x.Row(i), x.Row(i%6))
		} else if i < 6 {
			scale(x.Row(i), 20)
		}
	}
	for _, shape := range []ClusterShape{{Centres: 512}, {Regions: 8, Centres: 512}, {Regions: 24}} {
		c := FitClusters(kernel.NewEngine(nil, kernel.Float32), Points{x, x, make([]float32, x.Rows)}, all, shape, random.NewKey(2))
		for centre := range slices.Chunk(c.Centres, x.Cols) {
			for row := range slices.Chunk(x.Data, x.Cols) {
				if floats.Distance(wide(centre), wide(row), 2) < 1e-3 {
					t.Fatalf("%+v stores the row %v", shape, row)
				}
			}
		}
	}
}

func TestAnEpisodeIsOneRunOfHighValues(t *testing.T) {
	for _, c := range []struct {
		runs  []span
		found bool
	}{{nil, false}, {[]span{{985, 1000}}, true}, {[]span{{413, 450}}, true}, {[]span{{100, 140}, {500, 540}, {900, 940}}, false}} {
		values := kernel.NewMatrix(2, 1000)
		kernel.Normal(values.Data, random.NewKey(1))
		for _, run := range c.runs {
			for i := run.first; i < run.end; i++ {
				values.Row(1)[i] += 50
			}
		}
		if got := findEpisode(values); (got != span{}) != c.found || c.found && (got.first > c.runs[0].first || got.end < c.runs[0].end) {
			t.Errorf("the runs %v give the episode %v", c.runs, got)
		}
	}
}
