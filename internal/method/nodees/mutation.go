package nodees

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/training"
)

// mutation says how a network is mutated and scored.
type mutation struct {
	mutants int // of each layer
	sigma   float32
	rowLoss training.RowLoss // or nil for a sum over the output values
}

// deviation is that of the mutations in a layer. Those of sigmoid outputs are
// larger, or a loss that counts mistakes would seldom see them.
func (m mutation) deviation(net *network.Network, layer int) float32 {
	if layer == net.OutputLayer && net.Output().Activation == network.Sigmoid {
		return 3 * m.sigma
	}
	return m.sigma
}

// layers lists those whose mutants are scored by the loss of a whole row.
func (m mutation) layers(net *network.Network) []int {
	route := net.Route(network.Input, net.OutputLayer)
	return slices.DeleteFunc(route, func(i int) bool {
		return len(net.Layers[i].Op.Params()) == 0 || i == net.OutputLayer && m.rowLoss == nil
	})
}

// evaluations counts the forward passes of one step, however few layers each runs through.
func (m mutation) evaluations(net *network.Network) int {
	count := 1 + m.mutants*len(m.layers(net))
	if m.rowLoss == nil {
		count += 2 // the outputs' mirrored pair
	}
	return count
}

// lossOfRow calls the user's function with slices that it cannot extend into the next row.
func (m mutation) lossOfRow(row, code, reconstruction []float32) float64 {
	return m.rowLoss(slices.Clip(row), slices.Clip(code), slices.Clip(reconstruction))
}

// finiteMean passes over the rows to which the user's function gives no finite loss. It is NaN if those are all.
func finiteMean(losses []float64) float64 {
	var sum, count float64
	for _, loss := range losses {
		if kernel.Finite(loss) {
			sum, count = sum+loss, count+1
		}
	}
	return sum / count
}
