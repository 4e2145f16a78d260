package network

import "errors"

// Sum adds two layers of one size, as at the end of a residual block.
type Sum struct{}

func init() { register(Sum{}) }

func (s Sum) bind(_ *Network, in []Shape) (Op, Shape, error) {
	if len(in) != 2 || in[0].Size() != in[1].Size() {
		return nil, Shape{}, errors.New("a sum needs two layers of one size")
	}
	return s, in[0], nil
}

// Params implements [Op].
func (Sum) Params() []Param { return nil }

// Forward implements [Op].
func (Sum) Forward(c *Context, _ []float32, in []*Tensor, out *Tensor) {
	c.sweep.add(out.Data, in[0].Data, in[1].Data)
}

// Backward implements [Op].
func (Sum) Backward(c *Context, _, _ []float32, _, dIn []*Tensor, dOut *Tensor) {
	for _, dx := range dIn {
		switch {
		case dx == nil:
		case dx.accumulates():
			c.sweep.add(dx.Data, dx.Data, dOut.Data)
		default:
			c.sweep.add(dx.Data, dOut.Data, nil)
		}
	}
}
