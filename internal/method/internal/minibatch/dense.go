package minibatch

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
)

type dense struct{}

func (dense) batch(r *method.Request, net *network.Network) int {
	// So many rows fill larger batches, which run faster.
	const manyRows = 20_000
	if r.Table.Len() >= manyRows && Large(net) {
		return 2 * int(Batch.Default)
	}
	return int(Batch.Default)
}

func (dense) rateShare(net *network.Network) float64 {
	// Wider layers and more inputs than these need smaller steps.
	const steadyWidth, steadyInputs = 400, 800
	widest := 1
	for _, layer := range net.Layers[:net.CodeLayer+1] {
		widest = max(widest, layer.Shape.Channels)
	}
	return min(1, math.Sqrt(steadyWidth/float64(widest)), steadyInputs/float64(net.Inputs))
}

func (dense) budget(r *method.Request) (work float64, fewestEpochs int) { return Work(r), 3 }

func (dense) moved(*method.Request) rows.Cropped { return rows.Cropped{} }

func (dense) needsRollback() bool { return false }

// start sets the output biases so that an untrained network answers about the mean row.
func (dense) start(net *network.Network, params []float32, source rows.Source) {
	const enough, atOnce = 4096, 256
	bias, list := net.Output().Param(network.Bias).Of(params), make([]int, min(source.Len(), enough))
	for i := range list {
		list[i] = i * source.Len() / len(list)
	}
	var batch rows.Batch
	for some := range slices.Chunk(list, atOnce) {
		source.Gather(&batch, some, rows.Draw{})
		for i := range some {
			kernel.Axpy(bias, 1/float32(len(list)), batch.Target.Row(i))
		}
	}
	if net.Output().Activation == network.Sigmoid {
		kernel.Clamp(bias, 1e-3, 1-1e-3)
		for i, p := range bias {
			bias[i] = float32(math.Log(float64(p / (1 - p))))
		}
	}
}

// ChooseShift moves more images where a dense network sees each often enough to memorise it.
func ChooseShift(r *method.Request, epochs float64) float64 {
	const manyEpochs, heavyShift = 24, 0.75
	useful := rows.UsefulShift(r.Schema.Image)
	if useful > 0 && epochs >= manyEpochs && r.Config.Sparsity == 0 {
		return heavyShift
	}
	return useful
}
