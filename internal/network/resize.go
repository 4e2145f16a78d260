package network

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// Resized returns the same network for images of another size. It serves one
// whose only layer with a size of its own is a Shuffle at the end.
func (a Architecture) Resized(height, width int) Architecture {
	a.Image = &Shape{height, width, a.input().Channels}
	a.Inputs, a.Decoder = a.Image.Size(), slices.Clone(a.Decoder)
	for i, spec := range a.Decoder {
		if shuffle, ok := spec.Operation.(Shuffle); ok {
			a.Decoder[i].Operation = Shuffle{shuffle.Factor, height, width}
		}
	}
	return a
}

// Reach returns how many pixels away an input may still change an output, rounded
// up to the period: the step at which a convolutional network treats places alike.
func (n *Network) Reach() (reach, period int) {
	period = 1
	for _, layer := range n.Layers {
		if c, ok := layer.Operation.(Convolution); ok {
			reach += period * kernel.CeilDiv(c.Size-c.Stride, 2)
			period *= c.Stride
		}
	}
	return kernel.CeilDiv(reach, period) * period, period
}
