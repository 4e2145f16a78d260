package fill

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/must"
)

func TestRoughEstimatesAreNearTheExactOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const count = 250
		width, random := rapid.IntRange(2, 110).Draw(t, "width"), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		values, unknown := make([]float32, count*width), kernel.NewMatrix(count, width)
		for i := 0; i < len(values); i += width {
			cause := random.NormFloat64()
			for j := range width {
				values[i+j] = float32(float64(j+1) * (3 + cause + 0.5*random.NormFloat64()))
				if random.IntN(4) == 0 {
					values[i+j], unknown.Data[i+j] = float32(math.NaN()), 1
				}
			}
		}
		table := must.Have(feature.FromMatrix(values, width))
		schema := must.Have(feature.Fit(table, feature.Options{Scale: "none"}))
		m := must.Have(schema.Transform(table))
		filler, rough := model.FitLinearFiller(nil, schema, model.Sample{Matrix: m}), kernel.NewMatrix(count, width)
		s := solver{engine: kernel.NewEngine(nil, kernel.Float32)}
		standardise := func(z kernel.Matrix) {
			for i := range count {
				filler.Standardise(z.Row(i), m.Row(i))
			}
		}
		standardise(rough)
		s.estimate(new(newEquations(filler)), rough, unknown)
		filler.Fill(nil, schema, m)
		standardise(kernel.View(values, count, width))
		kernel.Axpy(rough.Data, -1, values)
		squares := kernel.Dot(rough.Data, rough.Data)
		kernel.MulAdd(rough.Data, rough.Data, -1, rough.Data, unknown.Data)
		if off := math.Sqrt(squares / kernel.Dot(unknown.Data, unknown.Data)); !(off < 0.05) || kernel.Largest(rough.Data) > 0 {
			t.Fatalf("the estimates are off by %v standard deviations, and the known values by %v", off, kernel.Largest(rough.Data))
		}
	})
}
