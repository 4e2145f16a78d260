package classifier

import (
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method/methodtest"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
)

// At the minimum of a convex objective its gradient, here in float64 and on the
// codes as they came, is zero.
func TestSoftmaxReachesTheMinimum(t *testing.T) {
	const count, width, classes, decay = 2*rows.BlockRows + 7, 4, 3, 2.0
	stream, codes, labels := random.NewKey(3).Stream(), kernel.NewMatrix(count, width), make([]int32, count)
	for i := range count {
		labels[i] = int32(stream.IntN(classes))
		for j := range width {
			codes.Row(i)[j] = float32(5 + 0.02*stream.Float64())
		}
		codes.Row(i)[labels[i]] += 0.01
	}
	s := newSoftmax(nil, rows.Of(codes, labels), rows.Range(0, count), classes, decay, nil)
	layer := make([]float32, (width+1)*classes)
	must.Get(s.fit(t.Context(), layer, 100, nil))(t)

	gradient := make([]float64, len(layer))
	for i := range count {
		p, total := methodtest.Widen(layer[width*classes:]), 0.0
		for k := range p {
			for j, x := range codes.Row(i) {
				p[k] += float64(x) * float64(layer[j*classes+k])
			}
		}
		largest := slices.Max(p)
		for k := range p {
			p[k] = math.Exp(p[k] - largest)
			total += p[k]
		}
		p[labels[i]] -= total
		for k := range p {
			gradient[width*classes+k] += p[k] / total
			for j, x := range codes.Row(i) {
				gradient[j*classes+k] += p[k] / total * (float64(x) - s.mean[j]) * s.scale
			}
		}
	}
	for i, g := range gradient {
		if i < width*classes {
			g += decay * float64(layer[i]) / s.scale
		}
		if math.Abs(g/count) > 2e-4 {
			t.Errorf("the gradient for parameter %d is %.3g", i, g/count)
		}
	}
}
