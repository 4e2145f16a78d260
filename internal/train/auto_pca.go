package train

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
)

// fitPCA fits as many components as the code has values to the listed rows, or to all if the list is nil.
func (r *run) fitPCA(rows []int) (*pca.PCA, error) {
	x := r.data.rows
	// Copying many rows to leave out a few would cost memory, and change nothing.
	if rows != nil && 20*len(rows) < 19*x.Rows {
		x = r.data.subset(rows).rows
	}
	// An interrupted run needs its baseline too, and this is quick beside training.
	return pca.Fit(context.WithoutCancel(r.ctx), r.pool, x, min(r.net.Code(), x.Cols))
}

// besidePCA returns the variant of net that can hold PCA's answer exactly.
func besidePCA(net *network.Network) *network.Network {
	return variant(net, func(a *network.Architecture) {
		a.Bypass, a.CodeActivation = len(a.Hidden) > 1, network.Linear
		if a.OutputActivation == network.Sigmoid {
			a.OutputActivation = network.Clip
		}
	})
}

// startAtPCA makes c compute linear, on the bypass if it has one. The layers
// around a bypass stay silent until training gives them a say.
func (c *candidate) startAtPCA(linear *pca.PCA) {
	net, k := c.net, linear.Components.Rows
	// Codes of unit variance suit the decoder's layers. A tied matrix has to serve both ways.
	spread := math.Sqrt(stat.Mean(linear.Variances, nil))
	if !(spread > 1e-6) || net.Tied && !net.Bypass {
		spread = 1
	}
	var paths [2]kernel.Matrix
	for i, layer := range []network.Layer{net.Layers[net.CodeLayer()], net.Layers[net.OutputLayer()]} {
		for _, connection := range layer.Connections {
			clear(connection.Of(c.params))
			paths[i] = connection.Matrix(c.params)
		}
	}
	encoder, decoder := paths[0], paths[1]
	kernel.Copy(encoder.ColRange(0, k), linear.Components.T())
	kernel.Copy(decoder.RowRange(0, k), linear.Components)
	kernel.Combine(encoder.Data, float32(1/spread), encoder.Data, 0, encoder.Data)
	kernel.Combine(decoder.Data, float32(spread), decoder.Data, 0, decoder.Data)
	for i := range k {
		net.Layers[net.CodeLayer()].Bias.Of(c.params)[i] = float32(-kernel.Dot(linear.Components.Row(i), linear.Mean) / spread)
	}
	copy(net.Layers[net.OutputLayer()].Bias.Of(c.params), linear.Mean)
}

// pcaCandidate returns linear in the form of the run's network, untrained.
func (r *run) pcaCandidate(linear *pca.PCA) *candidate {
	c := &candidate{name: "PCA", net: besidePCA(r.net), key: r.key.With(0)}
	if c.params = kernel.Floats(c.net.Size); r.cfg.Sparsity == 0 {
		drawWeights(c.net, c.params, c.key) // Fine-tuning and --from can then put the layers to use.
	}
	c.startAtPCA(linear)
	return c
}

// rowLosses returns c's mean loss on each row.
func (r *run) rowLosses(c *candidate, loss network.Loss, rows kernel.Matrix) []float64 {
	losses, predictor := make([]float64, rows.Rows), network.NewPredictor(c.net, c.params)
	blocks := kernel.CeilDiv(rows.Rows, blockRows)
	r.pool.Run(blocks, func(_, b int) {
		first, _ := evenPart(rows.Rows, b, blocks)
		part := block(rows, b)
		outputs := kernel.NewMatrix(part.Rows, part.Cols)
		predictor.Reconstruct(outputs.Data, part.Data)
		for i := range part.Rows {
			losses[first+i] = loss.Sum(network.Linear, outputs.Row(i), part.Row(i)) / float64(part.Cols)
		}
	})
	return losses
}

// clearlyBetter reports whether the losses in ours are lower than those in
// theirs, row by row, by more than luck explains.
//
// A few rows often hold most of the error, so the test for luck takes each row's
// difference relative to its own losses. The mean must also fall by a margin
// that shrinks with the number of rows: the network was chosen on these rows,
// and PCA gains from being refitted with them.
func clearlyBetter(ours, theirs []float64) bool {
	const standardErrors, marginRows = 3, 8
	contrasts, n := make([]float64, len(ours)), float64(len(ours))
	for i := range ours {
		if sum := ours[i] + theirs[i]; sum > 0 {
			contrasts[i] = (theirs[i] - ours[i]) / sum
		}
	}
	mean, deviation := stat.MeanStdDev(contrasts, nil)
	return mean > standardErrors*stat.StdErr(deviation, n) && stat.Mean(ours, nil) < (1-marginRows/n)*stat.Mean(theirs, nil)
}
