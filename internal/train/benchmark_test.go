package train

import (
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
)

// BenchmarkGeneration times whole generations, breeding included, of a 784-500
// layer on 1,000 rows. A fifth of the sparse rows' values are not zero, as in MNIST.
func BenchmarkGeneration(b *testing.B) {
	for _, rows := range []struct {
		name    string
		density float64
	}{{"sparse", 0.19}, {"dense", 1}} {
		stream, values := random.NewKey(1).Stream(), make([]float32, 1000*784)
		for i := range values {
			if stream.Float64() < rows.density {
				values[i] = float32(stream.Float64())
			}
		}
		table := must.Get(feature.FromMatrix(values, 784))(b)
		for _, m := range []struct {
			name string
			hybrid
		}{{"vlc-ga", khan}, {"ga-bp", david}, {"sgd", hybrid{}}} {
			b.Run(m.name+"/"+rows.name, func(b *testing.B) {
				l := startHybrid(b, m.hybrid, table, Config{Method: m.name, Scale: "none", Hidden: []int{500}, Precision: "f32"})
				must.Get(l.step())(b)
				b.ReportAllocs()
				for b.Loop() {
					l.run.Step++
					must.Get(l.step())(b)
				}
			})
		}
	}
}
