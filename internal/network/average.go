package network

import (
	"errors"

	"github.com/evoae/evoae/internal/kernel"
)

// Average gives the mean of each channel over an image's pixels.
type Average struct{}

func init() { register(Average{}) }

type averageOp struct{}

func (Average) bind(_ *Network, in []Shape) (Op, Shape, error) {
	if len(in) != 1 {
		return nil, Shape{}, errors.New("an average reads one layer")
	}
	return averageOp{}, vector(in[0].Channels), nil
}

func (averageOp) Params() []Param { return nil }

func (o averageOp) Forward(c *Context, _ []float32, in []*Tensor, out *Tensor) {
	c.sweep.move(o, out.Matrix, in[0].Matrix, false)
}

func (o averageOp) Backward(c *Context, _, _ []float32, _, dIn []*Tensor, dOut *Tensor) {
	c.moveBack(o, dIn[0], dOut)
}

func (averageOp) move(out, in []float32, back bool) {
	if !back {
		clear(out)
	}
	share := float32(len(out)) / float32(len(in))
	for ; len(in) > 0; in = in[len(out):] {
		if pixel := in[:len(out)]; back {
			kernel.Combine(pixel, share, out, 0, out)
		} else {
			kernel.Axpy(out, share, pixel)
		}
	}
}
