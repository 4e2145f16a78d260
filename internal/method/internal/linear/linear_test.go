package linear

import (
	"math"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
)

func TestASoftenedStartStaysNearPCA(t *testing.T) {
	const count, width = 200, 12
	x := kernel.NewMatrix(count, width)
	kernel.Uniform(x.Data, 1, 0, 1)
	for code, softened := range map[int]bool{4: true, width: false} {
		components := must.Get(pca.Fit(t.Context(), nil, x, code))(t)
		net := Beside(must.Get(network.New(network.Architecture{Inputs: width, Hidden: []int{16, code}, OutputActivation: network.Sigmoid}))(t))
		params, exact, soft := kernel.Floats(net.Size), kernel.Floats(len(x.Data)), kernel.Floats(len(x.Data))
		Embed(net, params, components)
		network.NewPredictor(net, params).Reconstruct(exact, x.Data)
		net = Soften(net, params, components)
		network.NewPredictor(net, params).Reconstruct(soft, x.Data)
		if (net.OutputActivation == network.Sigmoid) != softened {
			t.Errorf("a code of %d has %s outputs", code, net.OutputActivation)
		}
		for i := range exact {
			if math.Abs(float64(soft[i]-exact[i])) > 0.08 {
				t.Fatalf("a code of %d gives %v for PCA's %v", code, soft[i], exact[i])
			}
		}
	}
}
