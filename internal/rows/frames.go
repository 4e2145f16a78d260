package rows

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

// Altered changes every other image of a Source whose input is its target.
// The new target is 1 for those, and 0 for the others.
type Altered struct {
	Source
	Change Change
}

// A Change alters an image in place. room is as large, and free for any use.
type Change func(image, room []float32, key random.Key)

// Gather implements [Source].
func (a Altered) Gather(dst *Batch, rows []int, draw Draw) {
	const changeStream = 5
	a.Source.Gather(dst, rows, draw)
	dst.separateTarget(1)
	for row := 0; row < dst.Input.Rows; row += 2 {
		a.Change(dst.Input.Row(row), kernel.Resize(&dst.spare, dst.Input.Cols), draw.Key.With(changeStream, row))
		dst.Target.Data[row] = 1
	}
}

// Invert makes an image's negative, in which the value grey stays as it is.
func Invert(grey float32) Change {
	return func(image, room []float32, _ random.Key) {
		kernel.Clamp(room, grey, grey)
		kernel.Combine(image, -1, image, 2, room)
	}
}

// Blur blurs by a normal curve with a deviation of 0.7 to 2.4 pixels. It then
// adds noise of up to grain, as storing an image does.
func Blur(shape *feature.Image, grain float32) Change {
	const mostPasses = 12
	// smooth weighs the values a step apart by 1, 2 and 1. Each end counts for its missing neighbour.
	smooth := func(values, room []float32, step int) {
		if inner := len(values) - step; inner > 0 {
			means := room[:inner]
			kernel.Combine(means, 0.5, values[:inner], 0.5, values[step:])
			kernel.Combine(values[:step], 0.5, values[:step], 0.5, means[:step])
			kernel.Combine(values[step:inner], 0.5, means[:inner-step], 0.5, means[step:])
			kernel.Combine(values[inner:], 0.5, values[inner:], 0.5, means[inner-step:])
		}
	}
	return func(image, room []float32, key random.Key) {
		stream, width := key.Stream(), shape.Width*shape.Channels
		for range int(math.Pow(mostPasses+1, stream.Float64())) {
			for line := range slices.Chunk(image, width) {
				smooth(line, room, shape.Channels)
			}
			smooth(image, room, width)
		}
		kernel.Normal(room, key.With(0))
		kernel.Axpy(image, grain*float32(stream.Float64()), room)
	}
}

// Standardised takes each channel's Mean from a Source's input, and multiplies the rest by Gain.
type Standardised struct {
	Source
	Mean []float32
	Gain float32
}

// Gather implements [Source].
func (s Standardised) Gather(dst *Batch, rows []int, draw Draw) {
	s.Source.Gather(dst, rows, draw)
	means := kernel.Resize(&dst.spare, dst.Input.Cols)
	for filled := copy(means, s.Mean); filled < len(means); {
		filled += copy(means[filled:], means[:filled])
	}
	for image := range slices.Chunk(dst.Input.Data, len(means)) {
		kernel.Combine(image, s.Gain, image, -s.Gain, means)
	}
}
