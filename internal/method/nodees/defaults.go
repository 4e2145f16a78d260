package nodees

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/method/internal/shape"
	"github.com/evoae/evoae/internal/network"
)

// resolveShape takes ReLU units, which are often off and then add no noise. A
// lone layer is sigmoid, as in the other gradient-free methods.
func resolveShape(r *method.Request) (_ shape.Shape, err error) {
	hidden := r.Config.Hidden
	if len(hidden) == 0 && r.From == nil {
		if hidden, err = chooseWidths(r); err != nil {
			return shape.Shape{}, err
		}
	}
	defaults := shape.Defaults{Activation: network.ReLU, LinearCode: true, Hidden: func(int, int) ([]int, error) { return hidden, nil }}
	if len(hidden) == 1 {
		defaults.Activation = network.Sigmoid
	}
	return shape.Resolve(r, defaults)
}

// chooseWidths puts one layer before the code, since each further one needs mutants
// of its own. It is about as wide as the root of the number of rows, and is left
// out if that is no wider than the code, as it would only overfit.
func chooseWidths(r *method.Request) (_ []int, err error) {
	const unit, widest = 64, 256
	code, width := r.Config.Code, int(math.Sqrt(float64(r.Table.Len())))
	if code == 0 {
		code, err = linear.ChooseCode(r)
	}
	if width <= code {
		return []int{code}, err
	}
	width = max(min(width, 16*r.Schema.Width(), widest), 3*code/2)
	return []int{kernel.CeilDiv(width, unit) * unit, code}, err
}

func resolveMutation(r *method.Request, net *network.Network) mutation {
	const unitsForEachMutant, fewest, most = 16, 4, 16
	m, deviation := mutation{rowLoss: r.Config.RowLoss}, sigma.Default
	widest := 0
	for _, i := range m.layers(net) {
		widest = max(widest, net.Layers[i].Width())
	}
	m.mutants = min(max(widest/unitsForEachMutant, fewest), most)
	if m.rowLoss != nil || r.Binary() { // A small mutation would seldom change such a loss.
		deviation *= 3
	}
	m.mutants, m.sigma = cmp.Or(r.Config.Population, m.mutants), float32(r.ValueOr(sigma, deviation))
	r.Resolved.Population = m.mutants
	return m
}

// chooseRate keeps the change of a unit's sum in one step about the same for any number of inputs.
func chooseRate(r *method.Request, s shape.Shape) float64 {
	const usualInputs = 64
	inputs := slices.Max(append([]int{usualInputs, s.Net.Inputs}, s.Net.Hidden...))
	chosen := rate.Default * math.Sqrt(usualInputs/float64(inputs))
	if s.Net.Activation == network.Sigmoid { // whose activities vary less
		chosen *= 2
	}
	if !r.Schema.Unit { // Standardised values vary about three times as much as those within [0, 1].
		chosen /= 3
	}
	if s.Start != nil {
		chosen /= 4
	}
	return chosen
}

// chooseDecay spares the large weights through which a few bounded units must reach every output.
func chooseDecay(net *network.Network) float64 {
	const enough = 32
	if net.Layers[net.CodeLayer].Activation == network.Linear {
		return decay.Default
	}
	return decay.Default * min(1, float64(net.Code())/enough)
}
