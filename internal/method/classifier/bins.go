package classifier

import (
	"slices"

	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
)

// denseLayers lists those of a head. On a table that is not too wide it starts
// with bins, which let it cut a column sharply, as a tree would.
func denseLayers(r *method.Request, units int) []network.Spec {
	const mostBins, mostRamps = 8, 512
	layer := network.Spec{Operation: network.Dense{Units: units}, Activation: network.ReLU}
	if bins := min(mostBins, mostRamps/r.Schema.Width()); bins > 1 && r.Schema.Image == nil {
		return []network.Spec{{Operation: network.Bins{Count: bins}}, layer, layer}
	}
	return []network.Spec{layer, layer}
}

// placeBins puts the edges of a head's bins, if it has any, at each feature's quantiles.
func placeBins(net *network.Network, params []float32, set *rows.Set) {
	// Narrower bins than this would tell rounding errors apart.
	const enough, narrowest = 2048, 1e-4
	bins, ok := net.Layers[0].Operation.(network.Bins)
	if !ok {
		return
	}
	x := set.Subset(rows.Thinned(rows.Range(0, set.Len()), enough)).All().Input
	values := make([]float32, x.Rows)
	for feature := range x.Cols {
		for i := range values {
			values[i] = x.At(i, feature)
		}
		slices.Sort(values)
		edge := func(i int) float32 { return values[i*(len(values)-1)/bins.Count] }
		for bin := range bins.Count {
			if from, to := edge(bin), edge(bin+1); to-from > narrowest*max(1, -from, to) {
				network.SetBin(&net.Layers[0], params, bin, feature, from, to)
			}
		}
	}
}
