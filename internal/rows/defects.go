package rows

import (
	"math"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/random"
)

// Marred paints a made-up scratch or spot on most images of a Source whose input
// is its target, as in Li, Sohn, Yoon and Pfister (2021). The new target is how far
// each pixel is covered. The images' values must spread by about 1 around 0.
type Marred struct {
	Source
	Image *feature.Image
}

// Gather implements [Source].
func (m Marred) Gather(dst *Batch, rows []int, draw Draw) {
	const defectStream, flawless = 4, 0.1
	m.Source.Gather(dst, rows, draw)
	images := dst.Target
	copy(dst.SeparateInput(images.Cols).Data, images.Data)
	dst.separateTarget(m.Image.Height * m.Image.Width)
	p := painter{Image: m.Image, Stream: draw.Key.With(defectStream).Stream()}
	for i := range images.Rows {
		if p.Float64() >= flawless {
			p.outline(dst.Target.Row(i))
			p.paint(dst.Input.Row(i), dst.Target.Row(i), p.filling(images.Row(i), images.Row(p.IntN(images.Rows))))
		}
	}
}

// A painter draws defects at random. Their kinds are many, so that a network
// can only learn what the images look like without them.
type painter struct {
	*feature.Image
	random.Stream
}

func (p *painter) between(low, high float64) float64 { return low + (high-low)*p.Float64() }

func (p *painter) signed(low, high float64) float32 {
	return float32(math.Copysign(p.between(low, high), p.Float64()-0.5))
}

// outline sets cover to a bent line, an ellipse or a rectangle, with a sharp or a soft edge.
func (p *painter) outline(cover []float32) {
	across, bend := 1.5*math.Pow(6, p.Float64()), 0.0
	along := across * p.between(1, 1.6)
	if p.IntN(2) == 0 {
		across, along, bend = p.between(0.5, 1.6), p.between(4, 20), p.between(-0.03, 0.03)
	}
	top, left, edge, cornered := p.between(0, float64(p.Height)), p.between(0, float64(p.Width)), 1e-3, p.IntN(3) == 0
	if p.IntN(3) == 0 {
		edge = p.between(0.3, 1.5)
	}
	sin, cos := math.Sincos(p.between(0, math.Pi))
	for i := range cover {
		y, x := float64(i/p.Width)-top, float64(i%p.Width)-left
		u := x*cos + y*sin
		v := (y*cos - x*sin - bend*u*u) / across
		distance := math.Sqrt(u*u/(along*along) + v*v)
		if cornered {
			distance = max(math.Abs(u)/along, math.Abs(v))
		}
		cover[i] = float32(min(max(0.5+(1-distance)/edge, 0), 1))
	}
}

// filling returns what a defect shows in place of value i of an image.
func (p *painter) filling(image, other []float32) func(i int) float32 {
	anywhere := func() int { return p.IntN(p.Height*p.Width) * p.Channels }
	switch p.IntN(7) {
	case 0, 1: // one colour, with some grain
		colour, gain, grain := other[anywhere():], float32(p.between(0.8, 1.6)), max(p.between(-0.5, 0.5), 0)
		return func(i int) float32 { return gain*colour[i%p.Channels] + p.signed(0, grain) }
	case 2: // lighter or darker
		step := p.signed(0.5, 2.5)
		return func(i int) float32 { return image[i] + step }
	case 3: // another image, perhaps turned
		if p.Height == p.Width && p.IntN(2) == 0 {
			return func(i int) float32 {
				pixel := i / p.Channels
				return other[(pixel%p.Width*p.Width+pixel/p.Width)*p.Channels+i%p.Channels]
			}
		}
		start := anywhere()
		return func(i int) float32 { return other[(start+i)%len(other)] }
	case 4: // another contrast
		gain := 1 + p.signed(0.6, 2.2)
		return func(i int) float32 { return gain * image[i] }
	case 5: // noise
		strength := p.between(0.4, 2.5)
		return func(i int) float32 { return image[i] + p.signed(0, strength) }
	}
	reach := 1 + p.IntN(2)
	return func(i int) float32 { return p.blurred(image, i, reach) }
}

func (p *painter) blurred(image []float32, i, reach int) (mean float32) {
	pixel, side := i/p.Channels, 2*reach+1
	for k := range side * side {
		y, x := mirrored(pixel/p.Width+k/side-reach, p.Height), mirrored(pixel%p.Width+k%side-reach, p.Width)
		mean += image[(y*p.Width+x)*p.Channels+i%p.Channels] / float32(side*side)
	}
	return mean
}

func (p *painter) paint(image, cover []float32, filling func(i int) float32) {
	opacity := float32(min(p.between(0.5, 1.5), 1))
	for pixel, share := range cover {
		for i := pixel * p.Channels; share > 0 && i < (pixel+1)*p.Channels; i++ {
			image[i] += opacity * share * (filling(i) - image[i])
		}
	}
}
