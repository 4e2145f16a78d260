package network

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// Dense multiplies its input by a matrix and adds a bias. A second input, if
// there is one, joins through a bypass matrix of its own.
type Dense struct {
	Units int `json:"units"`
	// TiedTo names a dense layer whose weights this one uses, transposed.
	TiedTo string `json:"tied_to,omitempty"`
}

func init() { register(Dense{}) }

// The places of a dense layer's parameters.
const denseWeight, denseBias, denseBypass = 0, 1, 2

type denseOp struct {
	params []Param
	// lends says that a later layer uses the weights too, and so starts their gradient.
	lends bool
}

func (d Dense) bind(n *Network, in []Shape) (Op, Shape, error) {
	out := vector(d.Units)
	if err := out.check(); err != nil {
		return nil, out, err
	}
	if len(in) > 2 {
		return nil, out, errors.New("a dense layer reads at most two others")
	}
	weight, err := d.weight(n, in[0].Size())
	op := &denseOp{params: []Param{weight, n.reserve("bias", Bias, d.Units)}}
	if len(in) == 2 {
		op.params = append(op.params, n.reserve("bypass", Bypass, in[1].Size(), d.Units))
	}
	return op, out, err
}

func (d Dense) weight(n *Network, inputs int) (weight Param, err error) {
	if d.TiedTo == "" {
		weight = n.reserve("weight", Weight, inputs, d.Units)
		weight.Affine = true
		return weight, nil
	}
	if i := n.find(d.TiedTo); i >= 0 {
		if owner, ok := n.Layers[i].Op.(*denseOp); ok && !owner.lends {
			if own := owner.params[denseWeight]; !own.Borrowed && slices.Equal(own.Shape, []int{d.Units, inputs}) {
				owner.lends = true
				return Param{Span: own.Span, Name: own.Name, Shape: []int{inputs, d.Units}, Borrowed: true}, nil
			}
		}
	}
	return weight, fmt.Errorf("%q has no weights that it could share", d.TiedTo)
}

func (d *denseOp) Params() []Param { return d.params }

// matrix returns the weights for input i.
func (d *denseOp) matrix(i int) *Param { return &d.params[i*denseBypass] }

func (d *denseOp) Operand(_ *Context, in []*Tensor, i int) kernel.Matrix {
	return in[i/denseBypass].Matrix
}

func (d *denseOp) Forward(c *Context, params []float32, in []*Tensor, out *Tensor) {
	p := &c.product
	p.C, p.Bias, p.PrunedB, p.PackedB, p.Accumulate = out.Matrix, d.params[denseBias].Of(params), c.pruned, c.packed, false
	for i, x := range in {
		p.A, p.SparseA = x.Matrix, x.sparse.byRow()
		d.matrix(i).view(&p.B, params)
		c.engine.Multiply(p)
		p.PrunedB, p.PackedB, p.Accumulate = nil, nil, true
	}
}

func (d *denseOp) Backward(c *Context, params, grad []float32, in, dIn []*Tensor, dOut *Tensor) {
	if grad != nil {
		c.biasGradient(d.params[denseBias].Of(grad), dOut.Matrix)
	}
	for i, x := range in {
		weights := d.matrix(i)
		if dx := dIn[i]; dx != nil {
			c.multiply(kernel.Product{C: dx.Matrix, A: dOut.Matrix, B: weights.Matrix(params).T(), Accumulate: dx.accumulates()})
		}
		if grad == nil {
			continue
		}
		c.multiply(kernel.Product{
			C: weights.Matrix(grad), A: x.T(), SparseA: x.sparse.byColumn(), B: dOut.Matrix,
			Accumulate: c.accumulate || d.lends && weights.Role == Weight,
		})
	}
}
