// Package convnet designs convolutional networks for images, and says when they are the better choice.
package convnet

import (
	"fmt"
	"math/bits"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// A Style is what a method chooses of a network.
type Style struct {
	// Width is the number of channels, and Blocks that of residual blocks in an encoder.
	Width, Blocks      int
	Activation, Output network.Activation
}

// patch is the side of the pixels that an autoencoder's first layer joins.
const patch = 4

// A part is an encoder or a decoder in the making.
type part struct {
	Style
	prefix string
	specs  []network.Spec
}

func (p *part) add(op network.Operation, activation network.Activation, from ...string) {
	p.specs = append(p.specs, network.Spec{Operation: op, Activation: activation, From: from})
}

func (p *part) last() string { return fmt.Sprint(p.prefix, len(p.specs)-1) }

func (p *part) convolve(filters, size, stride int) {
	p.add(network.Convolution{Filters: filters, Size: size, Stride: stride}, network.Linear)
}

// blocks adds residual blocks. They leave a linear path through the network, which learns PCA's part quickly.
func (p *part) blocks(count int) {
	for range count {
		start := p.last()
		p.add(network.Convolution{Filters: p.Width, Size: 3, Stride: 1}, p.Activation)
		p.convolve(p.Width, 1, 1)
		p.add(network.Sum{}, network.Linear, start, p.last())
	}
}

// enlarge multiplies the sides by factor, to give an image of the shape to.
func (p *part) enlarge(size, factor int, to network.Shape, activation network.Activation) {
	p.convolve(factor*factor*to.Channels, size, 1)
	p.add(network.Shuffle{Factor: factor, Height: to.Height, Width: to.Width}, activation)
}

// ShapeOf returns an image's shape as a network's input.
func ShapeOf(image *feature.Image) network.Shape {
	return network.Shape{Height: image.Height, Width: image.Width, Channels: image.Channels}
}

// grid has a cell for every side × side pixels.
func grid(image network.Shape, side, channels int) network.Shape {
	return network.Shape{Height: kernel.CeilDiv(image.Height, side), Width: kernel.CeilDiv(image.Width, side), Channels: channels}
}

// UsualCode is a code with which photos stay recognisable.
func UsualCode(image *feature.Image) int {
	return WholeCode(image, grid(ShapeOf(image), patch, 1+min(image.Channels, 3)).Size())
}

// codeGrid returns the finest image that holds a code in a few channels, and the side of its cells.
func codeGrid(in network.Shape, code int) (coded network.Shape, side int) {
	const fewestChannels = 8
	for side = patch; grid(in, side, fewestChannels).Size() > code && side < max(in.Height, in.Width); {
		side *= 2
	}
	return grid(in, side, kernel.CeilDiv(code, grid(in, side, 1).Size())), side
}

// WholeCode lowers the size of a code until all its pixels have the same channels.
func WholeCode(image *feature.Image, code int) int {
	coded, _ := codeGrid(ShapeOf(image), code)
	return code - code%(coded.Height*coded.Width)
}

// Autoencoder returns a network whose code is a small image. If the code's size is
// no multiple of its pixels, the last of them lack a channel.
func Autoencoder(image *feature.Image, code int, style Style) network.Architecture {
	in := ShapeOf(image)
	coded, side := codeGrid(in, code)
	halvings := bits.Len(uint(side/patch)) - 1
	style.Width = max(style.Width, min(coded.Channels, patch*patch*in.Channels))
	encoder, decoder := &part{Style: style, prefix: "encoder."}, &part{Style: style, prefix: "decoder."}

	encoder.convolve(style.Width, patch, patch)
	encoder.blocks(style.Blocks)
	for range halvings {
		encoder.convolve(style.Width, 2, 2)
		encoder.blocks(1)
	}
	if encoder.convolve(coded.Channels, 1, 1); coded.Size() != code {
		encoder.add(network.Reshape{Shape: network.Shape{Height: 1, Width: 1, Channels: code}}, network.Linear)
		decoder.add(network.Reshape{Shape: coded}, network.Linear)
	}

	decoder.convolve(style.Width, 3, 1)
	for range halvings {
		side /= 2
		decoder.blocks(1)
		decoder.enlarge(1, 2, grid(in, side, style.Width), network.Linear)
	}
	decoder.blocks(style.Blocks + 1)
	decoder.enlarge(1, patch, in, style.Output)
	return assemble(in, encoder, decoder)
}

// Start changes a network's random weights so that every block starts as its
// linear path alone, and the output near the middle of its range.
func Start(net *network.Network, params []float32) {
	const quiet = 0.1
	soften := func(layer int) {
		weights := net.Layers[layer].Param(network.Weight).Of(params)
		kernel.Combine(weights, quiet, weights, 0, weights)
	}
	for _, layer := range net.Layers {
		if _, ok := layer.Operation.(network.Sum); ok {
			soften(layer.From[1])
		}
	}
	if last := net.Output().From[0]; net.Output().Activation == network.Clip {
		soften(last)
		kernel.Clamp(net.Layers[last].Param(network.Bias).Of(params), 0.5, 0.5)
	}
}

// Describe names a network's layers in a few words.
func Describe(net *network.Network) string {
	count := 0
	for _, layer := range net.Layers {
		if _, ok := layer.Operation.(network.Convolution); ok {
			count++
		}
	}
	return fmt.Sprintf("%d convolutions of %d channels", count, net.Layers[0].Shape.Channels)
}

// Denoiser returns a network that works at half an image's height and width, and so takes any size.
func Denoiser(in network.Shape, style Style) network.Architecture {
	style.Width = max(style.Width, 4*in.Channels)
	return pixelToPixel(in, in.Channels, style)
}

// Segmenter is like a [Denoiser], but gives a probability for each pixel.
func Segmenter(in network.Shape, style Style) network.Architecture {
	style.Output = network.Sigmoid
	return pixelToPixel(in, 1, style)
}

func pixelToPixel(in network.Shape, channels int, style Style) network.Architecture {
	encoder, decoder := &part{Style: style, prefix: "encoder."}, &part{Style: style, prefix: "decoder."}
	encoder.convolve(style.Width, 4, 2)
	encoder.blocks(style.Blocks)
	decoder.enlarge(3, 2, grid(in, 1, channels), style.Output)
	return assemble(in, encoder, decoder)
}

// Rater returns a network that gives one probability for an image of any size, from the mean of what it sees at each place.
func Rater(in network.Shape, style Style) network.Architecture {
	p := &part{Style: style, prefix: "encoder."}
	p.convolve(style.Width, 4, 2)
	p.blocks(style.Blocks)
	p.add(network.Convolution{Filters: style.Width, Size: 1, Stride: 1}, style.Activation)
	p.add(network.Average{}, network.Linear)
	p.add(network.Dense{Units: 1}, network.Sigmoid)
	return assemble(in, p, &part{})
}

// StartSegmenter is Start for a [Segmenter], which then marks few pixels.
func StartSegmenter(net *network.Network, params []float32) {
	const logOdds = -3
	last := &net.Layers[net.OutputLayer-1]
	clear(last.Param(network.Weight).Of(params))
	kernel.Clamp(last.Param(network.Bias).Of(params), logOdds, logOdds)
}

// StartDenoiser is Start for a [Denoiser], which then gives back its input: its
// first channels carry the four pixels of each place from end to end.
func StartDenoiser(net *network.Network, params []float32) {
	Start(net, params)
	last := &net.Layers[net.OutputLayer-1]
	into, outOf := net.Layers[0].Param(network.Weight).Matrix(params), last.Param(network.Weight).Matrix(params)
	clear(outOf.Data)
	clear(last.Param(network.Bias).Of(params))
	channels := net.Image.Channels
	for unit := range 4 * channels {
		for value := range into.Rows {
			into.Row(value)[unit] = 0
		}
		const centre = 4 // of 3 × 3
		pixel := unit / channels
		into.Row(((1+pixel/2)*4+1+pixel%2)*channels + unit%channels)[unit], outOf.Row(centre*into.Cols + unit)[unit] = 1, 1
	}
}

func assemble(in network.Shape, encoder, decoder *part) network.Architecture {
	return network.Architecture{
		Inputs: in.Size(), Image: &in, Encoder: encoder.specs, Decoder: decoder.specs, Activation: encoder.Activation, OutputActivation: decoder.Output,
	}
}

// Features returns the layers of a classifier before its last. Each stage halves
// the sides and doubles the channels up to widest, until a few places remain to be averaged.
func Features(image *feature.Image, widest int) []network.Spec {
	const smallSide, largeSide = 4, 96
	p, side, stride := &part{}, max(image.Height, image.Width), 2
	if side >= largeSide {
		stride = patch
	}
	for width := kernel.CeilDiv(3*widest, 8); len(p.specs) == 0 || side > smallSide; width, stride = min(2*width, widest), 2 {
		p.add(network.Convolution{Filters: width, Size: 4, Stride: stride}, network.SiLU)
		p.add(network.Convolution{Filters: width, Size: 3, Stride: 1}, network.SiLU)
		side = kernel.CeilDiv(side, stride)
	}
	p.add(network.Average{}, network.Linear)
	return p.specs
}
