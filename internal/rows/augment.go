package rows

import (
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

// Weighted gives each row of a Source its weight in the loss.
type Weighted struct {
	Source
	Weights []float32
}

// Gather implements [Source].
func (w Weighted) Gather(dst *Batch, rows []int, draw Draw) {
	w.Source.Gather(dst, rows, draw)
	for _, row := range rows {
		dst.Weights = append(dst.Weights, w.Weights[row])
	}
}

// Noisy adds normal noise to the input of a Source whose input is its target.
type Noisy struct {
	Source
	Deviation float64
}

// Gather implements [Source].
func (n Noisy) Gather(dst *Batch, rows []int, draw Draw) {
	if n.Source.Gather(dst, rows, draw); n.Deviation > 0 {
		input := dst.SeparateInput(dst.Target.Cols).Data
		kernel.Normal(input, draw.Key.With(0))
		kernel.Combine(input, float32(n.Deviation), input, 1, dst.Target.Data)
	}
}

// Shifted moves a share of a Source's images by one pixel.
type Shifted struct {
	Source
	Image *feature.Image
	Share float64
}

const (
	// Up to this share of the images move straight, and any further ones diagonally.
	straightShifts = 0.4
	// Images stay in place from this share of the budget on, so that training ends on the rows as they are.
	shiftsEnd = 0.92
)

// UsefulShift is the share of images to move where a pixel is a small step, and 0 for other rows.
func UsefulShift(image *feature.Image) float64 {
	const smallestSide = 20
	if image != nil && min(image.Width, image.Height) >= smallestSide {
		return straightShifts
	}
	return 0
}

// Gather implements [Source].
func (s Shifted) Gather(dst *Batch, rows []int, draw Draw) {
	if s.Source.Gather(dst, rows, draw); s.Share == 0 || draw.Spent >= shiftsEnd {
		return
	}
	stream, original := draw.Key.Stream(), kernel.Resize(&dst.spare, dst.Target.Cols)
	for i := range rows {
		if chance := stream.Float64(); chance < s.Share {
			m := pickMove(chance, &stream)
			for _, values := range [][]float32{dst.Target.Data, dst.Known} {
				if len(values) > 0 {
					image := values[i*len(original):][:len(original)]
					copy(original, image)
					shiftImage(image, original, s.Image, m)
				}
			}
		}
	}
}

// A move is a step of at most one pixel to the right and down.
type move struct{ right, down int }

func pickMove(chance float64, stream *random.Stream) move {
	if chance < straightShifts {
		return [...]move{{0, -1}, {0, 1}, {-1, 0}, {1, 0}}[stream.IntN(4)]
	}
	return [...]move{{-1, -1}, {-1, 1}, {1, -1}, {1, 1}}[stream.IntN(4)]
}

// shiftImage moves src into dst. The edge that it uncovers repeats its neighbours.
func shiftImage(dst, src []float32, image *feature.Image, m move) {
	line, pixel := image.Width*image.Channels, image.Channels
	for y := range image.Height {
		to, from := dst[y*line:][:line], src[min(max(y-m.down, 0), image.Height-1)*line:][:line]
		copy(to, from)
		if m.right > 0 {
			copy(to[pixel:], from)
		} else if m.right < 0 {
			copy(to, from[pixel:])
		}
	}
}
