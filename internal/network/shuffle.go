package network

import (
	"errors"

	"github.com/evoae/evoae/internal/kernel"
)

// Shuffle enlarges an image: each pixel's channels become Factor × Factor pixels,
// row by row. It cuts off less than Factor at the bottom and the right, to leave Height × Width.
type Shuffle struct {
	Factor int `json:"factor"`
	Height int `json:"height"`
	Width  int `json:"width"`
}

func init() { register(Shuffle{}) }

type shuffleOp struct {
	factor  int
	in, out Shape
}

func (s Shuffle) bind(_ *Network, in []Shape) (Op, Shape, error) {
	if len(in) != 1 || s.Factor < 1 || s.Factor > in[0].Channels || in[0].Channels%(s.Factor*s.Factor) != 0 ||
		kernel.CeilDiv(s.Height, s.Factor) != in[0].Height || kernel.CeilDiv(s.Width, s.Factor) != in[0].Width {
		return nil, Shape{}, errors.New("a shuffle reads one layer, whose pixels and channels must fit its factor and size")
	}
	out := Shape{s.Height, s.Width, in[0].Channels / (s.Factor * s.Factor)}
	return &shuffleOp{s.Factor, in[0], out}, out, out.check()
}

func (*shuffleOp) Params() []Param { return nil }

func (o *shuffleOp) Forward(c *Context, _ []float32, in []*Tensor, out *Tensor) {
	c.sweep.move(o, out.Matrix, in[0].Matrix, false)
}

func (o *shuffleOp) Backward(c *Context, _, _ []float32, _, dIn []*Tensor, dOut *Tensor) {
	c.moveBack(o, dIn[0], dOut)
}

func (o *shuffleOp) move(out, in []float32, back bool) {
	if back && len(in) > len(out) {
		clear(in)
	}
	run, length := o.factor*o.out.Channels, o.out.Width*o.out.Channels
	for y := range o.out.Height {
		line, from := out[y*length:][:length], in[y/o.factor*o.in.Width*o.in.Channels+y%o.factor*run:]
		for at, source := 0, 0; at < length; at, source = at+run, source+o.in.Channels {
			if part := line[at:min(at+run, length)]; back {
				copy(from[source:], part)
			} else {
				copy(part, from[source:])
			}
		}
	}
}
