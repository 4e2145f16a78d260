package minibatch

import (
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
)

// A kind holds the defaults that differ between dense and convolutional networks.
type kind interface {
	// batch is the number of rows in a step.
	batch(*method.Request, *network.Network) int
	// rateShare scales a method's usual rate.
	rateShare(*network.Network) float64
	// budget is the work of a run in multiply-adds, which stretches to the fewest epochs.
	budget(*method.Request) (work float64, fewestEpochs int)
	// moved has an Image if it takes the place of shifts by one pixel.
	moved(*method.Request) rows.Cropped
	// start adapts random parameters to the rows.
	start(net *network.Network, params []float32, source rows.Source)
	// needsRollback is for [descent.Selection].
	needsRollback() bool
}

func kindOf(net *network.Network) kind {
	if net.Convolutional() {
		return convolutional{}
	}
	return dense{}
}
