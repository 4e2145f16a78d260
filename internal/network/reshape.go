package network

import "errors"

// Reshape gives values another shape, channel by channel: it reads and writes
// every pixel's first channel, then every pixel's second, and so on. It drops
// the values that do not fit, and gives zeros for those that are missing.
type Reshape struct{ Shape }

func init() { register(Reshape{}) }

type reshapeOp struct{ in, out Shape }

func (r Reshape) bind(_ *Network, in []Shape) (Op, Shape, error) {
	if len(in) != 1 {
		return nil, Shape{}, errors.New("a reshape reads one layer")
	}
	return &reshapeOp{in[0], r.Shape}, r.Shape, r.check()
}

func (*reshapeOp) Params() []Param { return nil }

func (o *reshapeOp) Forward(c *Context, _ []float32, in []*Tensor, out *Tensor) {
	c.sweep.move(o, out.Matrix, in[0].Matrix, false)
}

func (o *reshapeOp) Backward(c *Context, _, _ []float32, _, dIn []*Tensor, dOut *Tensor) {
	c.moveBack(o, dIn[0], dOut)
}

func (o *reshapeOp) move(out, in []float32, back bool) {
	dst, src, dstStep, srcStep := out, in, o.out.Channels, o.in.Channels
	if back {
		dst, src, dstStep, srcStep = src, dst, srcStep, dstStep
	}
	clear(dst)
	to, from := 0, 0
	for range min(len(dst), len(src)) {
		dst[to] = src[from]
		if to += dstStep; to >= len(dst) {
			to -= len(dst) - 1
		}
		if from += srcStep; from >= len(src) {
			from -= len(src) - 1
		}
	}
}
